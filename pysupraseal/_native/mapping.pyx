# cython: auto_pickle=False
"""A mapped file that turns to zeros if it is cut short or its disk fails.

Reading such a file raises SIGBUS, on whichever thread. The handler here takes only faults within
these mappings, and passes on every other to the handler that was there before.
"""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.errno cimport errno
from libc.signal cimport SIG_DFL, SIG_IGN, SIGBUS, raise_
from libc.stdlib cimport malloc
from posix.mman cimport (
    MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_PRIVATE, MAP_SHARED, PROT_READ, mmap, munmap,
)
from posix.signal cimport SA_ONSTACK, SA_SIGINFO, sigaction, sigaction_t, sigemptyset, siginfo_t

import os


cdef extern from *:
    """
    #define PUBLISH(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
    #define LATEST(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
    """
    void publish_region "PUBLISH"(Region *place, Region *value) nogil
    void publish_flag "PUBLISH"(bint place, bint value) nogil
    Region *latest_region "LATEST"(Region *place) nogil
    bint latest_flag "LATEST"(bint place) nogil


# Never freed or moved, so that the handler needs no lock.
cdef struct Region:
    char *start
    size_t size
    bint is_mapped, is_lost
    Region *earlier


ctypedef void (*Handler)(int) noexcept nogil
ctypedef void (*DetailedHandler)(int, siginfo_t *, void *) noexcept nogil

cdef Region *newest = NULL
cdef sigaction_t former_action


cdef bint turn_to_zeros(char *address) noexcept nogil:
    cdef Region *region = latest_region(newest)
    cdef int flags = MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS
    while region:
        if latest_flag(region.is_mapped) and region.start <= address < region.start + region.size:
            publish_flag(region.is_lost, True)
            return mmap(region.start, region.size, PROT_READ, flags, -1, 0) != MAP_FAILED
        region = region.earlier
    return False


cdef void on_bus_error(int number, siginfo_t *info, void *context) noexcept nogil:
    cdef bint is_fault = info.si_code > 0  # and not sent by a process
    if is_fault and turn_to_zeros(<char *>info.si_addr):
        return
    if former_action.sa_handler == SIG_DFL or former_action.sa_handler == SIG_IGN:
        if is_fault or former_action.sa_handler == SIG_DFL:
            sigaction(number, &former_action, NULL)
            raise_(number)
    elif former_action.sa_flags & SA_SIGINFO:
        (<DetailedHandler><void *>former_action.sa_sigaction)(number, info, context)
    else:
        (<Handler><void *>former_action.sa_handler)(number)


cdef void install_handler() noexcept:
    cdef sigaction_t action
    sigaction(SIGBUS, NULL, &former_action)
    action = former_action
    action.sa_sigaction = on_bus_error
    action.sa_flags = SA_SIGINFO | SA_ONSTACK
    sigemptyset(&action.sa_mask)
    sigaction(SIGBUS, &action, NULL)


@cython.final
cdef class Mapping:
    """A read-only buffer. What was read from it counts only if it is not lost afterwards."""

    cdef Region *region

    def __cinit__(self, int descriptor, size_t size):
        cdef void *start = mmap(NULL, size, PROT_READ, MAP_SHARED, descriptor, 0)
        cdef int cause = errno
        if start == MAP_FAILED:
            raise OSError(cause, os.strerror(cause))
        self.region = <Region *>malloc(sizeof(Region))
        if not self.region:
            munmap(start, size)
            raise MemoryError
        self.region[0] = Region(<char *>start, size, True, False, newest)
        if not newest:
            install_handler()
        publish_region(newest, self.region)

    def __dealloc__(self):
        if self.region:
            publish_flag(self.region.is_mapped, False)
            with nogil:
                munmap(self.region.start, self.region.size)

    def __getbuffer__(self, Py_buffer *view, int flags):
        PyBuffer_FillInfo(view, self, self.region.start, self.region.size, True, flags)

    @property
    def is_lost(self):
        return latest_flag(self.region.is_lost)
