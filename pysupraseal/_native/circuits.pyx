# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""The owner of a circuit's handle, setup and preparing. Calls into the library release the GIL."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport free
from libc.string cimport memset

from pysupraseal._native cimport abi
from pysupraseal._native.handles cimport (
    Callback,
    allocate,
    bind,
    check,
    deliver,
    scalars,
    set_density,
)

from pysupraseal import errors


cdef extern from "groth16_cuda.h":
    ctypedef struct g16_matrix:
        const uint32_t *row_ends
        const uint32_t *columns
        const void *coefficient_ids
        size_t term_count

    ctypedef struct g16_row_block:
        size_t row_count
        g16_matrix a, b, c
        const abi.g16_scalar *coefficients
        size_t coefficient_count

    ctypedef struct g16_constraints:
        const g16_row_block *blocks
        size_t block_count, input_count, aux_count
        abi.g16_density a_aux, b_input, b_aux

    ctypedef struct g16_setup_options:
        int backend
        int gpu
        abi.c_bool (*write)(void *, const void *, size_t) noexcept nogil
        void *context

    ctypedef struct g16_prepare_options:
        int backend
        int gpu
        uint64_t memory_limit
        abi.c_bool (*write)(void *, const void *, size_t) noexcept nogil
        abi.c_bool (*progress)(void *, uint64_t, uint64_t) noexcept nogil
        void *context


cdef class Listener(Callback):
    """A sink for a file that is also told of progress."""

    cdef object progress


cdef abi.c_bool report(void *context, uint64_t done, uint64_t total) noexcept with gil:
    cdef Listener listener = <Listener>context
    try:
        listener.progress(done, total)
    except BaseException as error:
        listener.raised = error
        return False
    return True


cdef int backend_code(str backend) noexcept:
    return abi.G16_BACKEND_CPU if backend == "cpu" else abi.G16_BACKEND_CUDA


cdef int set_matrix(g16_matrix *out, object matrix, const g16_row_block *block) except -1:
    cdef const uint32_t[::1] row_ends = matrix.row_ends, columns = matrix.columns
    cdef const uint8_t[::1] ids = matrix.coefficient_ids.view("u1")
    cdef Py_ssize_t id_bytes = 2 if block.coefficient_count <= 1 << 16 else 4
    if <size_t>row_ends.shape[0] != block.row_count or ids.shape[0] != columns.shape[0] * id_bytes:
        raise errors.CircuitError("the arrays of a block differ in length")
    out.term_count = columns.shape[0]
    out.row_ends = &row_ends[0] if block.row_count else NULL
    out.columns = &columns[0] if out.term_count else NULL
    out.coefficient_ids = &ids[0] if out.term_count else NULL
    return 0


cdef int set_block(g16_row_block *out, object block) except -1:
    out.row_count = block.row_count
    out.coefficient_count = len(block.coefficients)
    out.coefficients = scalars(block.coefficients, out.coefficient_count)
    a, b, c = block.matrices
    set_matrix(&out.a, a, out)
    set_matrix(&out.b, b, out)
    set_matrix(&out.c, c, out)
    return 0


# The collector must not take the borrowed arrays away before the handle is destroyed.
@cython.no_gc_clear
@cython.final
cdef class CircuitOwner:
    """Freed with its last reference, so a call that is using it keeps it."""

    cdef abi.g16_error (*create)(const g16_constraints *, void **) noexcept nogil
    cdef void (*destroy)(void *) noexcept nogil
    cdef abi.g16_error (*run_setup)(void *, const g16_setup_options *) noexcept nogil
    cdef abi.g16_error (*prepare)(const char *, void *, const g16_prepare_options *) noexcept nogil
    cdef void *handle
    cdef g16_row_block *blocks
    cdef object borrowed

    def __cinit__(self, library, variables, tuple blocks not None):
        cdef g16_constraints constraints
        cdef size_t i
        bind(&self.create, library.shared_object, "g16_create_circuit")
        bind(&self.destroy, library.shared_object, "g16_destroy_circuit")
        bind(&self.run_setup, library.shared_object, "g16_setup")
        bind(&self.prepare, library.shared_object, "g16_prepare_key")
        self.borrowed = variables, blocks
        self.blocks = <g16_row_block *>allocate(len(blocks), sizeof(g16_row_block))
        constraints.blocks = self.blocks
        constraints.block_count = len(blocks)
        for i in range(constraints.block_count):
            set_block(&self.blocks[i], blocks[i])
        constraints.input_count = variables.input_count
        constraints.aux_count = variables.aux_count
        set_density(&constraints.a_aux, variables.a_aux)
        set_density(&constraints.b_input, variables.b_input)
        set_density(&constraints.b_aux, variables.b_aux)
        with nogil:
            error = self.create(&constraints, &self.handle)
        check(error)

    def __dealloc__(self):
        if self.handle:
            with nogil:
                self.destroy(self.handle)
        free(self.blocks)

    @property
    def address(self):
        return <uintptr_t>self.handle

    def setup(self, str backend, int gpu, write):
        cdef g16_setup_options options
        cdef Callback sink = Callback(write)
        memset(&options, 0, sizeof(options))
        options.backend = backend_code(backend)
        options.gpu = gpu
        options.write = deliver
        options.context = <void *>sink
        with nogil:
            error = self.run_setup(self.handle, &options)
        sink.check(error)

    def prepare_key(
        self, bytes path not None, str backend, int gpu, uint64_t memory_limit, write, progress
    ):
        cdef const char *name = path
        cdef g16_prepare_options options
        cdef Listener listener = Listener(write)
        listener.progress = progress
        memset(&options, 0, sizeof(options))
        options.backend = backend_code(backend)
        options.gpu = gpu
        options.memory_limit = memory_limit
        options.write = deliver
        options.progress = report
        options.context = <void *>listener
        with nogil:
            error = self.prepare(name, self.handle, &options)
        listener.check(error)
