"""A damaged parameter file is refused by name, section and point."""

import ctypes
import os

import pytest

from pysupraseal._core.points import FP_MODULUS
from support.c_abi import PARAMS, RefusedError, expected
from support.params_files import KEY_OFFSETS, SECTIONS, replaced, section_starts, width_of
from support.probe import TARGETS, section_sizes
from support.refusals import refused
from support.samples import flipped

CPU = TARGETS["cpu"]


@pytest.fixture
def starts(circuit):
    return section_starts(circuit)


@pytest.fixture
def refusal_of(tmp_path, witness):
    def refusal(target, raw, **options):
        path = tmp_path / "damaged.params"
        path.write_bytes(raw)
        with (
            pytest.raises(RefusedError, match=r"damaged\.params") as caught,
            target.open(path, **options) as srs,
        ):
            target.prove(srs, witness)
        assert caught.value.code == PARAMS
        return str(caught.value)

    return refusal


@pytest.mark.parametrize("streamed", [False, True], ids=["resident", "streamed"])
def test_the_first_bad_point_is_named(target, circuit, params_path, starts, refusal_of, streamed):
    limit = target.plan(section_sizes(circuit)).least_budget if streamed else 0
    for section, count in zip(SECTIONS, section_sizes(circuit), strict=True):
        raw = params_path.read_bytes()
        for index in (count - 1, 2):
            raw = flipped(raw, starts[section] + 4 + index * width_of(section) + 60)
            message = refusal_of(target, raw, limit=limit)
            assert f"point {index} of section {section} is not on the curve" in message


@pytest.mark.parametrize("section", ["l", "b_g2"])
def test_each_kind_of_bad_point(target, params_path, starts, refusal_of, section):
    raw, at = params_path.read_bytes(), starts[section] + 4
    last = at + width_of(section) - 48
    unreduced = int.from_bytes(raw[last : last + 48], "big") + FP_MODULUS
    for cause, damaged in {
        "marked as compressed": replaced(raw, at, bytes([raw[at] | 0x80])),
        "infinity": replaced(raw, at, b"\x40" + bytes(width_of(section) - 1)),
        "has a coordinate": replaced(raw, at, bytes([raw[at] | 0x20])),
        "not below the modulus": replaced(raw, last, unreduced.to_bytes(48, "big")),
        "not on the curve": replaced(raw, at, bytes(width_of(section))),
    }.items():
        assert cause in refusal_of(target, damaged)


def test_each_point_of_the_key(params_path, refusal_of):
    for name, at in KEY_OFFSETS.items():
        assert f"point {name} " in refusal_of(CPU, flipped(params_path.read_bytes(), at + 9))


@pytest.mark.parametrize("section", SECTIONS)
def test_counts_that_the_file_cannot_back(params_path, starts, refusal_of, section):
    raw, at = params_path.read_bytes(), starts[section]
    huge = replaced(raw, at, b"\xff" * 4)
    assert f"section {section} claims 4294967295 points" in refusal_of(CPU, huge)
    assert f"cut short before section {section}" in refusal_of(CPU, raw[: at + 2])
    assert "the file ends at point 1;" in refusal_of(CPU, raw[: at + 4 + width_of(section)])


def test_files_of_the_wrong_kind(params_path, starts, refusal_of):
    raw = params_path.read_bytes()
    assert "has 0 bytes" in refusal_of(CPU, b"")
    assert "has 179 bytes" in refusal_of(CPU, raw[:179])
    assert "as a .vk file does" in refusal_of(CPU, raw[: starts["h"]])
    short_h = raw[: starts["h"]] + (254).to_bytes(4, "big") + raw[starts["h"] + 100 :]
    assert "not a power of two less one" in refusal_of(CPU, short_h)
    assert "sections b_g1 and b_g2" in refusal_of(CPU, replaced(raw, starts["b_g2"], bytes(4)))


def test_a_file_that_is_still_being_written(emulated, params_path, witness, tmp_path):
    """Its counts fit its size when it is opened, and it grows during the load."""
    path, raw = tmp_path / "growing.params", params_path.read_bytes()
    path.write_bytes(raw)

    @ctypes.CFUNCTYPE(None)
    def append():
        with path.open("ab") as file:
            file.write(b"more")

    emulated.library.c.emulated_on_launch(append)
    with emulated.open(path) as srs:
        refused(PARAMS, r"growing\.params.* has changed", emulated.prove, srs, witness)
    emulated.library.c.emulated_on_launch(None)
    path.write_bytes(raw)
    with emulated.open(path) as srs:
        assert emulated.prove(srs, witness) == expected(witness)


def test_paths_that_are_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {
        "pipe": "not a regular file",
        ".": "not a regular file",
        "new\nline\x1b": r"new\\x0aline\\x1b.*No such file",
    }.items():
        with pytest.raises(RefusedError, match=cause):
            CPU.library.c.g16_read_params_info(
                bytes(tmp_path / name), ctypes.create_string_buffer(256)
            )


def test_a_mended_file_loads_through_the_cache(params_path, witness, tmp_path, monkeypatch):
    monkeypatch.setenv("PYSUPRASEAL_BACKEND", "cpu")
    library, path, srs = CPU.library, tmp_path / "cached.params", ctypes.c_void_p()
    path.write_bytes(flipped(params_path.read_bytes(), -9))
    library.c.create_SRS(srs, bytes(path), True)
    with pytest.raises(RefusedError, match="b_g2"):
        library.prove(srs, witness)
    library.c.drop_SRS(srs)
    path.write_bytes(params_path.read_bytes())
    library.c.create_SRS(srs, bytes(path), True)
    assert library.prove(srs, witness) == expected(witness)
    library.c.evict_SRS(srs)
    library.c.drop_SRS(srs)
