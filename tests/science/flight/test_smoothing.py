import numpy as np
import pytest

from app.science.flight.smoothing import super_smooth


def running_line(x, y, span, leave_out=False):
    """Straight from the definition: a least-squares line through each point's window."""
    half = max(2, int(span * len(x) / 2 + 0.5))
    width = min(2 * half + 1, len(x))
    fit = []
    for i in range(len(x)):
        start = min(max(i - half, 0), len(x) - width)
        window = [j for j in range(start, start + width) if not (leave_out and j == i)]
        fit.append(np.polyfit(x[window] - x[i], y[window], 1)[1])
    return np.array(fit)


def by_definition(x, y, bass):
    spans = np.array([0.05, 0.2, 0.5])
    errors = np.array([running_line(x, abs(y - running_line(x, y, span, leave_out=True)), 0.2) for span in spans])
    best, least = spans[errors.argmin(axis=0)], errors.min(axis=0)
    if bass:
        best += (0.5 - best) * np.where(least > 0, least / errors[2], 0) ** (10 - bass)
    fits = np.array([running_line(x, y, span) for span in spans]).T
    blended = [np.interp(span, spans, fit) for span, fit in zip(running_line(x, best, 0.2), fits, strict=True)]
    return running_line(x, np.array(blended), 0.05)


@pytest.mark.parametrize("bass", [0.0, 5.0])
@pytest.mark.parametrize("n", [8, 33, 120])
def test_it_follows_the_definition(n, bass):
    rng = np.random.default_rng(n)
    x = np.cumsum(rng.uniform(0.02, 0.2, n))
    series = np.array([np.sin(x), x**2]) + rng.normal(0, 0.2, (2, n))
    smoothed, _ = super_smooth(x, series, bass)
    assert np.allclose(smoothed, [by_definition(x, y, bass) for y in series], rtol=0, atol=1e-8)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 5, 9000])
def test_a_line_of_any_length_is_kept_at_real_clock_times(n):
    x = np.arange(n) / 16
    smoothed, _ = super_smooth(1.78e9 + x, np.array([3 * x - 7]), 0.0)
    assert np.allclose(smoothed[0], 3 * x - 7, rtol=0, atol=1e-6)
