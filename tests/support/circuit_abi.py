"""The C ABI's circuits, packed witnesses and setup, and their probes, through ctypes alone."""

import ctypes
from contextlib import contextmanager
from ctypes import POINTER, byref, c_bool, c_char_p, c_double, c_int, c_size_t, c_uint64, c_void_p
from functools import cache
from itertools import accumulate, cycle

import numpy as np

from pysupraseal import from_scalars, to_scalars
from support.c_abi import Assignment, Density, StartOptions, Status, _blinding
from support.probe import JobSizes

CIRCUIT, UNSATISFIED, PREPARED_KEY = 9, 10, 11
WRITE = ctypes.CFUNCTYPE(c_bool, c_void_p, c_void_p, c_size_t)
PROGRESS = ctypes.CFUNCTYPE(c_bool, c_void_p, c_uint64, c_uint64)


class Matrix(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("row_ends", "columns", "coefficient_ids")),
        ("term_count", c_size_t),
    )


class RowBlock(ctypes.Structure):
    _fields_ = (
        ("row_count", c_size_t),
        *((name, Matrix) for name in "abc"),
        ("coefficients", c_void_p),
        ("coefficient_count", c_size_t),
    )


class Constraints(ctypes.Structure):
    _fields_ = (
        ("blocks", POINTER(RowBlock)),
        *((name, c_size_t) for name in ("block_count", "input_count", "aux_count")),
        *((name, Density) for name in ("a_aux", "b_input", "b_aux")),
    )


class PackedWitness(ctypes.Structure):
    _fields_ = (
        ("inputs", c_void_p),
        *((name, c_size_t) for name in ("input_count", "aux_count")),
        *((name, c_void_p) for name in ("ones", "others", "other_values")),
        ("other_count", c_size_t),
    )


class SetupOptions(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("backend", "gpu")),
        ("write", WRITE),
        ("context", c_void_p),
        ("reserved", c_uint64 * 8),
    )


class PrepareOptions(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("backend", "gpu")),
        ("memory_limit", c_uint64),
        ("write", WRITE),
        ("progress", PROGRESS),
        ("context", c_void_p),
        ("reserved", c_uint64 * 8),
    )


class EvaluationProbe(ctypes.Structure):
    _fields_ = (
        *((name, c_int) for name in ("backend", "gpu")),
        ("c_apart", c_bool),
        *((name, c_size_t) for name in ("first_word", "word_count")),
        *((name, c_void_p) for name in ("a", "b", "c", "values")),
        ("seconds", c_double),
    )


@cache
def functions(target):
    library = target.library
    for name, (result, *arguments) in {
        "g16_create_circuit": (Status, POINTER(Constraints), POINTER(c_void_p)),
        "g16_destroy_circuit": (None, c_void_p),
        "g16_start_witnesses": (
            *(Status, c_void_p, c_void_p, c_size_t, c_void_p, c_void_p),
            *(POINTER(c_void_p), POINTER(StartOptions), POINTER(c_void_p)),
        ),
        "g16_setup": (Status, c_void_p, POINTER(SetupOptions)),
        "probe_evaluate": (Status, POINTER(EvaluationProbe), c_void_p, POINTER(PackedWitness)),
        "probe_job_sizes": (Status, c_void_p, c_size_t, c_bool, POINTER(JobSizes)),
        "g16_prepare_key": (Status, c_char_p, c_void_p, POINTER(PrepareOptions)),
        "probe_prepare": (Status, c_char_p, c_void_p, POINTER(PrepareOptions), c_int),
        "probe_setup": (Status, c_void_p, POINTER(SetupOptions), c_void_p, c_size_t, c_size_t),
    }.items():
        library.declare(name, result, *arguments)
    return library.c


@contextmanager
def created(target, constraints):
    handle = c_void_p()
    functions(target).g16_create_circuit(constraints, byref(handle))
    try:
        yield handle
    finally:
        functions(target).g16_destroy_circuit(handle)


class _Lender:
    """Keeps the arrays that a struct points to, by name, so that a test can spoil them."""

    def __init__(self):
        self.arrays = {}

    def lend(self, name, array):
        self.arrays[name] = array
        return array.ctypes.data if array.size else None

    def lend_scalars(self, name, values):
        """Aligned to 8 bytes and not to 16, which is all that the ABI promises."""
        scalars = np.zeros(4 * len(values) + 1, np.uint64)[1:].reshape(-1, 4)
        scalars[:] = to_scalars(values)
        return self.lend(name, scalars)

    def lend_bits(self, name, flags):
        """The bits past the end are set, and must be ignored."""
        padded = np.array(flags + [True] * (-len(flags) % 64), bool)
        return self.lend(name, np.packbits(padded, bitorder="little").view(np.uint64))

    def lend_densities(self, system):
        inputs, in_a, in_b = len(system.inputs), system.dense(0), system.dense(1)
        chosen = {"a_aux": in_a[inputs:], "b_input": in_b[:inputs], "b_aux": in_b[inputs:]}
        return [
            Density(self.lend_bits(*item), len(item[1]), sum(item[1])) for item in chosen.items()
        ]


class LentCircuit(_Lender):
    """Blocks take their row counts from `block_rows` in turn. `padding` is unused coefficients."""

    def __init__(self, system, block_rows=(1 << 20,), padding=0):
        super().__init__()
        blocks, rest, counts = [], system.rows, cycle(block_rows)
        while rest:
            count = next(counts)
            blocks.append(self._block(len(blocks), rest[:count], padding))
            rest = rest[count:]
        self.system, self.blocks = system, (RowBlock * len(blocks))(*blocks)
        sizes = len(blocks), len(system.inputs), len(system.aux)
        self.struct = Constraints(self.blocks, *sizes, *self.lend_densities(system))

    def _block(self, number, rows, padding):
        factors = sorted({factor for row in rows for side in row for _, factor in side})
        ids = {factor: padding + index for index, factor in enumerate(factors)}
        table = [7] * padding + factors
        id_type = np.uint16 if len(table) <= 1 << 16 else np.uint32
        matrices = []
        for matrix, name in enumerate("abc"):
            terms = [term for row in rows for term in row[matrix]]
            arrays = {
                "row_ends": np.array([*accumulate(len(row[matrix]) for row in rows)], np.uint32),
                "columns": np.array([column for column, _ in terms], np.uint32),
                "ids": np.array([ids[factor] for _, factor in terms], id_type),
            }
            addresses = (self.lend((number, name, key), array) for key, array in arrays.items())
            matrices.append(Matrix(*addresses, len(terms)))
        coefficients = self.lend_scalars((number, "coefficients"), table)
        return RowBlock(len(rows), *matrices, coefficients, len(table))

    def write_over(self, kind):
        """With noise, as another program might in a mapped file."""
        noise = np.random.default_rng(1)
        for name, array in self.arrays.items():
            if name[-1] == kind:
                array[:] = noise.integers(0, 1 << 8 * array.itemsize, array.shape, array.dtype)

    @contextmanager
    def on(self, target):
        with created(target, self.struct) as handle:
            yield CircuitHandle(target, handle, self.system)


class LentWitness(_Lender):
    """`listed` chooses the aux values that go among the others."""

    def __init__(self, system, listed=lambda value: value > 1):
        super().__init__()
        others = [value for value in system.aux if listed(value)]
        self.struct = PackedWitness(
            *(self.lend_scalars("inputs", system.inputs), len(system.inputs), len(system.aux)),
            self.lend_bits("ones", [value == 1 and not listed(value) for value in system.aux]),
            self.lend_bits("others", [listed(value) for value in system.aux]),
            *(self.lend_scalars("other_values", others), len(others)),
        )


def prove_from_vectors(target, srs, system):
    """By the a, b, c path, with vectors from Python's integers."""
    lender = _Lender()
    assignment = Assignment(
        *lender.lend_densities(system),
        *map(lender.lend_scalars, "abc", system.vectors()),
        len(system.rows),
        *(lender.lend_scalars("inputs", system.inputs), len(system.inputs)),
        *(lender.lend_scalars("aux", system.aux), len(system.aux)),
    )
    pending = target.library.start(srs, (Assignment * 1)(assignment), gpu=target.gpu)
    return target.library.finish(pending)[0]


class CircuitHandle:
    def __init__(self, target, handle, system):
        self.target, self.handle, self.system = target, handle, system
        self.c = functions(target)

    def evaluate(self, witness, *, c_apart=False, words=range(0)):
        """On the device. Returns a, b and c, and then the values of these words of the witness."""
        counts = [len(self.system.rows)] * 3 + [64 * len(words)]
        out = [np.zeros((count, 4), np.uint64) for count in counts]
        probe = EvaluationProbe(
            *(self.target.backend, self.target.gpu, c_apart, words.start, len(words)),
            *(vector.ctypes.data for vector in out),
        )
        self.c.probe_evaluate(probe, self.handle, witness.struct)
        return [from_scalars(vector) if len(vector) else [] for vector in out]

    def job_sizes(self, witness, *, prepared=False):
        self.c.probe_job_sizes(
            self.handle, witness.struct.other_count, prepared, sizes := JobSizes()
        )
        return sizes

    def prove(self, srs, *witnesses, drawn=False, **options):
        count, pending = len(witnesses), c_void_p()
        batch = (PackedWitness * count)(*(witness.struct for witness in witnesses))
        chosen = StartOptions(**{"gpu": self.target.gpu} | options)
        blinding = (None, None) if drawn else _blinding(count)
        self.c.g16_start_witnesses(
            self.handle, batch, count, *blinding, srs, chosen, byref(pending)
        )
        return self.target.library.finish(pending, count)

    def prepare(self, path, *, tile_bits=None, **options):
        """Returns the file."""
        pieces = []
        write = WRITE(lambda _, address, count: not pieces.append(ctypes.string_at(address, count)))
        where = {"backend": self.target.backend, "gpu": self.target.gpu, "write": write}
        arguments = bytes(path), self.handle, PrepareOptions(**where | options)
        if tile_bits is None:
            self.c.g16_prepare_key(*arguments)
        else:
            self.c.probe_prepare(*arguments, tile_bits)
        return b"".join(pieces)

    def setup(self, *, draws=None, points_per_piece=1 << 18, on_write=lambda: True, **options):
        """Returns the file. `draws` is an array of scalars to use in place of random ones."""
        pieces = []

        def write(_, address, count):
            pieces.append(ctypes.string_at(address, count))
            return on_write()

        where = {"backend": self.target.backend, "gpu": self.target.gpu, "write": WRITE(write)}
        chosen = SetupOptions(**where | options)
        if draws is None:
            self.c.g16_setup(self.handle, chosen)
        else:
            self.c.probe_setup(self.handle, chosen, draws.ctypes.data, len(draws), points_per_piece)
        return b"".join(pieces)
