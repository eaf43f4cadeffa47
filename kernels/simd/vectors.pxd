# The vectors of vectors.h. Their width depends on the instruction set that a kernel is built for.
from libc.string cimport memset


cdef extern from "kernels/simd/vectors.h" nogil:
    enum: LANES
    ctypedef double lanes  # in C, LANES doubles, aligned as one double is
    const lanes ZEROS
    lanes lanes_at(const void* numbers)  # converts LANES numbers of any type
    lanes lanes_stage_low(lanes a, lanes b, int distance)  # see `transpose_lanes`
    lanes lanes_stage_high(lanes a, lanes b, int distance)
    lanes lanes_min(lanes a, lanes b)  # with a NaN, either
    lanes lanes_max(lanes a, lanes b)
    bint all_positive(lanes a)
    void add_three(double* sums, double a, double b, double c, double scale)  # `sums` holds four

    # Vectors of 32-bit and of 64-bit sort keys.
    enum: SIDE  # a multiple of 8 and of the keys in a narrow vector
    enum: IN_REGISTERS  # how many fit there, with room to work
    ctypedef struct narrow:
        pass
    ctypedef struct wide:
        pass
    # int(a) << bits | label in each lane, and then likewise b. A NaN gives any key.
    narrow narrow_keys(lanes a, lanes b, int bits, int label)
    narrow narrow_load(const void* keys)  # from any address
    void narrow_store(void* keys, narrow a)
    narrow narrow_min(narrow, narrow)
    narrow narrow_max(narrow, narrow)
    narrow narrow_stage_low(narrow, narrow, int distance)
    narrow narrow_stage_high(narrow, narrow, int distance)
    narrow narrow_zip_low(narrow, narrow)  # interleaves the first halves
    narrow narrow_zip_high(narrow, narrow)
    narrow narrow_reverse(narrow)
    wide wide_min(wide, wide)
    wide wide_max(wide, wide)
    wide wide_zip_low(wide, wide)
    wide wide_zip_high(wide, wide)
    wide wide_reverse(wide)

    # TOTALS 32-bit integers. Each holds a sum, or two 16-bit integers that are to be multiplied.
    enum: TOTALS
    ctypedef int totals
    const totals NO_TOTALS
    totals twos_products(totals a, totals b)  # low half times low half, plus high times high
    void add_totals(totals* sums, totals a)

    # Or four bytes each: from 0 to 127 in `u`, and signed in `s`. A `partial` sum may hold just
    # 16 bits for each two of them.
    ctypedef int partial
    const partial NO_PARTIAL
    partial fours_products(totals u, totals s)
    void add_partial(partial* sums, partial a)
    totals as_totals(partial a)

    # As the return type of a `cdef inline` function: void, and inlined whatever its size, so that
    # constant arguments unroll its loops and its vectors stay in registers.
    ctypedef void inlined "INLINED_VOID"

    void keep_scalar()  # in a loop of look-ups, which a compiler would make slower with shuffles
    void keep_in_register(lanes a)  # or GCC would load it again for each use

    enum: TO_L1
    enum: TO_L2
    void PREFETCH(size_t address, int cache)  # an integer, as it may lie outside any array

cdef enum:
    PADDING = 16  # spare doubles at the end of any array that is read by lanes


cdef inline double across(const lanes* vector) noexcept nogil:
    """The sum of the lanes."""
    cdef double parts[PADDING]
    cdef Py_ssize_t i, width = LANES
    (<lanes*>parts)[0] = vector[0]
    while width > 1:
        width //= 2
        for i in range(width):
            parts[i] += parts[i + width]
    return parts[0]


cdef inline void clear(lanes* vectors, int count, double finite) noexcept nogil:
    """A plain 0 would become a call of memset, which costs as much as a short column's sums."""
    cdef int i
    for i in range(count):
        vectors[i] = ZEROS + 0 * finite


cdef inline Py_ssize_t padded(double* values, Py_ssize_t count) noexcept nogil:
    """Fill the last vector with zeros, and return the number of vectors."""
    memset(values + count, 0, sizeof(lanes))
    return (count + LANES - 1) // LANES


cdef inline inlined mix_lanes(lanes* square, int distance) noexcept nogil:
    cdef lanes a, b
    cdef int i
    for i in range(LANES if distance < LANES else 0):
        if not i & distance:
            a, b = square[i], square[i + distance]
            square[i] = lanes_stage_low(a, b, distance)
            square[i + distance] = lanes_stage_high(a, b, distance)


cdef inline inlined transpose_lanes(lanes* square) noexcept nogil:
    """LANES vectors. The stages are written out, or GCC would not keep them in registers."""
    mix_lanes(square, 4)
    mix_lanes(square, 2)
    mix_lanes(square, 1)


cdef inline double lane_of(const lanes* vector, Py_ssize_t lane) noexcept nogil:
    return (<const double*>vector)[lane]


cdef inline void* line_aligned(void* address) noexcept nogil:
    return <void*>((<size_t>address + 63) & ~<size_t>63)
