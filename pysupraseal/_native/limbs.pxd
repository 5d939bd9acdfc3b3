# One scalar as four limbs, for the modules that loop over many.

from libc.stdint cimport uint64_t


cdef extern from *:
    ctypedef unsigned long long uint128_t "__uint128_t"


cdef struct Fr:
    uint64_t[4] limbs


cdef extern from *:
    """
    static const uint64_t MODULUS[4] = {
        0xffffffff00000001, 0x53bda402fffe5bfe, 0x3339d80809a1d805, 0x73eda753299d7d48};
    #define MINUS_INVERSE 0xfffffffeffffffffULL
    """
    const uint64_t[4] MODULUS
    const uint64_t MINUS_INVERSE  # of the modulus, modulo 2^64


cdef inline Fr *rows(const uint64_t[:, ::1] vector) except? NULL:
    if vector.shape[1] != 4:
        raise ValueError("a scalar has four limbs")
    return <Fr *>&vector[0, 0] if vector.shape[0] else NULL


cdef inline bint subtract_limbs(Fr *out, const uint64_t *a, const uint64_t *b) noexcept nogil:
    """Returns the borrow."""
    cdef uint128_t difference = 0
    cdef int i
    for i in range(4):
        difference = <uint128_t>a[i] - b[i] - (<uint64_t>(difference >> 64) & 1)
        out.limbs[i] = <uint64_t>difference
    return <uint64_t>(difference >> 64) & 1


cdef inline Fr add_limbs(const uint64_t *a, const uint64_t *b) noexcept nogil:
    cdef Fr out
    cdef uint128_t total = 0
    cdef int i
    for i in range(4):
        total = (total >> 64) + a[i] + b[i]
        out.limbs[i] = <uint64_t>total
    return out


cdef inline Fr reduce_once(Fr a) noexcept nogil:
    cdef Fr less
    return a if subtract_limbs(&less, a.limbs, MODULUS) else less


cdef inline Fr add(Fr a, Fr b) noexcept nogil:
    return reduce_once(add_limbs(a.limbs, b.limbs))


cdef inline Fr times(Fr a, Fr b) noexcept nogil:
    """Montgomery product. The modulus has a spare bit, so the two carries add without overflow."""
    cdef Fr t
    cdef uint128_t product, reduced
    cdef uint64_t quotient
    cdef int i, j
    t.limbs[:] = [0, 0, 0, 0]
    for i in range(4):
        product = <uint128_t>a.limbs[0] * b.limbs[i] + t.limbs[0]
        quotient = <uint64_t>product * MINUS_INVERSE
        reduced = <uint128_t>quotient * MODULUS[0] + <uint64_t>product
        for j in range(1, 4):
            product = <uint128_t>a.limbs[j] * b.limbs[i] + t.limbs[j] + <uint64_t>(product >> 64)
            reduced = (
                <uint128_t>quotient * MODULUS[j] + <uint64_t>product + <uint64_t>(reduced >> 64)
            )
            t.limbs[j - 1] = <uint64_t>reduced
        t.limbs[3] = <uint64_t>(product >> 64) + <uint64_t>(reduced >> 64)
    return reduce_once(t)


cdef inline bint is_zero(const Fr *a) noexcept nogil:
    return not (a.limbs[0] | a.limbs[1] | a.limbs[2] | a.limbs[3])


cdef inline bint is_equal(const Fr *a, const Fr *b) noexcept nogil:
    return not (
        a.limbs[0] ^ b.limbs[0] | a.limbs[1] ^ b.limbs[1]
        | a.limbs[2] ^ b.limbs[2] | a.limbs[3] ^ b.limbs[3]
    )


cdef inline bint is_reduced(const Fr *a) noexcept nogil:
    cdef Fr unused
    return a.limbs[3] < MODULUS[3] or subtract_limbs(&unused, a.limbs, MODULUS)


cdef inline uint64_t mix(uint64_t x) noexcept nogil:
    """The output function of SplitMix64."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9ULL
    x = (x ^ x >> 27) * 0x94D049BB133111EBULL
    return x ^ x >> 31
