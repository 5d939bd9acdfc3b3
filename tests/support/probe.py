"""The test libraries of tests/native: the C ABI, and the algorithms below it."""

import ctypes
from ctypes import POINTER, c_bool, c_double, c_int, c_long, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from functools import cache

from pysupraseal import devices, library_path
from support.c_abi import CPU, CUDA, Library, Status

QUERIES = ("h", "l", "a", "b_g1", "b_g2")


class Setup(ctypes.Structure):
    _fields_ = (
        ("backend", c_int),
        ("gpu", c_int),
        ("scratch_bytes", c_size_t),
        *((name, c_uint32) for name in ("windows", "tile_entries", "ntt_tile_bits", "most_batch")),
        ("affine", c_int),
        ("seconds", c_double),
    )


class JobSizes(ctypes.Structure):
    """All zeros for a job of assignments."""

    _fields_ = (
        *((name, c_size_t) for name in ("circuit_id", "rows")),
        *((f"{name}_bytes", c_size_t) for name in ("matrix", "block", "second_pass", "evaluation")),
        *((name, c_size_t) for name in ("widest_window", "all_windows", "others")),
        *((name, c_bool) for name in ("prepared", "without_b_g1")),
    )


@dataclass(frozen=True)
class Plan:
    resident: frozenset
    evaluates_on_host: bool
    whole_witness: bool
    keeps_c: bool
    overlapped: bool
    slices: int
    budget: int
    least_budget: int
    workspace_bytes: int
    total_bytes: int
    host_bytes: int
    upload_bytes: int
    witnesses_at_once: int
    h_piece: int
    sends_h_early: int
    slice_words: int
    slice_words_apart: int  # 0 unless many witnesses are summed before the first h


def section_sizes(circuit):
    shape, in_b = circuit.shape, circuit.b_input.set_bits + circuit.b_aux.set_bits
    in_a = shape.inputs + circuit.a_aux.set_bits
    return shape.inputs, shape.domain - 1, shape.aux, in_a, in_b, in_b


@cache
def load(name):
    path = library_path().with_name(name)
    assert path.exists(), f"{path} is missing: run `make test-libraries`"
    library, setup = Library(path), POINTER(Setup)
    library.declare("probe_ntt", Status, setup, c_void_p, c_uint32, c_bool, c_bool, c_uint32)
    library.declare("probe_msm", Status, setup, c_size_t, c_void_p, c_void_p, c_size_t, c_void_p)
    library.declare("probe_windows", Status, setup, c_size_t, c_uint32, c_size_t, c_void_p)
    library.declare("probe_additions", Status, setup, c_size_t, c_void_p)
    library.declare("probe_upload", Status, setup, c_void_p, c_size_t, c_void_p)
    library.declare(
        "probe_plan", Status, setup, c_void_p, POINTER(JobSizes), c_size_t, c_size_t, c_void_p
    )
    library.declare("probe_processor_quota", c_size_t, ctypes.c_char_p)
    if name == "libemulated.so":
        library.declare("emulated_set_memory", None, c_size_t, c_size_t)
        library.declare("emulated_set_taken", None, c_size_t)
        library.declare("emulated_fail_after", c_long, c_long)
        library.declare("emulated_used_bytes", c_long, c_int)
        library.declare("emulated_uploaded_bytes", c_long)
        library.declare("emulated_on_launch", None, c_void_p)
        library.declare("emulated_streams_and_events", c_long)
        library.declare("emulated_set_driver", None, c_bool)
        library.declare("emulated_flip", c_bool, c_void_p, c_size_t)
    return library


@dataclass(frozen=True)
class Target:
    """One device of one test library. `overrides` are fields of Setup."""

    file: str
    backend: int
    gpu: int = 0

    @property
    def library(self):
        return load(self.file)

    def open(self, path, **options):
        return self.library.open(path, self.backend, self.gpu, **options)

    def prove(self, srs, *witnesses, **options):
        return self.library.prove(srs, *witnesses, gpu=self.gpu, **options)

    def _timed(self, function, *arguments, **overrides):
        setup = Setup(self.backend, self.gpu, **overrides)
        function(setup, *arguments)
        return setup.seconds

    def ntt(self, values, *, coset, to_coefficients, rows=2**32 - 1, **overrides):
        """In place. Returns the device's seconds."""
        arguments = values.ctypes.data, len(values).bit_length() - 1, coset, to_coefficients, rows
        return self._timed(self.library.c.probe_ntt, *arguments, **overrides)

    def msm(self, bases, scalars, **overrides):
        """Takes arrays with a row of bytes for each term. Returns the point and the seconds."""
        out = ctypes.create_string_buffer(bases.shape[1])
        address = None if scalars is None else scalars.ctypes.data
        arguments = len(out), bases.ctypes.data, address, len(bases), out
        seconds = self._timed(self.library.c.probe_msm, *arguments, **overrides)
        return out.raw, seconds

    def windows(self, point_bytes, terms, scratch_bytes, **overrides):
        count = c_uint32()
        arguments = point_bytes, terms, scratch_bytes, ctypes.byref(count)
        self._timed(self.library.c.probe_windows, *arguments, **overrides)
        return count.value

    def additions(self, domain, **overrides):
        chosen = c_int()
        self._timed(self.library.c.probe_additions, domain, ctypes.byref(chosen), **overrides)
        return ("open", "affine", "xyzz")[chosen.value]

    def upload(self, array, copy=None):
        """Returns the seconds. `copy` is an array for what arrived."""
        address = None if copy is None else copy.ctypes.data
        return self._timed(self.library.c.probe_upload, array.ctypes.data, array.nbytes, address)

    def plan(self, sizes, job=None, *, available=1 << 50, limit=0):
        out, arguments = (c_size_t * 17)(), ((c_size_t * 6)(*sizes), job or JobSizes())
        self._timed(self.library.c.probe_plan, *arguments, available, limit, out)
        resident = frozenset(name for bit, name in enumerate(QUERIES) if out[0] >> bit & 1)
        return Plan(resident, *map(bool, out[1:5]), *out[5:])


def around_thresholds(kind, low, high):
    """The numbers on both sides of each change in `kind`, which never returns to a value."""
    if kind(low) == kind(high):
        return []
    if (middle := (low + high) // 2) == low:
        return [low, high]
    return around_thresholds(kind, low, middle) + around_thresholds(kind, middle, high)


TARGETS = {
    "cpu": Target("libprobe.so", CPU),
    "cuda": Target("libprobe.so", CUDA),
    "emulated": Target("libemulated.so", CUDA),
}


def real_targets():
    return sorted({found.id.partition(":")[0] for found in devices()})
