# cython: boundscheck=False, wraparound=False, cdivision=True
"""Bulk arithmetic on Montgomery scalars. It shares no code with the prover, which it checks.

Vectors are (n, 4) arrays of limbs; single scalars are 32 bytes. Every loop releases the GIL.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from pysupraseal._native.limbs cimport (
    MODULUS, Fr, add, add_limbs, is_zero, mix, reduce_once, rows, subtract_limbs, times,
)


cdef Fr load(bytes raw) except *:
    cdef Fr value
    if len(raw) != sizeof(Fr):
        raise ValueError("a scalar has 32 bytes")
    memcpy(&value, <const char *>raw, sizeof(Fr))
    return value


cdef bytes dump(Fr value):
    return (<const char *>&value)[:sizeof(Fr)]


cdef Fr ZERO = load(bytes(32))
cdef Fr ONE = load(
    (0x1824B159ACC5056F998C4FEFECBC4FF55884B7FA0003480200000001FFFFFFFE).to_bytes(32, "little")
)


cdef inline Fr subtract(Fr a, Fr b) noexcept nogil:
    cdef Fr out
    return add_limbs(out.limbs, MODULUS) if subtract_limbs(&out, a.limbs, b.limbs) else out


def fill(
    uint64_t[:, ::1] out, size_t first, uint64_t seed, double wide, const uint64_t[:, ::1] small
):
    """Writes a seeded stream from its value number `first` on.

    A `wide` share of the values is full-width; the rest is drawn evenly from `small`.
    """
    cdef Fr *target = rows(out)
    cdef const Fr *choices = rows(small)
    cdef size_t i, count = out.shape[0], kinds = small.shape[0]
    cdef uint64_t draw
    cdef Fr value
    cdef int j
    if not kinds:
        raise ValueError("there are no small values to draw from")
    with nogil:
        for i in range(count):
            draw = mix(mix(seed) + (first + i) * 0x9E3779B97F4A7C15ULL)
            if <double>(draw >> 11) / <double>(1ULL << 53) < wide:
                for j in range(4):
                    value.limbs[j] = mix(draw + j + 1)
                value.limbs[3] >>= 1
                target[i] = reduce_once(value)
            else:
                target[i] = choices[mix(draw) % kinds]


def multiply(uint64_t[:, ::1] out, const uint64_t[:, ::1] a, const uint64_t[:, ::1] b):
    """out[i] = a[i] * b[i]."""
    cdef Fr *target = rows(out)
    cdef const Fr *left = rows(a)
    cdef const Fr *right = rows(b)
    cdef size_t i, count = out.shape[0]
    if not out.shape[0] == a.shape[0] == b.shape[0]:
        raise ValueError("the vectors differ in length")
    with nogil:
        for i in range(count):
            target[i] = times(left[i], right[i])


def scale(uint64_t[:, ::1] values, bytes factor not None):
    """values[i] *= factor."""
    cdef Fr *target = rows(values)
    cdef Fr by = load(factor)
    cdef size_t i, count = values.shape[0]
    with nogil:
        for i in range(count):
            target[i] = times(target[i], by)


def evaluate(const uint64_t[:, ::1] values, const uint64_t[::1] mask, bytes x not None):
    """Takes the values whose bit is set in `mask`, or all, as a polynomial's coefficients.

    Returns its value at x, and how many coefficients it has.
    """
    cdef const Fr *source = rows(values)
    cdef Fr point = load(x), total = ZERO
    cdef size_t i = values.shape[0], taken = 0
    cdef bint take_all = mask is None
    if not take_all and mask.shape[0] * 64 < values.shape[0]:
        raise ValueError("the mask is too short")
    with nogil:
        while i:
            i -= 1
            if take_all or mask[i // 64] >> i % 64 & 1:
                total = add(times(total, point), source[i])
                taken += 1
    return dump(total), taken


def sum_fractions(const uint64_t[:, ::1] values, bytes first not None, bytes ratio not None):
    """The sum of values[i] / (first * ratio^i - 1), as a numerator and a denominator."""
    cdef const Fr *source = rows(values)
    cdef Fr point = load(first), step = load(ratio), top = ZERO, bottom = ONE, value, divisor
    cdef size_t i, count = values.shape[0]
    with nogil:
        for i in range(count):
            value = source[i]
            if not is_zero(&value):
                divisor = subtract(point, ONE)
                top = add(times(top, divisor), times(value, bottom))
                bottom = times(bottom, divisor)
            point = times(point, step)
    return dump(top), dump(bottom)
