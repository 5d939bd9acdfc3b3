# cython: boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
"""The loops over every term of a circuit and every value of a witness. Each releases the GIL."""

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from pysupraseal._native.limbs cimport Fr, add, is_equal, is_reduced, is_zero, mix, rows, times

import numpy as np

from pysupraseal.errors import CircuitError


cdef extern from *:
    int count_ones "__builtin_popcountll"(unsigned long long) nogil


cdef enum:
    R1CS_TERM_BYTES = 36  # a column and a coefficient


@cython.final
cdef class Coefficients:
    """Numbers the distinct values among at most `capacity`, in the order they first come."""

    cdef uint64_t[:, ::1] storage
    cdef Fr *values
    cdef size_t count, room
    cdef uint32_t[::1] slots  # open addressing; a value's number plus one, or zero

    def __cinit__(self, size_t capacity):
        # Pages that no value reaches are never touched, so they cost nothing.
        self.storage = np.empty((capacity + 1, 4), np.uint64)
        self.slots = np.zeros(1 << (2 * <object>capacity).bit_length(), np.uint32)
        self.values = rows(self.storage)
        self.room = capacity

    cdef inline uint32_t number(self, const Fr *value) noexcept nogil:
        cdef size_t mask = self.slots.shape[0] - 1
        cdef size_t slot = mask & mix(
            value.limbs[0] + mix(value.limbs[1] + mix(value.limbs[2] + mix(value.limbs[3])))
        )
        while self.slots[slot]:
            if is_equal(&self.values[self.slots[slot] - 1], value):
                return self.slots[slot] - 1
            slot = (slot + 1) & mask
        self.values[self.count] = value[0]
        self.count += 1
        self.slots[slot] = self.count
        return self.count - 1

    def table(self):
        return np.array(self.storage[:self.count])


cdef int compare(const void *left, const void *right) noexcept nogil:
    cdef uint64_t a = (<const uint64_t *>left)[0], b = (<const uint64_t *>right)[0]
    return (a > b) - (a < b)


cdef inline void sort(uint64_t *keys, size_t count) noexcept nogil:
    cdef size_t i
    for i in range(1, count):
        if keys[i] < keys[i - 1]:
            qsort(keys, count, sizeof(uint64_t), compare)
            return


def first_unreduced(const uint64_t[:, ::1] values):
    """The index of the first value that is not below the modulus, or None."""
    cdef const Fr *source = rows(values)
    cdef size_t i = 0, count = values.shape[0]
    with nogil:
        while i < count and is_reduced(&source[i]):
            i += 1
    return i if i < count else None


def merge_terms(
    const uint32_t[::1] row_ends, const uint32_t[::1] columns, const uint64_t[:, ::1] values,
    Coefficients coefficients not None
):
    """Sorts each row by column, adds up the terms of one column, and drops those that are zero.

    Returns the new row ends, columns and coefficient numbers.
    """
    cdef const Fr *source = rows(values)
    cdef size_t row, i, begin = 0, length, kept = 0, count = columns.shape[0]
    cdef uint32_t column
    cdef Fr total
    lengths = np.diff(np.asarray(row_ends).astype(np.int64), prepend=0)
    if lengths.min(initial=0) < 0 or not lengths.sum() == count == values.shape[0]:
        raise ValueError("the row ends do not fit the terms")
    if count > coefficients.room:
        raise ValueError("there is no room for so many coefficients")
    coefficients.room -= count

    merged = [np.empty(size, np.uint32) for size in (len(lengths), count, count)]
    cdef uint32_t[::1] new_ends = merged[0], new_columns = merged[1], numbers = merged[2]
    cdef uint64_t[::1] keys = np.empty(lengths.max(initial=1), np.uint64)  # column, then place
    with nogil:
        for row in range(<size_t>row_ends.shape[0]):
            # The bounds hold even if another thread changes the caller's array.
            length = min(row_ends[row] - begin, count - begin, <size_t>keys.shape[0])
            for i in range(length):
                keys[i] = <uint64_t>columns[begin + i] << 32 | (begin + i)
            sort(&keys[0], length)
            i = 0
            while i < length:
                column, total = keys[i] >> 32, source[<uint32_t>keys[i]]
                i += 1
                while i < length and keys[i] >> 32 == column:
                    total = add(total, source[<uint32_t>keys[i]])
                    i += 1
                if not is_zero(&total):
                    new_columns[kept] = column
                    numbers[kept] = coefficients.number(&total)
                    kept += 1
            new_ends[row] = kept
            begin += length
    return merged[0], merged[1][:kept], merged[2][:kept]


def mark(uint8_t[::1] flags, const uint32_t[::1] columns, uint8_t flag):
    """flags[columns] |= flag."""
    cdef size_t i = 0, count = columns.shape[0], limit = flags.shape[0]
    with nogil:
        while i < count and columns[i] < limit:
            flags[columns[i]] |= flag
            i += 1
    if i < count:
        raise IndexError(f"column {columns[i]} is not below {limit}")


def parse_r1cs(const uint8_t[::1] data, size_t most_rows):
    """Reads the whole constraints at the start of `data`, as an .r1cs file holds them.

    Returns the bytes that they take, and row ends, columns and values for each of A, B and C.
    """
    cdef size_t size = data.shape[0], capacity = size // R1CS_TERM_BYTES + 1
    cdef size_t at = 0, used = 0, row = 0, side = 0, term
    cdef size_t[3] counts = [0, 0, 0]
    cdef uint32_t length = 0
    most_rows = min(most_rows, size // (3 * sizeof(length)) + 1)
    # Any side may get all the terms. Only the pages that are written cost memory.
    arrays = (
        np.empty((3, most_rows), np.uint32),
        np.empty((3, capacity), np.uint32),
        np.empty((3, capacity, 4), np.uint64),
    )
    cdef uint32_t[:, ::1] ends = arrays[0], columns = arrays[1]
    cdef uint64_t[:, :, ::1] values = arrays[2]
    with nogil:
        while row < most_rows and size - at >= sizeof(length):
            memcpy(&length, &data[at], sizeof(length))
            at += sizeof(length)
            if (size - at) // R1CS_TERM_BYTES < length:
                break
            for term in range(counts[side], counts[side] + length):
                memcpy(&columns[side, term], &data[at], sizeof(uint32_t))
                memcpy(&values[side, term, 0], &data[at + sizeof(uint32_t)], sizeof(Fr))
                at += R1CS_TERM_BYTES
            counts[side] += length
            ends[side, row] = counts[side]
            side += 1
            if side == 3:
                side, row, used = 0, row + 1, at
    totals = [ends[side, row - 1] if row else 0 for side in range(3)]
    return used, [
        (all_ends[:row], all_columns[:total], all_values[:total])
        for all_ends, all_columns, all_values, total in zip(*arrays, totals)
    ]


def classify(const uint64_t[:, ::1] values, bytes one not None):
    """For each value, whether it equals `one`, and whether it is neither that nor zero."""
    cdef const Fr *source = rows(values)
    cdef size_t i, count = values.shape[0]
    cdef Fr unit
    if len(one) != sizeof(Fr):
        raise ValueError("a scalar has 32 bytes")
    memcpy(&unit, <const char *>one, sizeof(Fr))
    result = np.empty((2, count), np.uint8)
    cdef uint8_t[:, ::1] flags = result
    with nogil:
        for i in range(count):
            flags[0, i] = is_equal(&source[i], &unit)
            flags[1, i] = (flags[0, i] | is_zero(&source[i])) ^ 1
    return tuple(result.view(np.bool_))


@cython.final
cdef class Side:
    """One matrix of a block."""

    cdef const uint32_t[::1] row_ends, columns
    cdef const uint8_t[::1] ids
    cdef const uint64_t[:, ::1] coefficients
    cdef bint has_wide_ids

    def __cinit__(self, block, size_t index):
        self.row_ends, self.columns, ids = block.matrices[index]
        self.ids, self.has_wide_ids = ids.view("u1"), ids.itemsize == sizeof(uint32_t)
        self.coefficients = block.coefficients
        if len(ids) != self.columns.shape[0] or block.row_count != self.row_ends.shape[0]:
            raise CircuitError("the arrays of a block differ in length")

    cdef inline const Fr *coefficient(self, size_t term) noexcept nogil:
        cdef const void *ids = &self.ids[0]
        cdef Py_ssize_t number = (
            (<const uint32_t *>ids)[term] if self.has_wide_ids else (<const uint16_t *>ids)[term]
        )
        if number >= self.coefficients.shape[0]:
            return NULL
        return <const Fr *>&self.coefficients[number, 0]


@cython.final
cdef class Evaluator:
    """The constraints' values at a packed witness whose lengths agree. Threads may share it."""

    cdef const uint64_t[:, ::1] inputs, other_values
    cdef const uint64_t[::1] ones, others, others_before
    cdef size_t aux_count

    def __cinit__(self, witness, others_before):
        self.inputs, self.aux_count, self.ones, self.others, self.other_values = witness
        self.others_before = others_before

    def first_failure(self, block):
        """The block's first row where a * b is not c, or None."""
        cdef Side a = Side(block, 0), b = Side(block, 1), c = Side(block, 2)
        cdef size_t row = 0, count = block.row_count
        cdef Fr left, right, wanted
        with nogil:
            while row < count:
                self.sum_row(a, row, &left)
                self.sum_row(b, row, &right)
                self.sum_row(c, row, &wanted)
                left = times(left, right)
                if not is_equal(&left, &wanted):
                    break
                row += 1
        return row if row < count else None

    def sides(self, block, size_t row):
        """a, b and c, as three scalars."""
        if row >= block.row_count:
            raise IndexError(f"the block has no row {row}")
        result = np.empty((3, 4), np.uint64)
        cdef Fr *out = rows(result)
        for index in range(3):
            self.sum_row(Side(block, index), row, &out[<size_t>index])
        return result

    cdef int sum_row(self, Side side, size_t row, Fr *total) except -1 nogil:
        cdef size_t term, end = side.row_ends[row]
        cdef const Fr *coefficient
        memset(total, 0, sizeof(Fr))
        for term in range(side.row_ends[row - 1] if row else 0, end):
            coefficient = side.coefficient(term) if term < <size_t>side.columns.shape[0] else NULL
            if not coefficient or not self.add_term(total, coefficient, side.columns[term]):
                with gil:
                    raise CircuitError("a constraint has a term that is out of range")
        return 0

    cdef inline bint add_term(self, Fr *total, const Fr *coefficient, size_t column) noexcept nogil:
        cdef size_t aux = column - self.inputs.shape[0], word = aux // 64
        cdef uint64_t bit = 1ULL << aux % 64
        cdef Py_ssize_t rank
        cdef const uint64_t *value
        if column < <size_t>self.inputs.shape[0]:
            value = &self.inputs[column, 0]
        elif aux >= self.aux_count:
            return False
        elif self.others[word] & bit:
            rank = self.others_before[word] + count_ones(self.others[word] & (bit - 1))
            if rank >= self.other_values.shape[0]:
                return False
            value = &self.other_values[rank, 0]
        else:
            if self.ones[word] & bit:
                total[0] = add(total[0], coefficient[0])
            return True
        total[0] = add(total[0], times(coefficient[0], (<const Fr *>value)[0]))
        return True
