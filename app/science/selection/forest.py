"""A random forest that exists only to judge a feature subset, hundreds of times faster than a general one.

Features are binned once for the whole search. The rows to be judged go down each tree as it grows, so no tree is
stored and there is no separate prediction.
"""

import numba
import numpy as np

BINS = 32  # as good as exact thresholds in a forest, and a histogram fits in four cache lines


def encode(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Twice the quantile bin plus the class, as (features, rows): one look-up then fills a class histogram."""
    codes = np.full(x.T.shape, BINS - 1, np.uint8)  # the top bin is for what was not measured
    for code, column in zip(codes, x.T, strict=True):
        measured = ~np.isnan(column)
        values = column[measured]
        if len(values):
            code[measured] = np.searchsorted(_edges(values), values)
    return 2 * codes + y.astype(np.uint8)


def _edges(values: np.ndarray) -> np.ndarray:
    """Upper edges. The commonest value, often the zero of an empty distance band, gets one bin and no more."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < BINS:
        return distinct[:-1]
    common = distinct[counts.argmax()]
    quantiles = np.quantile(values[values != common], np.arange(1, BINS - 3) / (BINS - 3), method="lower")
    return np.unique([*quantiles, np.nextafter(common, -np.inf), common])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def vote(
    codes: np.ndarray, columns: np.ndarray, samples: np.ndarray, judged: np.ndarray, leaf_share: float, seed: int
) -> np.ndarray:
    """The mean vote on each row of `judged`, from one tree per line of `samples`. Both hold uint32 row numbers.

    As in scikit-learn, a node tries the square root of the number of `columns`, and more only if none can split it.
    """
    np.random.seed(seed)  # Numba keeps a generator for each thread
    columns, judging = columns.copy(), judged.copy()
    tries, min_split = int(np.sqrt(len(columns))), leaf_share * samples.shape[1]
    votes = np.zeros(codes.shape[1])
    histograms = np.empty((3, 2 * BINS), np.int32)
    pending = np.empty((samples.shape[1] + 1, 5), np.int64)

    for tree in range(len(samples)):
        learning = samples[tree].copy()
        positives = 0
        for row in learning:
            positives += codes[0, row] & 1
        pending[0] = 0, len(learning), 0, len(judging), positives
        waiting = 1
        while waiting:
            waiting -= 1
            start, end, first, last, positives = pending[waiting]
            rows, passing = learning[start:end], judging[first:last]
            best, column, cut, left_positives = -1.0, -1, 0, 0
            if len(passing) and len(rows) >= min_split and 0 < positives < len(rows):
                for tried in range(len(columns)):
                    if tried >= tries and column >= 0:
                        break
                    if tried % 3 == 0:  # draw the next three, without replacement
                        for at in range(tried, min(tried + 3, len(columns))):
                            drawn = at + int(np.random.random() * (len(columns) - at))
                            columns[at], columns[drawn] = columns[drawn], columns[at]
                        _count(codes, columns[tried:], rows, histograms)
                    purity, level, below = _best_cut(histograms[tried % 3], len(rows), positives)
                    if purity > best:
                        best, column, cut, left_positives = purity, columns[tried], level, below
            if column < 0:
                share = positives / len(rows)
                for row in passing:
                    votes[row] += share
                continue
            middle = start + _partition(rows, codes[column], cut)
            parting = first + _partition(passing, codes[column], cut)
            pending[waiting] = start, middle, first, parting, left_positives
            pending[waiting + 1] = middle, end, parting, last, positives - left_positives
            waiting += 2
    return votes[judged] / len(samples)


@numba.njit(inline="always")
def _count(codes: np.ndarray, columns: np.ndarray, rows: np.ndarray, histograms: np.ndarray) -> None:
    """Class histograms of three columns at once: their counts do not wait for each other, as one column's would."""
    histograms[:] = 0
    first, second, third = codes[columns[0]], codes[columns[1 % len(columns)]], codes[columns[2 % len(columns)]]
    for row in rows:
        histograms[0, first[row]] += 1
        histograms[1, second[row]] += 1
        histograms[2, third[row]] += 1


@numba.njit(inline="always")
def _best_cut(histogram: np.ndarray, rows: int, positives: int) -> tuple[float, int, int]:
    """The cut of least Gini impurity: its purity (-1 if there is none), its code, and the positives below it."""
    best, cut, best_positives = -1.0, 0, 0
    below, below_positives = 0, 0
    for level in range(0, 2 * BINS - 2, 2):
        below += histogram[level] + histogram[level + 1]
        below_positives += histogram[level + 1]
        above = rows - below
        # With an empty side this is NaN, which is never the best.
        purity = (below_positives**2 * above + (positives - below_positives) ** 2 * below) / (below * above)
        if purity > best:
            best, cut, best_positives = purity, level + 2, below_positives
    return best, cut, best_positives


@numba.njit(inline="always")
def _partition(rows: np.ndarray, code: np.ndarray, cut: int) -> int:
    """Move the rows below `cut` to the front and count them, without a branch that the processor would misjudge."""
    front = np.uint64(0)
    for at in range(len(rows)):
        row = rows[at]
        rows[at] = rows[front]
        rows[front] = row
        front += np.uint64(code[row] < cut)
    return int(np.int64(front))
