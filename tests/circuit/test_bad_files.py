"""Damaged files are refused by name and cause, and cost no more memory than their size."""

import re
import struct
import tracemalloc
import zlib

import pytest

from pysupraseal import MODULUS, AssignmentError, Circuit, CircuitError, Witness, WriteError
from support.samples import flipped
from support.systems import BN254, System, sectioned, wtns

# x * x = y, with y public.
SQUARE = System([([(2, 1)], [(2, 1)], [(1, 1)])], 2, [1, 9, 3])
HEADER, BODY, LABELS = SQUARE.r1cs_sections()
R1CS, PCE, WTNS = SQUARE.r1cs(), SQUARE.pce(), wtns(SQUARE.values)


def r1cs(*sections):
    return sectioned(b"r1cs", 1, sections)


def patched(raw, at, value, size=4):
    return raw[:at] + value.to_bytes(size, "little") + raw[at + size :]


def named(value):
    return value if isinstance(value, str) else ""


@pytest.fixture
def compact(tmp_path):
    SQUARE.circuit().save(tmp_path / "compact")
    return (tmp_path / "compact").read_bytes()


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"", "it is not a circuit"),
        (b"pragma circom 2.0.0;", "it is not a circuit"),
        (WTNS, "it is a witness"),
        (r1cs(*SQUARE.r1cs_sections(BN254)), "BN254, circom's default.*--prime bls12381"),
        (r1cs(*SQUARE.r1cs_sections(2**255 - 19)), "another field.*--prime bls12381"),
        (patched(R1CS, 4, 2), "version 2"),
        (r1cs(HEADER, LABELS), "lacks section 2, the constraints"),
        (r1cs(BODY), "lacks section 1, the header"),
        (r1cs(HEADER, BODY, BODY), "section 2 twice"),
        (r1cs(HEADER, BODY, (5, struct.pack("<III", 1, 0, 0))), "custom gates"),
        (patched(R1CS, 24, 31), "header has 64 bytes, and 31 for a field element"),
        (patched(R1CS, 60, 2**32 - 1), "4294967295 wires, too many"),
        (patched(R1CS, 64, 7), "9 public wires among 3"),
        (patched(R1CS, 84, 2), "ends within constraint 1 of 2"),
        (patched(R1CS, 84, 0), "120 bytes follow the 0 constraints"),
        (patched(R1CS, 104, 3), "A of constraint 0 uses variable 3"),
        (patched(R1CS, 148, MODULUS, 32), "B of constraint 0 has a coefficient that is not below"),
        (patched(PCE, 4, 1), "PCE version 1"),
        (patched(PCE, 8, 4), "3 rows, too few for 4 inputs"),
        (patched(PCE, 12, 2**31), "words of density a_aux number 1, and should number 33554432"),
        (patched(PCE, 16, 4), "row starts of A number 4, and should number 5"),
        (patched(PCE, 20, 6), "counts 6 terms, and its matrices have 5"),
        (patched(PCE, 44, 9), "A of constraint 1 runs from term 9"),
        (patched(PCE, 68, 1), "last 2 rows are not one for each input"),
        (patched(PCE, len(PCE) - 8, 0), "density b_aux"),
        (PCE + b"\0", "should end after"),
    ],
    ids=named,
)
def test_a_bad_circuit_is_named_and_converts_to_nothing(raw, cause, file_of, tmp_path):
    path = file_of(raw)
    for read in (Circuit.load, lambda source: Circuit.convert(source, tmp_path / "out")):
        with pytest.raises(CircuitError, match=f"{re.escape(str(path))}: .*{cause}"):
            read(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (R1CS, "not a .wtns file"),
        (wtns([1], BN254), "--prime bls12381"),
        (patched(WTNS, 4, 3), "version 3"),
        (patched(WTNS, 60, 4), "counts 4 values, and they take 96 bytes"),
        (wtns([1, 2, MODULUS]), "value 2 is not below the modulus"),
        (wtns([2, 1]), "must begin with the constant one"),
        (wtns([]), "must begin with the constant one"),
    ],
    ids=named,
)
def test_a_bad_witness_is_named(raw, cause, file_of):
    with pytest.raises(AssignmentError, match=f"given: .*{cause}"):
        Witness.load(file_of(raw))


def test_every_truncation_is_refused(compact, file_of):
    circuits = [(Circuit.load, raw) for raw in (R1CS, PCE, compact)]
    for load, raw in [*circuits, (Witness.load, WTNS)]:
        for size in range(8, len(raw)):
            with pytest.raises((CircuitError, AssignmentError), match="the file ends within"):
                load(file_of(raw[:size]))


def test_a_change_to_any_byte_of_a_compact_file_is_found(compact, file_of):
    for at in range(len(compact)):
        cause = "not a circuit" if at < 8 else "has version" if at < 12 else "checksum of"
        with pytest.raises(CircuitError, match=cause):
            Circuit.load(file_of(flipped(compact, at)))


@pytest.mark.parametrize("at", [16, 24, 32, 40, 48])
@pytest.mark.parametrize("count", [0, 2**63])
def test_wrong_counts_under_a_right_checksum_are_refused(compact, file_of, at, count):
    raw = patched(compact, at, count, 8)
    with pytest.raises(CircuitError, match=r"ends within|should end|does not fit"):
        Circuit.load(file_of(patched(raw, 60, zlib.crc32(raw[:60]))))


@pytest.mark.parametrize(
    ("load", "raw"), [(Circuit.load, R1CS), (Circuit.load, PCE), (Witness.load, WTNS)], ids=named
)
def test_no_count_is_trusted_with_memory(load, raw, file_of):
    refused = 0
    tracemalloc.start()
    try:
        for at in range(0, len(raw), 4):
            try:
                load(file_of(patched(raw, at, 2**31)))
            except (CircuitError, AssignmentError):
                refused += 1
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert refused > 10
    assert peak < 1 << 20


def test_paths_that_are_no_files_are_named(file_of, tmp_path):
    for path, cause in [
        ("nowhere", "No such file"),
        (tmp_path, "directory"),
        ("/dev/null", "regular"),
    ]:
        with pytest.raises(CircuitError, match=cause):
            Circuit.load(path)
    with pytest.raises(WriteError, match=r"cannot write .*missing"):
        Circuit.convert(file_of(R1CS), tmp_path / "missing" / "out")
