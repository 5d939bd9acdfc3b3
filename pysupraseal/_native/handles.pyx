# cython: boundscheck=False, wraparound=False, auto_pickle=False
"""Owners of the library's handles. Every call that can block releases the GIL.

A handle is taken or cloned while the GIL is held, so no other thread can free it during a call.
"""

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.exc cimport PyErr_CheckSignals
from cpython.memoryview cimport PyMemoryView_FromMemory
from libc.stdint cimport uint64_t, uintptr_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcpy, memset

from pysupraseal._native cimport abi

import ctypes
import threading

from pysupraseal import errors

ABI_VERSION = abi.G16_ABI_VERSION


class PreparedKeyError(errors.ParamsError):
    """A prepared key is stale or damaged. The parameters may serve without it."""


cdef dict BACKENDS = {"cuda": abi.G16_BACKEND_CUDA, "cpu": abi.G16_BACKEND_CPU}
cdef dict ERRORS = {
    abi.G16_ERROR_ARGUMENT: errors.ArgumentError,
    abi.G16_ERROR_PARAMS: errors.ParamsError,
    abi.G16_ERROR_ASSIGNMENT: errors.AssignmentError,
    abi.G16_ERROR_NO_DEVICE: errors.NoDeviceError,
    abi.G16_ERROR_MEMORY: errors.OutOfMemoryError,
    abi.G16_ERROR_DEVICE: errors.DeviceError,
    abi.G16_ERROR_CIRCUIT: errors.CircuitError,
    abi.G16_ERROR_UNSATISFIED: errors.UnsatisfiedError,
    abi.G16_ERROR_PREPARED_KEY: PreparedKeyError,
}


cdef int check(abi.g16_error error) except -1:
    try:
        if not error.code:
            return 0
        message = error.message.decode("utf-8", "replace") if error.message else "no cause given"
    finally:
        free(error.message)
    raise ERRORS.get(error.code, errors.InternalError)(message)


cdef int bind(void *slot, object shared_object, str name) except -1:
    cdef uintptr_t address = ctypes.cast(getattr(shared_object, name), ctypes.c_void_p).value
    memcpy(slot, &address, sizeof(address))
    return 0


cdef void *allocate(size_t count, size_t size) except NULL:
    cdef void *memory = calloc(count or 1, size)
    if not memory:
        raise errors.OutOfMemoryError(f"no host memory for a batch of {count}")
    return memory


cdef const abi.g16_scalar *scalars(const uint64_t[:, ::1] vector, Py_ssize_t count) except? NULL:
    if vector.shape[0] != count or vector.shape[1] != 4:
        raise errors.AssignmentError(f"a vector no longer holds {count} scalars of four limbs")
    return <const abi.g16_scalar *>&vector[0, 0] if count else NULL


cdef const abi.g16_scalar *blinding(object vector, Py_ssize_t count) except? NULL:
    if vector is None:
        return NULL
    return scalars(vector, count)


cdef int set_density(abi.g16_density *out, object density) except -1:
    cdef const uint64_t[::1] words = density.words
    out.words = &words[0] if words.shape[0] else NULL
    out.bit_length = density.bits
    out.set_bits = density.set_bits
    if <size_t>words.shape[0] * 64 < out.bit_length:
        raise errors.AssignmentError(f"a bitmap no longer holds {out.bit_length} bits")
    return 0


cdef object describe(abi.g16_assignment *out, object assignment):
    """Fills `out`, and returns what has to outlive the pending proof."""
    densities = assignment._densities()
    set_density(&out.a_aux, densities[0])
    set_density(&out.b_input, densities[1])
    set_density(&out.b_aux, densities[2])
    out.constraint_count = len(assignment.a)
    out.a = scalars(assignment.a, out.constraint_count)
    out.b = scalars(assignment.b, out.constraint_count)
    out.c = scalars(assignment.c, out.constraint_count)
    out.input_count = len(assignment.inputs)
    out.inputs = scalars(assignment.inputs, out.input_count)
    out.aux_count = len(assignment.aux)
    out.aux = scalars(assignment.aux, out.aux_count)
    return assignment.inputs, assignment.aux, densities


cdef int describe_witness(abi.g16_witness *out, object witness) except -1:
    cdef const uint64_t[::1] ones = witness.ones, others = witness.others
    out.input_count = len(witness.inputs)
    out.inputs = scalars(witness.inputs, out.input_count)
    out.aux_count = witness.aux_count
    if <size_t>min(ones.shape[0], others.shape[0]) * 64 < out.aux_count:
        raise errors.AssignmentError(f"a bitmap no longer holds {out.aux_count} bits")
    out.ones = &ones[0] if out.aux_count else NULL
    out.others = &others[0] if out.aux_count else NULL
    out.other_count = len(witness.other_values)
    out.other_values = scalars(witness.other_values, out.other_count)
    return 0


cdef class Callback:
    """A function for the library to call. Carries its exception past the library."""

    def __cinit__(self, function):
        self.function = function

    cdef int check(self, abi.g16_error error) except -1:
        if self.raised is None:
            return check(error)
        free(error.message)
        try:
            raise self.raised
        finally:
            self.raised = None


cdef abi.c_bool deliver(void *context, const void *data, size_t count) noexcept with gil:
    cdef Callback sink = <Callback>context
    try:
        # Released, so that a traceback cannot reach the library's buffer after it is freed.
        with PyMemoryView_FromMemory(<char *>data, count, PyBUF_READ) as view:
            sink.function(view)
    except BaseException as error:
        sink.raised = error
        return False
    return True


cdef abi.c_bool is_cancelled(void *context) noexcept with gil:
    cdef Callback poll = <Callback>context
    try:
        PyErr_CheckSignals()
        if poll.function is not None:
            poll.function()
    except BaseException as error:
        poll.raised = error
        return True
    return False


@cython.final
cdef class Library:
    """The functions of a shared object that ctypes has loaded, and never unloads."""

    cdef abi.Functions call
    cdef readonly object shared_object

    def __cinit__(self, shared_object):
        self.shared_object = shared_object
        bind(&self.call.abi_version, shared_object, "g16_abi_version")
        bind(&self.call.default_backend, shared_object, "g16_default_backend")
        bind(&self.call.device_count, shared_object, "g16_device_count")
        bind(&self.call.describe_device, shared_object, "g16_describe_device")
        bind(&self.call.read_params_info, shared_object, "g16_read_params_info")
        bind(&self.call.check_params, shared_object, "g16_check_params")
        bind(&self.call.plan_job, shared_object, "g16_plan_job")
        bind(&self.call.open_srs, shared_object, "g16_open_srs")
        bind(&self.call.wait_for_load, shared_object, "g16_wait_for_load")
        bind(&self.call.clone_srs, shared_object, "clone_SRS")
        bind(&self.call.drop_srs, shared_object, "drop_SRS")
        bind(&self.call.create_mutex, shared_object, "create_gpu_mutex")
        bind(&self.call.destroy_mutex, shared_object, "destroy_gpu_mutex")
        bind(&self.call.start, shared_object, "g16_start")
        bind(&self.call.start_witnesses, shared_object, "g16_start_witnesses")
        bind(&self.call.finalize, shared_object, "g16_finalize_timed")
        bind(&self.call.destroy_pending, shared_object, "destroy_pending_proof")

    def abi_version(self):
        return self.call.abi_version()

    def default_backend(self):
        cdef int backend = 0
        check(self.call.default_backend(&backend))
        return "cpu" if backend == abi.G16_BACKEND_CPU else "cuda"

    def device_count(self, str backend):
        cdef int code = BACKENDS[backend], count = 0
        with nogil:
            error = self.call.device_count(code, &count)
        check(error)
        return count

    def describe_device(self, str backend, int index):
        cdef int code = BACKENDS[backend]
        cdef abi.g16_device_info info
        with nogil:
            error = self.call.describe_device(code, index, &info)
        check(error)
        return (
            info.name.decode("utf-8", "replace"),
            info.memory_bytes,
            info.processors,
            info.compute_capability,
            (<const char *>info.uuid)[:sizeof(info.uuid)],
        )

    def read_params_info(self, bytes path not None):
        cdef const char *name = path
        cdef abi.g16_params_info info
        with nogil:
            error = self.call.read_params_info(name, &info)
        check(error)
        return info

    def plan_job(
        self, tuple sizes not None, str backend, int gpu, uint64_t memory_limit, circuit,
        uint64_t other_count, bint prepared
    ):
        cdef uintptr_t address = 0 if circuit is None else circuit.address
        cdef abi.g16_params_info info
        cdef abi.g16_plan_options options
        cdef abi.g16_plan plan
        memset(&info, 0, sizeof(info))
        info.inputs, info.h, info.l, info.a, info.b = sizes
        memset(&options, 0, sizeof(options))
        options.backend = BACKENDS[backend]
        options.gpu = gpu
        options.memory_limit = memory_limit
        options.circuit = <void *>address
        options.other_count = other_count
        options.opened_for_circuit = circuit is not None
        options.prepared = prepared
        with nogil:
            error = self.call.plan_job(&info, &options, &plan)
        check(error)
        return plan

    def check_params(self, bytes path not None, str backend, int gpu, bint subgroups, observe):
        cdef const char *name = path
        cdef Callback sink = Callback(observe)
        cdef abi.g16_check_options options
        memset(&options, 0, sizeof(options))
        options.backend = BACKENDS[backend]
        options.gpu = gpu
        options.subgroups = subgroups
        options.observe = deliver
        options.context = <void *>sink
        with nogil:
            error = self.call.check_params(name, &options)
        sink.check(error)


@cython.final
cdef class Mutex:
    """Freed with its last reference, so a call that is using it keeps it."""

    cdef abi.Functions call
    cdef void *handle

    def __cinit__(self, Library library not None):
        self.call = library.call
        self.handle = self.call.create_mutex()
        if not self.handle:
            raise errors.OutOfMemoryError("no host memory for a mutex")

    def __dealloc__(self):
        if self.handle:
            with nogil:
                self.call.destroy_mutex(self.handle)


@cython.final
cdef class StartOptions:
    """For one call. An exception from `poll` or from a signal handler cancels it."""

    cdef abi.g16_start_options raw
    cdef Mutex mutex
    cdef Callback poll

    def __cinit__(self, Mutex mutex, int gpu, bint urgent, poll):
        self.mutex, self.poll = mutex, Callback(poll)
        self.raw.mutex = NULL if mutex is None else mutex.handle
        self.raw.gpu = gpu
        self.raw.urgent = urgent
        # Only the main thread sees signals, and a daemon thread must not ask for the GIL at exit.
        if poll is not None or threading.current_thread() is threading.main_thread():
            self.raw.cancelled = is_cancelled
            self.raw.context = <void *>self.poll


@cython.final
cdef class Srs:
    """One reference to a loaded parameter file."""

    cdef abi.Functions call
    cdef abi.g16_srs srs

    def __cinit__(
        self, Library library not None, bytes path not None, str backend, int gpu,
        uint64_t memory_limit, double idle_seconds, uint64_t host_limit, circuit, bytes prepared
    ):
        cdef uintptr_t address = 0 if circuit is None else circuit.address
        cdef const char *name = path
        cdef abi.g16_srs_options options
        memset(&options, 0, sizeof(options))
        options.backend = BACKENDS[backend]
        options.gpu = gpu
        options.memory_limit = memory_limit
        options.idle_seconds = idle_seconds
        options.host_limit = host_limit
        options.circuit = <void *>address
        if prepared is not None:
            options.prepared_path = prepared
        self.call = library.call
        with nogil:
            error = self.call.open_srs(&self.srs, name, &options)
        check(error)

    def __dealloc__(self):
        self.release()

    cdef void release(self) noexcept:
        cdef abi.g16_srs srs = self.srs
        self.srs.handle = NULL
        if srs.handle:
            with nogil:
                self.call.drop_srs(&srs)

    cdef abi.g16_srs clone(self) except *:
        if not self.srs.handle:
            raise errors.ClosedError("the prover is closed")
        return self.call.clone_srs(&self.srs)

    def close(self):
        self.release()

    def wait_for_load(self, double seconds):
        cdef abi.g16_load_progress progress
        cdef abi.g16_srs srs = self.clone()
        with nogil:
            error = self.call.wait_for_load(&srs, seconds, &progress)
            self.call.drop_srs(&srs)
        check(error)
        return progress.loaded_bytes, progress.total_bytes, progress.done

    def start(self, tuple assignments not None, r, s, StartOptions options not None):
        cdef size_t i, count = len(assignments)
        cdef const abi.g16_scalar *r_values = blinding(r, count)
        cdef const abi.g16_scalar *s_values = blinding(s, count)
        cdef abi.g16_srs srs
        cdef Pending pending = Pending()
        pending.call = self.call
        pending.count = count
        batch = <abi.g16_assignment *>allocate(count, sizeof(abi.g16_assignment))
        try:
            pending.borrowed = [describe(&batch[i], assignments[i]) for i in range(count)]
            srs = self.clone()
            with nogil:
                error = self.call.start(
                    batch, count, r_values, s_values, &srs, &options.raw, &pending.handle
                )
                self.call.drop_srs(&srs)
            options.poll.check(error)
        finally:
            free(batch)
        return pending

    def start_witnesses(
        self, circuit, tuple witnesses not None, r, s, StartOptions options not None
    ):
        cdef size_t i, count = len(witnesses)
        cdef const abi.g16_scalar *r_values = blinding(r, count)
        cdef const abi.g16_scalar *s_values = blinding(s, count)
        cdef uintptr_t address = circuit.address
        cdef abi.g16_srs srs
        cdef Pending pending = Pending()
        pending.call = self.call
        pending.count = count
        batch = <abi.g16_witness *>allocate(count, sizeof(abi.g16_witness))
        try:
            for i in range(count):
                describe_witness(&batch[i], witnesses[i])
            srs = self.clone()
            with nogil:
                error = self.call.start_witnesses(
                    <void *>address, batch, count, r_values, s_values, &srs, &options.raw,
                    &pending.handle
                )
                self.call.drop_srs(&srs)
            options.poll.check(error)
        finally:
            free(batch)
        return pending


cdef dict named(abi.g16_timings timings):
    cdef dict fields = timings
    fields["additions"] = "xyzz" if timings.additions == abi.G16_ADDITIONS_XYZZ else "affine"
    return fields


# The collector must not take the borrowed buffers away before the handle is destroyed.
@cython.no_gc_clear
@cython.final
cdef class Pending:
    """A started batch, with the buffers that the library may read until it is consumed."""

    cdef abi.Functions call
    cdef void *handle
    cdef size_t count
    cdef list borrowed

    def __dealloc__(self):
        self.release()

    cdef void *take(self) noexcept:
        cdef void *handle = self.handle
        self.handle = NULL
        return handle

    cdef void release(self) noexcept:
        cdef void *handle = self.take()
        if handle:
            with nogil:
                self.call.destroy_pending(handle)
            self.borrowed = None

    def close(self):
        self.release()

    def finish(self):
        cdef abi.g16_proof *proofs = NULL
        cdef abi.g16_timings *timings = NULL
        cdef void *handle
        cdef size_t i
        try:
            proofs = <abi.g16_proof *>allocate(self.count, sizeof(abi.g16_proof))
            timings = <abi.g16_timings *>allocate(self.count, sizeof(abi.g16_timings))
            handle = self.take()
            if not handle:
                raise errors.ClosedError("the pending proof is already finished or closed")
            with nogil:
                error = self.call.finalize(handle, proofs, timings)
            self.borrowed = None
            check(error)
            return [
                ((<const char *>&proofs[i])[:sizeof(abi.g16_proof)], named(timings[i]))
                for i in range(self.count)
            ]
        finally:
            free(proofs)
            free(timings)
