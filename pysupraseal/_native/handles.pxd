# What other modules that call the library take from handles.pyx.

from libc.stdint cimport uint64_t

from pysupraseal._native cimport abi


cdef class Callback:
    cdef object function, raised

    cdef int check(self, abi.g16_error error) except -1


cdef abi.c_bool deliver(void *context, const void *data, size_t count) noexcept with gil
cdef int check(abi.g16_error error) except -1
cdef int bind(void *slot, object shared_object, str name) except -1
cdef void *allocate(size_t count, size_t size) except NULL
cdef const abi.g16_scalar *scalars(const uint64_t[:, ::1] vector, Py_ssize_t count) except? NULL
cdef int set_density(abi.g16_density *out, object density) except -1
