# The neighbour sum of one column, averaged over all orders of its tied rows.
#
# `y_ranks` has y's rank at each listed row, or at every row if the column has a zero block.
from libc.math cimport rint
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy, memset

from kernels.nulls.mantel cimport MatrixSummary
from kernels.ordering.tie_blocks cimport BLOCKS, LISTED, OBSERVED, RUNS, ZERO_BLOCK, Column
from kernels.ordering.values cimport HAND
from kernels.rank_tests.neighbour_null cimport Ends, ResponseNull, neighbour_summary
from kernels.simd.vectors cimport add_three, inlined, keep_scalar, line_aligned

cdef enum:
    STRETCH = 240  # rows whose counts fit in a byte
    STRETCH_ROWS = 1 << 17  # up to here, a stretch's sums fit in 32 bits, and a block's in 53
    SOME_BLOCKS = 512
    ROOM = 1 << 10  # left above any one term of a 62-bit sum, so that `rounded` can take it

ctypedef fused sum_t:
    int64_t
    double


cdef inline uint32_t distance(int32_t a, int32_t b) noexcept nogil:
    return max(a - b, b - a)


cdef inline int64_t neighbour_sum(const int32_t* ranks, Py_ssize_t n) noexcept nogil:
    cdef int64_t total = 0
    cdef uint32_t short_total = 0
    cdef Py_ssize_t i
    if n < 65536:  # twice as many lanes
        for i in range(1, n):
            short_total += distance(ranks[i], ranks[i - 1])
        return short_total
    for i in range(1, n):
        total += distance(ranks[i], ranks[i - 1])
    return total


cdef inline void visit(
    int32_t* balance, sum_t* within, sum_t* link, Py_ssize_t block, int64_t rank
) noexcept nogil:
    """Add a row to the sums of |r_a - r_b| within its block and between neighbouring blocks.

    Rows come by ascending y, so its rank counts for each earlier row and against each later one:
    a block's `balance` is the difference.
    """
    within[block] += rank * (balance[block] + 1)
    link[block - 1] += rank * balance[block - 1]
    link[block] += rank * balance[block + 1]
    balance[block] += 2


cdef inline void visit_around_zeros(
    const Column* column, const int32_t* y_ranks, int32_t* balance, sum_t* within, sum_t* link,
    const int64_t* rank_sums, double all_pairs
) noexcept nogil:
    """Visit the listed rows only: what the zeros add follows from running sums of the ranks."""
    cdef Py_ssize_t i, position, block, listed = column.header[LISTED]
    cdef Py_ssize_t n = column.header[OBSERVED], zero = column.header[ZERO_BLOCK]
    cdef int64_t rank, from_zeros, zeros_total = rank_sums[n], listed_below = 0
    cdef double with_listed = 0
    for i in range(listed):
        zeros_total -= y_ranks[column.positions[i]]
    for i in range(listed):
        position, block = column.positions[i], column.index[i]
        rank = y_ranks[position]
        balance[zero] = <int32_t>(2 * (position - i) - (n - listed))
        visit(balance, within, link, block, rank)
        from_zeros = zeros_total - 2 * (rank_sums[position] - listed_below)
        link[zero - 1] += from_zeros * (block == zero - 1)
        link[zero] += from_zeros * (block == zero + 1)
        with_listed += rank * (balance[zero] + 2 * i - listed + 1) + from_zeros
        listed_below += rank
    within[zero] = <sum_t>rint(all_pairs - with_listed)


cdef inline double fixed_point_unit(double bound) noexcept nogil:
    """The power of two that scales sums below `bound` to fill 62 bits."""
    cdef int64_t bits = 0
    memcpy(&bits, &bound, 8)
    bits = (2 * 1023 + 61 - (bits >> 52)) << 52
    memcpy(&bound, &bits, 8)
    return bound


cdef inline int64_t rounded(double value) noexcept nogil:
    """For a value from 0 to 2^52. Unlike a cast, this has a vector form before AVX-512."""
    cdef double shifted = value + 2.0 ** 52
    cdef int64_t bits = 0
    memcpy(&bits, &shifted, 8)
    return bits - (<int64_t>(1023 + 52) << 52)


cdef inline void visit_few_blocks(
    const Column* column, const int32_t* y_ranks, int32_t* balance, int64_t* within, int64_t* link
) noexcept nogil:
    """`visit` every row of up to four blocks, in loops that vectorise.

    One word holds a byte-sized count of each block's rows so far in the stretch.
    """
    cdef uint32_t counts[STRETCH]
    cdef uint32_t below[STRETCH]
    cdef uint32_t own[STRETCH]
    cdef uint32_t above[STRETCH]
    cdef uint32_t[4] one_row = [1, 1 << 8, 1 << 16, 1 << 24]
    cdef uint32_t seen, mask, shift, rank_sum, below_sum, own_sum, above_sum
    cdef const int32_t* index
    cdef const int32_t* ranks
    cdef int32_t block, blocks = <int32_t>column.header[BLOCKS]
    cdef Py_ssize_t i, stretch, first, length
    for stretch in range((column.header[LISTED] + STRETCH - 1) // STRETCH):
        first = stretch * STRETCH
        index, ranks = column.index + first, y_ranks + first
        length, seen = min(<Py_ssize_t>STRETCH, column.header[LISTED] - first), 0
        for i in range(length):
            counts[i] = seen
            seen += one_row[index[i]]
        for i in range(length):
            shift = 8 * index[i]
            below[i] = ranks[i] * (counts[i] << 8 >> shift & 255)
            own[i] = ranks[i] * (counts[i] >> shift & 255)
            above[i] = ranks[i] * (counts[i] >> 8 >> shift & 255)
        for block in range(blocks):
            rank_sum = below_sum = own_sum = above_sum = 0
            for i in range(length):
                mask = -(index[i] == block)
                rank_sum += ranks[i] & mask
                below_sum += below[i] & mask
                own_sum += own[i] & mask
                above_sum += above[i] & mask
            within[block] += <int64_t>rank_sum * (balance[block] + 1) + 2 * <int64_t>own_sum
            link[block - 1] += <int64_t>rank_sum * balance[block - 1] + 2 * <int64_t>below_sum
            link[block] += <int64_t>rank_sum * balance[block + 1] + 2 * <int64_t>above_sum
        for block in range(blocks):
            balance[block] += 2 * (seen >> 8 * block & 255)


cdef inline inlined visit_hand(
    const int32_t* index, const int32_t* ranks, int count, double* balances, double* sums
) noexcept nogil:
    cdef size_t hand[HAND]
    cdef size_t block
    cdef double own
    cdef int k
    for k in range(count):
        keep_scalar()
        hand[k] = <uint32_t>index[k]
    for k in range(count):
        block = hand[k]
        own = balances[block + 1]
        add_three(sums + 4 * block, balances[block], own + 1, balances[block + 2], <double>ranks[k])
        balances[block + 1] = own + 2


cdef inline void visit_some_blocks(
    const Column* column, const int32_t* y_ranks, double* within, double* link
) noexcept nogil:
    """`visit` every row, with a block's three sums in one vector. That halves the stores."""
    cdef double room[4 * SOME_BLOCKS + 8]
    cdef double* sums = <double*>line_aligned(room)
    cdef double balances[SOME_BLOCKS + 2]  # block k's is at k + 1
    cdef const int32_t* index = column.index
    cdef Py_ssize_t i, k, blocks = column.header[BLOCKS], listed = column.header[LISTED]
    memset(sums, 0, 4 * blocks * sizeof(double))
    balances[0] = balances[blocks + 1] = 0
    for k in range(blocks):
        balances[k + 1] = -column.sizes[k]
    for i in range(listed // HAND):
        visit_hand(index + i * HAND, y_ranks + i * HAND, HAND, balances, sums)
    i = listed - listed % HAND
    visit_hand(index + i, y_ranks + i, listed % HAND, balances, sums)
    for k in range(blocks - 1):
        within[k], link[k] = sums[4 * k + 1], sums[4 * k + 2] + sums[4 * k + 4]
    within[blocks - 1] = sums[4 * blocks - 3]


cdef inline double averaged_over_blocks(
    const Column* column, const int32_t* y_ranks, int32_t* balance, sum_t* within, sum_t* link,
    double* inverse, const int64_t* rank_sums, const ResponseNull* y, MatrixSummary* summary
) noexcept nogil:
    cdef Py_ssize_t i, k, blocks = column.header[BLOCKS]
    cdef const int32_t* index = column.index
    cdef const int32_t* sizes = column.sizes
    for k in range(blocks):
        inverse[k] = 1.0 / sizes[k]
    if 4 < blocks <= SOME_BLOCKS and y.n <= STRETCH_ROWS and column.header[ZERO_BLOCK] < 0:
        visit_some_blocks(column, y_ranks, <double*>within, <double*>link)
        return weigh_pairs(<double*>within, <double*>link, inverse, blocks, 0, y.n, summary)
    for k in range(blocks):
        balance[k] = -sizes[k]
    (balance - 1)[0] = balance[blocks] = 0
    memset(within, 0, 8 * blocks)
    memset(link - 1, 0, 8 * (blocks + 1))
    if column.header[ZERO_BLOCK] >= 0:
        visit_around_zeros(column, y_ranks, balance, within, link, rank_sums, y.total / 2)
    elif blocks <= 4 and y.n <= STRETCH_ROWS:
        visit_few_blocks(column, y_ranks, balance, <int64_t*>within, <int64_t*>link)
    else:
        for i in range(column.header[LISTED]):
            visit(balance, within, link, index[i], y_ranks[i])
    return weigh_pairs(within, link, inverse, blocks, 0, y.n, summary)


cdef inline double pairs_between(
    const int32_t* first, Py_ssize_t first_size, Py_ssize_t second_size
) noexcept nogil:
    """Σ|r_a - r_b| between two ascending runs of ranks that lie one after the other."""
    cdef const int32_t* second = first + first_size
    cdef Py_ssize_t a = 0, b = 0
    cdef int64_t total = 0, takes_first
    if first_size > second_size:
        first, second, first_size, second_size = second, first, second_size, first_size
    if first_size <= 8:
        for a in range(first_size):
            for b in range(second_size):
                total += distance(first[a], second[b])
        return total
    while a < first_size and b < second_size:  # by arithmetic, as a branch would be a coin toss
        takes_first = first[a] <= second[b]
        total += min(first[a], second[b]) * (
            2 * a - first_size + takes_first * (2 * (b - a) + first_size - second_size)
        )
        a, b = a + takes_first, b + 1 - takes_first
    for a in range(a, first_size):
        total += first[a] * second_size
    for b in range(b, second_size):
        total += second[b] * first_size
    return total


cdef inline double averaged_over_runs(
    const Column* column, const int32_t* ranks, double* within, double* link, double* inverse,
    MatrixSummary* summary
) noexcept nogil:
    """`ranks` follow x. A stretch of untied rows is weighed as its two ends and a link."""
    cdef Py_ssize_t i, run, first, size, n = column.header[LISTED], runs = column.header[RUNS]
    cdef Py_ssize_t blocks = 0, done = 0, last_size = 0
    for run in range(runs + 1):
        first, size = n, 0
        if run < runs:
            first, size = column.sizes[2 * run], column.sizes[2 * run + 1]
        if first > done:
            if blocks:
                link[blocks - 1] = pairs_between(ranks + done - last_size, last_size, 1)
            within[blocks], inverse[blocks], last_size = 0, 1, 1
            blocks += 1
        if first > done + 1:
            link[blocks - 1] = neighbour_sum(ranks + done, first - done)
            within[blocks], inverse[blocks] = 0, 1
            blocks += 1
        if size:
            if blocks:
                link[blocks - 1] = pairs_between(ranks + first - last_size, last_size, size)
            within[blocks], inverse[blocks] = 0, 1.0 / size
            for i in range(size):
                within[blocks] += ranks[first + i] * (2 * i + 1 - size)
            blocks, done, last_size = blocks + 1, first + size, size
    return weigh_pairs(within, link, inverse, blocks, column.header[BLOCKS] - blocks, n, summary)


cdef inline double weigh_pairs(
    const sum_t* within, sum_t* link, double* inverse, Py_ssize_t blocks, int64_t skipped,
    double n, MatrixSummary* summary
) noexcept nogil:
    """The mean of S from the blocks' pair sums and inverse sizes; also their matrix's summary.

    `skipped` more blocks of one row lie between others like them.
    """
    # Fixed-point sums vectorise, and do not depend on the order of the blocks, so -x equals x.
    cdef double total_unit = fixed_point_unit(ROOM * n * n)
    cdef double own, pair, unit = fixed_point_unit(3.0 * max(blocks + skipped, <int64_t>ROOM))
    cdef int64_t total = 0, triangles = 0
    cdef int64_t squares = skipped * <int64_t>(unit / 2), cubes = skipped * <int64_t>(unit / 4)
    cdef Py_ssize_t k
    inverse[blocks], link[blocks - 1] = 0, 0
    for k in range(blocks):
        own, pair = inverse[k], inverse[k] * inverse[k + 1]
        total += rounded(total_unit * 2 * own * within[k]) + rounded(total_unit * pair * link[k])
        squares += rounded(unit * (1 - own)) + rounded(unit * 0.5 * pair)
        cubes += rounded(unit * (1 - own) * own) + rounded(unit * 0.25 * pair * pair)
        triangles += rounded(unit * (1 - own) * (1 - 2 * own))
        triangles += rounded(unit * 0.75 * pair * (2 - (own + inverse[k + 1])))
    summary[0] = neighbour_summary(
        n, squares / unit, cubes / unit, triangles / unit,
        Ends(inverse[0], inverse[1]), Ends(inverse[blocks - 1], inverse[blocks - 2]), blocks == 2,
    )
    return total / total_unit
