# A feature or the response, read into the form that the rank tests use.
from libc.math cimport INFINITY, lgamma, log
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memset

from kernels.nulls.linear_tail cimport (
    Scores, condense_scores, describe_scores, log_linear_tail, needs_values, set_shape
)
from kernels.ordering.tie_blocks cimport (
    BLOCKS, LISTED, OBSERVED, RUNS, ZERO_BLOCK, Column, is_tie_free
)
from kernels.rank_tests.scores cimport X_DEGREE, Y_DEGREE, Side, set_midranks, set_scores


cdef struct Margin:
    Side side
    Scores shape  # of the levels, by their moments alone
    Scores condensed  # and in more detail, once some column has needed it
    Py_ssize_t tie_free  # the number of rows, if `side` describes so many distinct values
    double log_chance  # of y: of any one order of its values; 0 until it is needed
    double log_n
    Py_ssize_t listed
    const int32_t* labels  # each listed row's group, in the order of y, where classes need it
    double* values  # each listed row's level, in the order of y
    double* exposures  # of a censored y: the variance that each row's follow-up gives its level
    double total_exposure
    Py_ssize_t unlisted  # of x: the group of the rows that are not listed, or -1
    bint flipped  # of x: whether the levels descend in x
    int32_t* own_labels
    double* spare


cdef inline Margin new_margin(double[:, ::1] reals, int32_t[::1] integers):
    cdef Margin margin
    memset(&margin, 0, sizeof(Margin))
    margin.side.sizes, margin.side.levels = &reals[0, 0], &reals[1, 0]
    margin.values, margin.spare = &reals[2, 0], &reals[3, 0]
    margin.own_labels = &integers[0]
    return margin


cdef inline void describe(Margin* margin, int degree, bint nominal, double gap) noexcept nogil:
    """`gap` bounds the distance between neighbouring levels."""
    cdef Side* side = &margin.side
    margin.tie_free, margin.log_chance, margin.log_n = 0, 0, log(side.n)
    side.nominal = nominal and side.groups > 2  # two classes need one score, whatever their order
    side.summarised = False
    if side.nominal:
        return
    set_scores(side, degree)
    cdef double unit = side.scores.weights[0][0], square = unit * unit  # the levels have mean 0
    set_shape(
        &margin.shape, side.n, side.scores.means[2] * square * unit,
        side.scores.means[3] * square * square,
    )
    margin.shape.step, margin.condensed.atoms = min(margin.shape.step, gap * unit), 0


cdef inline double log_correlation_tail(double r, Margin* x, Margin* y) noexcept nogil:
    if not needs_values(r, &x.shape, &y.shape):
        return log_linear_tail(r, &x.shape, &y.shape)
    return log_linear_tail(r, condensed(x), condensed(y))


cdef inline double log_one_class_tail(double r, Margin* x, double size) noexcept nogil:
    """For x's correlation with the indicator of a class of that many rows."""
    cdef double levels[2]
    cdef double sizes[2]
    cdef Scores member
    levels[0], levels[1], sizes[0], sizes[1] = 0, 1, x.side.n - size, size
    describe_scores(&member, levels, sizes, 2)
    if not needs_values(r, &x.shape, &member):
        return log_linear_tail(r, &x.shape, &member)
    return log_linear_tail(r, condensed(x), &member)


cdef inline double log_chance(Margin* y) noexcept nogil:
    cdef Py_ssize_t k
    if not y.log_chance:
        y.log_chance = -lgamma(y.side.n + 1)
        for k in range(y.side.groups):
            if y.side.sizes[k] > 1:
                y.log_chance += lgamma(y.side.sizes[k] + 1)
    return y.log_chance


cdef inline const Scores* condensed(Margin* margin) noexcept nogil:
    cdef const Side* side = &margin.side
    if not margin.condensed.atoms:
        describe_scores(&margin.condensed, side.levels, side.sizes, side.groups)
        condense_scores(&margin.condensed)
    return &margin.condensed


cdef inline void set_single_rows(Margin* margin, Py_ssize_t n) noexcept nogil:
    cdef double* sizes = margin.side.sizes
    cdef double* levels = margin.side.levels
    cdef int32_t k
    margin.side.n = margin.side.groups = margin.listed = n
    for k in range(<int32_t>n):
        sizes[k], levels[k] = 1, 2.0 * k + (1 - n)


cdef inline void set_tie_free(Margin* margin, Py_ssize_t n, int degree) noexcept nogil:
    if margin.tie_free != n:
        set_single_rows(margin, n)
        describe(margin, degree, False, 2)
        margin.tie_free = n


cdef inline void set_response(
    Margin* y, const int32_t* groups, const int32_t* positions, Py_ssize_t n, const uint8_t* events,
    bint classes
) noexcept nogil:
    """The response on the rows at `positions`, or on all rows."""
    cdef Side* side = &y.side
    cdef Py_ssize_t i, k = -1
    cdef int32_t group, last = -1
    y.labels = y.own_labels
    for i in range(n):
        group = groups[positions[i] if positions else i]
        k += group != last
        y.own_labels[i], side.sizes[k], last = <int32_t>k, i + 1, group
    side.n, side.groups, y.listed = n, k + 1, n
    for k in range(side.groups - 1, 0, -1):
        side.sizes[k] -= side.sizes[k - 1]
    if events == NULL:
        set_midranks(side)
    else:
        set_survival_ranks(y, groups, positions, events)
    for i in range(n):
        y.values[i] = side.levels[y.labels[i]]
    describe(y, Y_DEGREE if events == NULL else 1, classes, INFINITY)


cdef inline void set_survival_ranks(
    Margin* y, const int32_t* groups, const int32_t* positions, const uint8_t* events
) noexcept nogil:
    """Peto and Prentice's scores: martingale residuals weighted by the Kaplan-Meier curve.

    A long life is high, and without censoring they are the centred midranks.
    """
    cdef Side* side = &y.side
    cdef double surviving = 1, predicted = 0, exposure, lost
    cdef Py_ssize_t i, k, first = 0, stop
    cdef bint event
    y.exposures, y.total_exposure = y.spare, 0
    for k in range(side.groups):
        event = events[groups[positions[first] if positions else first]]
        lost = event * surviving * side.sizes[k] / (side.n - first)
        side.levels[k] = 1 - (1 + event) * surviving + lost
        # The predicted and the observed variance, mixed so that their skewnesses cancel.
        predicted += surviving * lost
        exposure = (2 * predicted + event * surviving * surviving) / 3
        surviving -= lost
        stop = first + <Py_ssize_t>side.sizes[k]
        for i in range(first, stop):
            y.exposures[i] = exposure
        y.total_exposure += exposure * side.sizes[k]
        first = stop


cdef inline bint runs_are_flipped(
    Py_ssize_t n, const int32_t* index, const int32_t* runs, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t k, other
    for k in range(count):
        other = count - 1 - k
        if runs[2 * k + 1] != runs[2 * other + 1]:
            return runs[2 * k + 1] < runs[2 * other + 1]
        if runs[2 * k] + runs[2 * k + 1] + runs[2 * other] != n:
            return runs[2 * k] + runs[2 * k + 1] + runs[2 * other] > n
    return index[0] > index[n - (runs[1] if runs[0] == 0 else 1)]


cdef inline bint is_flipped(const Column* column) noexcept nogil:
    """True for just one of x and -x, so that both can be scored by the very same arithmetic."""
    cdef const int64_t* header = column.header
    cdef const int32_t* index = column.index
    cdef const int32_t* sizes = column.sizes
    cdef Py_ssize_t i, last = header[BLOCKS] - 1
    if is_tie_free(header):
        return index[0] > index[last]
    if header[RUNS]:
        return runs_are_flipped(header[LISTED], index, sizes, header[RUNS])
    for i in range(header[BLOCKS] // 2):
        if sizes[i] != sizes[last - i]:
            return sizes[i] < sizes[last - i]
    if header[ZERO_BLOCK] >= 0 and 2 * header[ZERO_BLOCK] != last:
        return 2 * header[ZERO_BLOCK] > last
    for i in range(header[LISTED]):
        if 2 * index[i] != last:
            return 2 * index[i] > last
    return False


cdef inline void set_feature(
    Margin* x, const Column* column, bint nominal, Py_ssize_t filled
) noexcept nogil:
    """One column of a chunk, with a further group of `filled` unlisted rows at its middle."""
    cdef const int64_t* header = column.header
    cdef const int32_t* index = column.index
    cdef const int32_t* sizes = column.sizes
    cdef Side* side = &x.side
    cdef bint by_row = header[RUNS] or is_tie_free(header)  # each row is then a group
    cdef Py_ssize_t i, k, listed = header[LISTED], groups = listed if by_row else header[BLOCKS]
    cdef double* values = x.values
    cdef double* levels = side.levels
    cdef int32_t largest = 1, size
    nominal = nominal and header[BLOCKS] > 2
    x.flipped = is_flipped(column)
    cdef Py_ssize_t first = groups - 1 if x.flipped else 0, step = -1 if x.flipped else 1
    x.unlisted = first + step * header[ZERO_BLOCK] if header[ZERO_BLOCK] >= 0 else -1
    if is_tie_free(header) and not (filled or nominal):
        set_tie_free(x, listed, X_DEGREE)
    else:
        if by_row:
            set_single_rows(x, listed)
            for k in range(header[RUNS]):
                size = sizes[2 * k + 1]
                largest = max(largest, size)
                for i in range(sizes[2 * k], sizes[2 * k] + size):
                    levels[first + step * i] = step * (2.0 * sizes[2 * k] + size - listed)
            if nominal:
                groups = 0
                for i in range(listed):
                    if i == 0 or levels[first + step * i] != levels[first + step * (i - 1)]:
                        side.sizes[groups], groups = 0, groups + 1
                    side.sizes[groups - 1] += 1
                    x.own_labels[index[i]] = <int32_t>groups - 1
                side.groups = groups
        else:
            side.n, side.groups, x.listed = header[OBSERVED], groups, listed
            for i in range(groups):
                side.sizes[first + step * i], largest = sizes[i], max(largest, sizes[i])
            set_midranks(side)
        if filled:
            side.sizes[groups], levels[groups], x.unlisted = filled, 0, groups
            side.n, side.groups = side.n + filled, groups + 1
        describe(x, <int>min(X_DEGREE, header[BLOCKS] - 1), nominal, 2.0 * largest)
    x.labels = x.own_labels
    if side.nominal:
        if not by_row:
            for i in range(listed):
                x.own_labels[i] = <int32_t>(first + step * index[i])
    elif by_row:
        for i in range(listed):
            values[index[i]] = levels[first + step * i]
    elif x.flipped:
        for i in range(listed):
            values[i] = levels[first - index[i]]
    else:
        for i in range(listed):
            values[i] = levels[index[i]]
