"""The 78 features of the stereovision paper's Table 1. They describe a flight as seen from its sensor."""

import numpy as np

from app.science.flight.tracks import Tracks

WINDOW_S = 2.0  # the paper's window for rates and arcs
BINS = 9
RATE_LIMITS_RAD_S = {"polar_rate": 0.01, "azimuth_rate": 0.03}  # the paper's histogram ranges
# The paper gives no edges. These split the reach of a tower's cameras; the ninth band is open-ended.
BAND_EDGES_M = (100.0, 200.0, 300.0, 400.0, 500.0, 600.0, 700.0, 800.0)
QUANTITIES = ("polar_rate", "azimuth_rate", "polar", "size", "polar_arc", "azimuth_arc")
NAMES = (
    *(f"hist_{rate}_{n + 1}" for rate in RATE_LIMITS_RAD_S for n in range(BINS)),
    *(f"avg_{quantity}_{n + 1}" for quantity in QUANTITIES for n in range(BINS)),
    *(f"var_{quantity}" for quantity in QUANTITIES),
)


def spherical(offset_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Range in metres, polar angle from the zenith and azimuth clockwise from north, of (east, north, up) rows."""
    east, north, up = offset_m.T
    across = np.hypot(east, north)
    return np.hypot(across, up), np.arctan2(across, up), np.arctan2(east, north)


def paper_features(tracks: Tracks, band_edges_m: tuple[float, ...] = BAND_EDGES_M) -> np.ndarray:
    """A row of `NAMES` for each track, with NaN for a band that it never entered.

    Sizes are logarithms. The paper's scaling is left to the classifiers, which fit it on their training rows.
    """
    owner = tracks.owner
    range_m, polar, azimuth = spherical(tracks.position_m - tracks.sensor_m[owner])
    polar_step = np.diff(polar, prepend=0)
    azimuth_step = (np.diff(azimuth, prepend=0) + np.pi) % (2 * np.pi) - np.pi
    steps = np.array([polar_step, azimuth_step, range_m * abs(polar_step), range_m * np.sin(polar) * abs(azimuth_step)])
    polar_turn, azimuth_turn, polar_arc, azimuth_arc = _over_window(tracks, steps)
    rates = polar_turn / WINDOW_S, azimuth_turn / WINDOW_S
    others = polar, tracks.size_px, polar_arc, azimuth_arc

    histograms = []
    for rate, limit in zip(rates, RATE_LIMITS_RAD_S.values(), strict=True):
        bins = np.digitize(rate, np.linspace(-limit, limit, BINS + 1)[1:-1])  # the outer bins take what lies beyond
        histograms += [
            _means(np.where(np.isnan(rate), np.nan, 100.0 * (bins == n)), owner, len(tracks)) for n in range(BINS)
        ]
    cell = owner * BINS + np.digitize(range_m, band_edges_m)
    averages = [_means(values, cell, len(tracks) * BINS).reshape(-1, BINS) for values in (*map(abs, rates), *others)]
    variances = [
        _means((values - _means(values, owner, len(tracks))[owner]) ** 2, owner, len(tracks))
        for values in (*rates, *others)
    ]
    matrix = np.column_stack([*histograms, *averages, *variances])
    sizes = ["_size" in name for name in NAMES]
    matrix[:, sizes] = np.log1p(matrix[:, sizes])
    return matrix


def _over_window(tracks: Tracks, steps: np.ndarray) -> list[np.ndarray]:
    """Each row of sample-to-sample `steps`, summed over the window that ends at each sample. NaN before it fits."""
    elapsed_s = tracks.time_s - tracks.start_s[tracks.owner]
    # Laying the tracks end to end on one clock lets a single interpolation serve them all.
    tick_s = np.diff(elapsed_s, prepend=0)
    tick_s[tracks.offsets[:-1]] = WINDOW_S
    clock_s = np.cumsum(tick_s)
    return [
        np.where(elapsed_s >= WINDOW_S, total - np.interp(clock_s - WINDOW_S, clock_s, total), np.nan)
        for total in np.cumsum(steps, axis=1)
    ]


def _means(values: np.ndarray, cell: np.ndarray, cells: int) -> np.ndarray:
    """The mean of the measured values in each cell."""
    measured = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(cell[measured], values[measured], cells) / np.bincount(cell[measured], minlength=cells)
