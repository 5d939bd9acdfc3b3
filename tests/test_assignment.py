import array
import io
import mmap
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pysupraseal import Assignment, AssignmentError
from pysupraseal._core.layout import Density
from pysupraseal._synthetic import Circuit, Shape, Witness
from support.samples import FIELDS, changed, contents, fields, flipped

both_ways = pytest.mark.parametrize("mapped", [False, True])


def is_mapped(vector):
    while isinstance(vector, np.ndarray):
        vector = vector.base
    return isinstance(getattr(vector, "obj", vector), mmap.mmap)


@pytest.mark.parametrize(
    "wrap",
    [
        bytes,
        bytearray,
        memoryview,
        lambda raw: array.array("Q", raw),
        lambda raw: np.frombuffer(raw, np.uint64),
        lambda raw: np.frombuffer(raw, np.uint8).reshape(-1, 32),
    ],
)
def test_any_buffer_is_viewed_without_a_copy(witness, wrap):
    buffer = wrap(witness.aux.tobytes())
    aux = changed(witness.assignment, aux=buffer).aux
    assert np.array_equal(aux, witness.aux)
    assert np.shares_memory(aux, np.frombuffer(buffer, np.uint8))


def test_a_viewed_buffer_cannot_be_taken_away(witness):
    buffer = bytearray(witness.aux.tobytes())
    assignment = changed(witness.assignment, aux=buffer)
    with pytest.raises(BufferError):
        buffer.clear()
    with pytest.raises(AttributeError, match="cannot replace aux"):
        assignment.aux = witness.a


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("a", lambda v: v[1:], "199, 200 and 200 scalars"),
        ("b", lambda v: v.tolist(), "b is a list"),
        ("c", lambda v: v.astype(float), "c holds float64"),
        ("c", lambda v: v.astype(">u8"), "c holds >u8"),
        ("aux", lambda v: v.reshape(-1, 8), r"shape \(95, 8\)"),
        ("aux", np.asfortranarray, "aux is not contiguous"),
        ("aux", lambda v: v.tobytes()[:-8], "not a multiple of 32"),
        ("aux", lambda v: memoryview(b"\0" + v.tobytes())[1:], "not aligned"),
        ("a_aux_density", lambda v: v[:2], "2 words, and 190 variables need 3"),
        ("b_input_density", lambda v: np.ones(6, bool), "there are 5 variables"),
    ],
)
def test_a_wrong_layout_is_refused(witness, name, spoil, cause):
    with pytest.raises(AssignmentError, match=cause):
        changed(witness.assignment, **{name: spoil(getattr(witness.assignment, name))})


def test_booleans_are_packed(witness):
    flags = np.array([True, False, False, True, True])
    assert changed(witness.assignment, b_input_density=flags).b_input_density.tolist() == [0b11001]


@given(st.integers(0, 2**192 - 1), st.integers(0, 192))
def test_bits_past_a_bitmaps_length_are_not_counted(value, bits):
    words = np.frombuffer(value.to_bytes(24, "little"), np.uint64)[: -(-bits // 64)]
    assert Density.from_words(words, bits).set_bits == (value % 2**bits).bit_count()


def test_plain_limbs_are_told_from_montgomery_form(witness):
    witness.inputs[0] = 1, 0, 0, 0
    with pytest.raises(AssignmentError, match="Montgomery form"):
        _ = witness.assignment.public_inputs


def test_an_assignment_can_be_pickled(witness):
    assert contents(pickle.loads(pickle.dumps(witness.assignment))) == contents(witness.assignment)


@both_ways
@pytest.mark.parametrize("shape", [Shape(200, 5, 190), Shape(1, 1, 0)])
def test_a_saved_assignment_is_read_by_us_and_by_numpy(tmp_path, shape, mapped):
    assignment, path = Witness(Circuit(shape)).assignment, tmp_path / "any name"
    assignment.save(path)
    loaded = Assignment.load(path, mmap=mapped)
    with np.load(path) as arrays:
        assert arrays["format_version"].tolist() == [1]
        by_numpy = Assignment(**{name: arrays[name] for name in FIELDS})
        assert contents(loaded) == contents(by_numpy) == contents(assignment)
    assert {is_mapped(vector) for vector in fields(loaded).values() if vector.size} == {mapped}


def test_saving_over_a_mapped_file_leaves_the_mapping_whole(tmp_path, witness):
    witness.assignment.save(tmp_path / "x.npz")
    loaded = Assignment.load(tmp_path / "x.npz", mmap=True)
    witness.shifted().assignment.save(tmp_path / "x.npz")
    assert contents(loaded) == contents(witness.assignment)


@both_ways
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpys_own_files_are_read(tmp_path, witness, save, mapped):
    arrays = fields(witness.assignment) | {"a": np.asfortranarray(witness.a)}
    save(tmp_path / "x.npz", note=np.arange(3), **arrays)
    assert contents(Assignment.load(tmp_path / "x.npz", mmap=mapped)) == contents(
        witness.assignment
    )


@both_ways
def test_bad_files_are_refused_by_name(tmp_path, witness, mapped):
    path, arrays = tmp_path / "bad.npz", fields(witness.assignment)

    def refused(cause):
        with pytest.raises(AssignmentError, match=rf"bad\.npz.*{cause}"):
            Assignment.load(path, mmap=mapped)

    refused("No such file")
    path.write_bytes(b"")
    refused("not a zip file")
    np.savez(path, **arrays | {"aux": np.array([{}], object)})
    refused("aux.npy")
    del arrays["aux"]
    np.savez(path, **arrays)
    refused("lacks aux")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<u8", "fortran_order": False, "shape": (2**50, 4)}
    )
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("aux.npy", header.getvalue())
    refused("0 bytes for the shape")


def test_a_damaged_file_is_never_misread(tmp_path):
    assignment, path = Witness(Circuit(Shape(2, 2, 2))).assignment, tmp_path / "x.npz"
    assignment.save(path)
    raw = path.read_bytes()
    for at in range(0, len(raw), 7):
        path.write_bytes(flipped(raw, at))
        try:
            loaded = Assignment.load(path)
        except AssignmentError:
            continue
        assert contents(loaded) == contents(assignment)
