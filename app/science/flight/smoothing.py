"""Friedman's super smoother: running straight lines whose span is chosen at each point by cross-validation."""

import numpy as np
from numba import njit

SPANS = (0.05, 0.2, 0.5)  # shares of the series, from Friedman (1984)
SHORT, MEDIUM, LONG = 0, 1, 2
FLAT = 1e-3  # a window narrower than this share of x's interquartile range gets no slope, as in R

# Numba checks a cached kernel only against its own file: after an edit here, touch stereo.py, which calls these.
kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def super_smooth(x: np.ndarray, series: np.ndarray, bass: float) -> tuple[np.ndarray, np.ndarray]:
    """Smooths each row of `series` against strictly rising `x`, as R's `supsmu` does. It looks ahead.

    `bass`, from 0 to 10, leans toward the longest span. Returns the smoothed rows, and the span used at each point.
    """
    n = len(x)
    x = x - x[n // 2]  # keeps the running sums small
    halves, centres, gains, inflations = _windows(x)
    smoothed, spans = np.empty(series.shape), np.empty(series.shape)
    fits, errors, work, sums = np.empty((3, n)), np.empty((3, n)), np.empty(n), np.empty((2, n + 1))
    for row in range(len(series)):
        y, span = series[row], spans[row]
        _accumulate(x, y, sums)
        for k in range(3):
            _fit(sums, halves[k], centres[k], gains[k], fits[k])
        for k in range(3):
            for i in range(n):
                work[i] = abs(y[i] - fits[k, i]) * inflations[k, i]
            _accumulate(x, work, sums)
            _fit(sums, halves[MEDIUM], centres[MEDIUM], gains[MEDIUM], errors[k])
        for i in range(n):
            work[i] = _best_span(errors[SHORT, i], errors[MEDIUM, i], errors[LONG, i], bass)
        _accumulate(x, work, sums)
        _fit(sums, halves[MEDIUM], centres[MEDIUM], gains[MEDIUM], span)
        for i in range(n):
            span[i] = min(max(span[i], SPANS[SHORT]), SPANS[LONG])
            longer = max(span[i] - SPANS[MEDIUM], 0.0) * (1 / (SPANS[LONG] - SPANS[MEDIUM]))
            shorter = max(SPANS[MEDIUM] - span[i], 0.0) * (1 / (SPANS[MEDIUM] - SPANS[SHORT]))
            work[i] = (1 - longer - shorter) * fits[MEDIUM, i] + longer * fits[LONG, i] + shorter * fits[SHORT, i]
        _accumulate(x, work, sums)
        _fit(sums, halves[SHORT], centres[SHORT], gains[SHORT], smoothed[row])
    return smoothed, spans


@kernel
def _windows(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """All that the running lines need of `x` alone, so that every fit and every series shares it.

    For each span: the half-width, and at each point the window's mean x, the weight of its covariance in the fit, and
    the factor that turns a residual into a leave-one-out residual.
    """
    n = len(x)
    halves, centres, gains, inflations = np.empty(3, np.int64), np.empty((3, n)), np.empty((3, n)), np.empty((3, n))
    sums = np.empty((2, n + 1))
    _accumulate(x, x, sums)
    least_spread = (FLAT * (x[max(3 * (n // 4) - 1, 0)] - x[max(n // 4 - 1, 0)])) ** 2
    for k in range(3):
        halves[k] = max(2, int(SPANS[k] * n / 2 + 0.5))
        width = min(2 * halves[k] + 1, n)
        share = 1 / width
        for i in range(n):
            start = min(max(i - halves[k], 0), n - width)
            total = sums[0, start + width] - sums[0, start]
            centres[k, i] = total * share
            spread = sums[1, start + width] - sums[1, start] - centres[k, i] * total
            gains[k, i] = (x[i] - centres[k, i]) / spread if spread > least_spread else 0.0
            leverage = share + gains[k, i] * (x[i] - centres[k, i])
            inflations[k, i] = 1 / (1 - leverage) if leverage < 1 else 0.0
    return halves, centres, gains, inflations


@kernel
def _accumulate(x: np.ndarray, y: np.ndarray, sums: np.ndarray) -> None:
    """Running totals of y and of x·y, from which any window's are one subtraction."""
    total = moment = sums[0, 0] = sums[1, 0] = 0.0
    for i in range(len(x)):
        total += y[i]
        moment += x[i] * y[i]
        sums[0, i + 1], sums[1, i + 1] = total, moment


@kernel
def _fit(sums: np.ndarray, half: int, centres: np.ndarray, gains: np.ndarray, fit: np.ndarray) -> None:
    """The running line's value at each point. At the ends the window keeps its width and stops sliding."""
    n = len(fit)
    width = min(2 * half + 1, n)
    share = 1 / width
    for i in range(n):
        start = min(max(i - half, 0), n - width)
        total = sums[0, start + width] - sums[0, start]
        fit[i] = total * share + gains[i] * (sums[1, start + width] - sums[1, start] - centres[i] * total)


@kernel
def _best_span(short: float, medium: float, long: float, bass: float) -> float:
    least = min(short, medium, long)
    span = SPANS[SHORT] if short == least else SPANS[MEDIUM] if medium == least else SPANS[LONG]
    if bass > 0 and 0 < least < long:
        span += (SPANS[LONG] - span) * (least / long) ** (10 - bass)
    return span
