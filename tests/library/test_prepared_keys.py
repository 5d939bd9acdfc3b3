"""Prepared keys against their definition, and proofs over them against proofs without."""

import struct
from contextlib import contextmanager

import pytest
from py_arkworks_bls12381 import G1Point

from pysupraseal import MODULUS, VerifyingKey, verify
from pysupraseal._core.points import FP_MODULUS as P
from pysupraseal._core.points import scalar
from pysupraseal._core.scalars import root_of_unity
from support.c_abi import ARGUMENT, CANCELLED, DEVICE, MEMORY, PARAMS
from support.circuit_abi import (
    CIRCUIT,
    PREPARED_KEY,
    PROGRESS,
    UNSATISFIED,
    WRITE,
    LentCircuit,
    LentWitness,
    prove_from_vectors,
)
from support.probe import TARGETS, around_thresholds
from support.refusals import refused
from support.row_systems import (
    System,
    bit_system,
    parameters,
    random_system,
    short_rows,
    with_input_rows,
)

CPU = TARGETS["cpu"]
HEADER_BYTES = 48
SYSTEMS = [bit_system(240, seed) for seed in range(3)]
WITNESSES = list(map(LentWitness, SYSTEMS))
BLOCK_ROWS = 50, 0, 33


def stored(log):
    """As a point lies in memory."""
    if log % MODULUS == 0:
        return bytes(96)
    raw = bytes((G1Point() * scalar(log)).to_xy_bytes_be())
    plain = (int.from_bytes(raw[at : at + 48]) for at in (0, 48))
    return b"".join(((value << 384) % P).to_bytes(48, "little") for value in plain)


def logs_by_definition(system, tau, alpha, beta, delta):
    """Of G and L', with the transforms written out."""
    rows, inputs = system.rows, len(system.inputs)
    n = 1 << (len(rows) - 1).bit_length()
    root, vanishing, over_delta = (
        root_of_unity(n),
        pow(tau, n, MODULUS) - 1,
        pow(delta, -1, MODULUS),
    )

    def transform(values, sign):
        powers = [pow(root, sign * step, MODULUS) for step in range(n)]
        return [
            sum(x * powers[i * j % n] for j, x in enumerate(values)) % MODULUS for i in range(n)
        ]

    def weighed(values, divisor):
        return [j * x * pow(divisor, -1, MODULUS) for j, x in enumerate(values)]

    h = [pow(tau, j, MODULUS) * vanishing * over_delta for j in range(n - 1)]
    p = [int(list(map(len, row)) == [2, 1, 0]) for row in rows]
    g, u = transform(h, -1), transform(weighed(h, -(n**2)), -1)
    of_shift = transform(weighed(transform(p, -1), n**3), 1)
    of_b = transform(weighed(transform([x * y for x, y in zip(p, g, strict=False)], 1), n**3), -1)
    lagrange = transform([pow(tau, j, MODULUS) * pow(n, -1, MODULUS) for j in range(n)], -1)
    folded = [0] * (inputs + len(system.aux))
    for i, (a, b, c) in enumerate(rows):
        for side, in_l, added in (
            (a, beta, 0),
            (b, alpha, of_shift[i] * g[i] + of_b[i]),
            (c, 1, u[i]),
        ):
            for column, factor in side:
                folded[column] += factor * (
                    added + (column >= inputs) * in_l * lagrange[i] * over_delta
                )
    return g[: len(rows)], [*folded[:inputs], *[0] * (-inputs % 64), *folded[inputs:]]


@pytest.mark.parametrize("tile_bits", [1, 2, 3, 12])
def test_the_points_are_those_of_the_definition(target, tmp_path, tile_bits):
    system, (tau, alpha, beta, gamma, delta) = (
        bit_system(27),
        (3**200, 5**99, 7**88, 11**70, 13**60),
    )
    (path := tmp_path / "known.params").write_bytes(
        parameters(system, tau, alpha, beta, gamma, delta)
    )
    with LentCircuit(system, (7, 0, 11)).on(target) as circuit:
        made = circuit.prepare(path, tile_bits=tile_bits)
    g, folded = logs_by_definition(system, tau, alpha, beta, delta)
    assert made[:16] == b"G16PREP\n" + struct.pack("<Q", 1)
    assert made[32:HEADER_BYTES] == struct.pack("<QQ", len(g), len(folded))
    assert made[HEADER_BYTES:-16] == b"".join(map(stored, g + folded))


class Files:
    def __init__(self, folder, system):
        self.params, self.prepared = folder / "key.params", folder / "key.prepared"
        with LentCircuit(system).on(CPU) as circuit:
            self.params.write_bytes(circuit.setup())
            self.prepared.write_bytes(circuit.prepare(self.params))

    def open(self, circuit, prepared=None, **options):
        given = {"circuit": circuit.handle, "prepared_path": bytes(prepared or self.prepared)}
        return circuit.target.open(self.params, **given, **options)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return Files(tmp_path_factory.mktemp("prepared"), SYSTEMS[0])


@pytest.fixture(scope="module")
def right(files):
    with CPU.open(files.params) as srs:
        return [prove_from_vectors(CPU, srs, system) for system in SYSTEMS]


@pytest.fixture
def circuit(target):
    """Cut into other blocks than when the key was prepared."""
    with LentCircuit(SYSTEMS[0], BLOCK_ROWS, padding=3).on(target) as made:
        yield made


def test_every_back_end_makes_the_same_file(circuit, files):
    assert circuit.prepare(files.params, tile_bits=5) == files.prepared.read_bytes()


def test_proofs_have_the_same_bytes_under_every_plan(target, circuit, files, right):
    sizes = 3, 255, 240, *(sum(SYSTEMS[0].dense(matrix)) for matrix in (0, 1, 1))
    job, least = circuit.job_sizes(WITNESSES[0], prepared=True), target.plan(sizes).least_budget

    def kind(limit):
        plan = target.plan(sizes, job, limit=limit)
        return (
            plan.evaluates_on_host,
            plan.whole_witness,
            plan.keeps_c,
            plan.overlapped,
            plan.resident,
        )

    limits = [least, *around_thresholds(kind, least, 1 << 30)[1::2]]
    assert {kind(limit)[2:4] for limit in limits} == {(a, b) for a in (0, 1) for b in (0, 1)}
    for limit in limits:
        with files.open(circuit, limit=limit, host_limit=30_000) as srs:
            assert circuit.prove(srs, *WITNESSES) == right, limit


@pytest.mark.parametrize(
    "system",
    [
        System([1], [], [([(0, 1)], [], [])]),
        with_input_rows([1], [3], [([(1, 1)], [(1, 1)], [(0, 9)])]),
        bit_system(58, inputs=70),
        random_system([*short_rows(50), (2, 1, 0), (40, 70, 33)], aux=40),
    ],
    ids=["one-row", "two-rows", "full-domain", "any-rows"],
)
def test_circuits_of_other_shapes(target, tmp_path, system):
    files = Files(tmp_path, system)
    with LentCircuit(system).on(target) as circuit, files.open(circuit) as srs:
        assert circuit.prove(srs, LentWitness(system)) == [prove_from_vectors(target, srs, system)]


def test_the_original_h_and_l_and_b_in_g1_are_not_read(circuit, files, tmp_path):
    raw, counts = bytearray(files.params.read_bytes()), (3, 255, 240, sum(SYSTEMS[0].dense(0)))
    for before in 1, 2, 4:
        raw[864 + sum(4 + 96 * count for count in counts[:before]) + 20] ^= 1
    (path := tmp_path / "damaged.params").write_bytes(raw)
    given = {"circuit": circuit.handle, "prepared_path": bytes(files.prepared)}
    with circuit.target.open(path, **given) as srs:
        proofs = circuit.prove(srs, *WITNESSES[:1] * 2, drawn=True)
        refused(PARAMS, "section b_g1", circuit.prove, srs, WITNESSES[0])
    assert proofs[0] != proofs[1]
    assert all(verify(VerifyingKey(path), proof, SYSTEMS[0].inputs[1:]) for proof in proofs)


def test_rows_are_still_checked(circuit, files, right):
    wrong = SYSTEMS[0].with_aux(100, 2)
    with files.open(circuit) as srs:
        reason = f"constraint {wrong.first_failure()}$"
        refused(UNSATISFIED, reason, circuit.prove, srs, LentWitness(wrong))
        assert circuit.prove(srs, WITNESSES[0]) == right[:1]


def flipped(at):
    return lambda raw: raw[:at] + bytes([raw[at] ^ 1]) + raw[at:][1:]


def swapped(raw):
    first, second = (raw[HEADER_BYTES + at : HEADER_BYTES + at + 96] for at in (0, 96))
    return raw[:HEADER_BYTES] + second + first + raw[HEADER_BYTES + 192 :]


@pytest.mark.parametrize("limit", [0, 1], ids=["resident", "streamed"])
@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda raw: b"", "too few for its header"),
        (flipped(0), "does not begin as one does"),
        (flipped(9), "has version 257, and 1 is"),
        (flipped(16), "made from other parameters"),
        (flipped(24), "made for another circuit"),
        (flipped(32), "should have"),
        (flipped(40), "made from other parameters"),
        (flipped(500), "point 4 of section h is not on the curve"),
        (flipped(-100), "section l is not on the curve"),
        (flipped(-9), "section h is damaged"),
        (flipped(-1), "section l is damaged"),
        (swapped, "section h is damaged"),
        (lambda raw: raw[:-4112] + bytes(96) + raw[-4016:], "section l"),
        (lambda raw: raw[:-1], "should have"),
        (lambda raw: raw + b"\0", "should have"),
    ],
)
def test_a_damaged_key_gives_no_proof(tmp_path, files, damage, reason, limit):
    (path := tmp_path / "bad.prepared").write_bytes(damage(files.prepared.read_bytes()))

    def prove():
        with files.open(circuit, path, limit=limit * 650_000, host_limit=1) as srs:
            circuit.prove(srs, WITNESSES[0])

    with LentCircuit(SYSTEMS[0]).on(CPU) as circuit:
        refused(PREPARED_KEY, f'prepared key ".*bad.prepared": .*{reason}', prove)


@contextmanager
def with_row(index, row):
    rows = list(SYSTEMS[0].rows)
    rows[index] = row
    with LentCircuit(System(SYSTEMS[0].inputs, SYSTEMS[0].aux, rows)).on(CPU) as circuit:
        yield circuit


def test_a_key_serves_only_its_own_parameters_and_circuit(files, tmp_path):
    (a, b, c), other = SYSTEMS[0].rows[0], Files(tmp_path, SYSTEMS[0])
    with LentCircuit(SYSTEMS[0]).on(CPU) as own, files.open(own) as srs:
        refused(PREPARED_KEY, "other parameters", files.open(own, other.prepared).__enter__)
        for row in (a, [(3, 2)], c), (a, b, [(0, 0)]), ([*a, (0, 0)], b, c):
            with with_row(0, row) as circuit:
                refused(PREPARED_KEY, "another circuit", files.open(circuit).__enter__)
                refused(PREPARED_KEY, "another circuit", circuit.prove, srs, WITNESSES[0])


def test_progress_reaches_its_total_and_either_callback_cancels(circuit, tmp_path):
    seen, system = [], bit_system(20)
    files = Files(tmp_path, system)
    with LentCircuit(system).on(circuit.target) as small:
        small.prepare(files.params, progress=PROGRESS(lambda _, *both: not seen.append(both)))
        assert seen == sorted(seen)
        assert seen[-1][0] == seen[-1][1] == seen[0][1] > 0
        for stop in {"write": WRITE(lambda *_: False)}, {"progress": PROGRESS(lambda *_: False)}:
            refused(CANCELLED, "cancelled", small.prepare, files.params, **stop)
        refused(MEMORY, "the limit is 1000$", small.prepare, files.params, memory_limit=1000)
        refused(ARGUMENT, "reserved", small.prepare, files.params, reserved=(1,))
        refused(CIRCUIT, "aux values", circuit.prepare, files.params)
        assert small.prepare(files.params) == files.prepared.read_bytes()


def test_a_key_that_disagrees_with_its_parameters_is_not_finished(tmp_path):
    """A point outside the subgroup stands in for a fault: its multiples come out wrong."""
    files, written = Files(tmp_path, system := bit_system(20)), []
    raw, y = bytearray(files.params.read_bytes()), pow(4**3 + 4, (P + 1) // 4, P)
    assert y * y % P == 4**3 + 4
    at = 864 + 4 + 3 * 96 + 4 + 96  # h[1]
    raw[at : at + 96] = (4).to_bytes(48) + y.to_bytes(48)
    whole = files.prepared.stat().st_size
    files.params.write_bytes(raw)
    write = WRITE(lambda _, __, count: not written.append(count))
    with LentCircuit(system).on(CPU) as circuit:
        refused(
            DEVICE, "does not agree with its parameters", circuit.prepare, files.params, write=write
        )
    assert sum(written) < whole
