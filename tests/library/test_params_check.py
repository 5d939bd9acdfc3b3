"""g16_check_params, with arkworks as the judge of subgroups."""

import ctypes
import random
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p

import pytest
from py_arkworks_bls12381 import G1Point, G2Point

from pysupraseal import MODULUS
from pysupraseal._core.points import scalar, to_file
from pysupraseal._synthetic import Shape, Witness
from support.c_abi import ARGUMENT, CANCELLED, NO_DEVICE, PARAMS, Status
from support.params_files import KEY_OFFSETS, SECTIONS, replaced, section_starts, width_of
from support.probe import TARGETS, section_sizes
from support.refusals import refused
from support.samples import flipped, outside_subgroup

CPU = TARGETS["cpu"]
OBSERVER = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p, c_size_t)
Z = -0xD201000000010000
COFACTORS = {
    G1Point: (Z - 1) ** 2 // 3,
    G2Point: (Z**8 - 4 * Z**7 + 5 * Z**6 - 4 * Z**4 + 6 * Z**3 - 4 * Z**2 - 4 * Z + 13) // 9,
}
SMALL_ORDERS = {G1Point: (3, 11, 10177, 859267, 52437899), G2Point: (13, 23, 2713, 11953, 262069)}


class CheckOptions(ctypes.Structure):
    _fields_ = (
        ("backend", c_int),
        ("gpu", c_int),
        ("subgroups", c_bool),
        ("observe", OBSERVER),
        ("context", c_void_p),
        ("reserved", c_uint64 * 8),
    )


def check(target, path, observe=None, **options):
    target.library.declare("g16_check_params", Status, c_char_p, ctypes.POINTER(CheckOptions))
    if observe:
        options["observe"] = OBSERVER(lambda _, *piece: observe(ctypes.string_at(*piece)))
    chosen = {"backend": target.backend, "gpu": target.gpu, "subgroups": True} | options
    target.library.c.g16_check_params(bytes(path), CheckOptions(**chosen))


def times(point, factor):
    """By additions alone, which hold outside the subgroup too."""
    total = type(point).identity()
    for bit in bin(factor)[2:]:
        total = total + total + point if bit == "1" else total + total
    return total


def points_outside(group):
    """Points of each small order, alone and added to a point of the subgroup."""
    rng, size = random.Random(1), 48 if group is G1Point else 96
    for order in SMALL_ORDERS[group]:
        rest, small = COFACTORS[group] * MODULUS, group.identity()
        while rest % order == 0:
            rest //= order
        while small == group.identity():
            try:
                any_point = group.from_compressed_bytes_unchecked(
                    b"\x80" + rng.getrandbits(370).to_bytes(size - 1, "big")
                )
            except ValueError:
                continue
            small = times(any_point, rest)
        yield from (any_point, small, small + group() * scalar(rng.randrange(MODULUS)))


def test_the_observer_sees_the_whole_file_once(target, write_circuit):
    _, path = write_circuit(Shape(constraints=200, inputs=3, aux=100))
    raw, pieces = path.read_bytes() + random.Random(1).randbytes(3 << 20), []
    path.write_bytes(raw)
    check(target, path, lambda piece: pieces.append(piece) is None)
    assert b"".join(pieces) == raw


@pytest.mark.parametrize("section", SECTIONS)
def test_the_first_bad_point_is_named(target, write_circuit, section):
    circuit, path = write_circuit(Shape(constraints=16, inputs=4, aux=12))
    count = section_sizes(circuit)[SECTIONS.index(section)]
    outside = to_file(outside_subgroup(G2Point if section == "b_g2" else G1Point))
    for index in (count - 1, 0):
        at = section_starts(circuit)[section] + 4 + index * width_of(section)
        path.write_bytes(replaced(path.read_bytes(), at, outside))
        pattern = f"circuit.params.*point {index} of section {section} is not in the prime-order"
        refused(PARAMS, pattern, check, target, path)
    check(target, path, subgroups=False)
    path.write_bytes(flipped(path.read_bytes(), at + 60))
    for subgroups in (False, True):
        pattern = f"point 0 of section {section} is not on the curve"
        refused(PARAMS, pattern, check, target, path, subgroups=subgroups)


@pytest.mark.parametrize(("group", "section"), [(G1Point, "h"), (G2Point, "b_g2")])
def test_points_of_small_order_are_found(target, write_circuit, group, section):
    circuit, path = write_circuit(Shape(constraints=4, inputs=2, aux=2))
    raw, at = path.read_bytes(), section_starts(circuit)[section] + 4
    for point in points_outside(group):
        assert not point.is_in_subgroup()
        path.write_bytes(replaced(raw, at, to_file(point)))
        refused(PARAMS, f"point 0 of section {section} is not in the", check, target, path)


def test_a_fault_in_a_later_piece_has_its_own_index(write_circuit):
    circuit, path = write_circuit(Shape(constraints=4, inputs=2, aux=2))
    raw, starts = path.read_bytes(), section_starts(circuit)
    points = to_file(G1Point()) * 16382 + bytes(96)
    path.write_bytes(raw[: starts["h"]] + (16383).to_bytes(4, "big") + points + raw[starts["l"] :])
    refused(PARAMS, "point 16382 of section h is not on", check, CPU, path, subgroups=False)


def test_the_key_is_always_checked_for_subgroups(params_path, tmp_path):
    path = tmp_path / "key.params"
    for name, at in KEY_OFFSETS.items():
        outside = to_file(outside_subgroup(G2Point if name.endswith("g2") else G1Point))
        path.write_bytes(replaced(params_path.read_bytes(), at, outside))
        pattern = f"point {name} of the verifying key is not in the prime-order"
        refused(PARAMS, pattern, check, CPU, path, subgroups=False)


@pytest.mark.parametrize(("section", "name"), [("a", "A"), ("b_g2", "B"), ("h", "C")])
def test_no_proof_leaves_the_subgroup(target, write_circuit, section, name):
    circuit, path = write_circuit(Shape(constraints=16, inputs=4, aux=12))
    outside = to_file(outside_subgroup(G2Point if section == "b_g2" else G1Point))
    path.write_bytes(replaced(path.read_bytes(), section_starts(circuit)[section] + 4, outside))
    with target.open(path) as srs:
        pattern = f"circuit.params.*point {name} is not in the prime-order"
        refused(PARAMS, pattern, target.prove, srs, Witness(circuit))


def test_the_observer_can_cancel(target, params_path):
    refused(CANCELLED, "cancelled", check, target, params_path, lambda _: False)
    check(target, params_path, subgroups=False)


def test_a_file_that_changes_meanwhile_is_refused(write_circuit):
    _, path = write_circuit(Shape(constraints=4, inputs=2, aux=2))

    def append(_):
        with path.open("ab") as file:
            return file.write(b"x") == 1

    refused(PARAMS, "has changed", check, CPU, path, append)


def test_bad_arguments(params_path):
    refused(NO_DEVICE, "no GPU 1", check, CPU, params_path, gpu=1)
    refused(ARGUMENT, "reserved", check, CPU, params_path, reserved=(c_uint64 * 8)(1))
    refused(ARGUMENT, "path is null", CPU.library.c.g16_check_params, None, None)
