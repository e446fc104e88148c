"""Physical size, and the wingbeat that makes it oscillate, for sensors that measure size."""

import numba
import numpy as np

from app.science.flight.tracks import Tracks

AREA_NAMES, PIXEL_NAMES = ("area", "breadth"), ("size_at_100m", "size_flicker", "wingbeat")
SIZE_NAMES = AREA_NAMES + PIXEL_NAMES
WINDOW_S = 2.0  # birds flap in bursts, so the spectra of short windows are added
FREQUENCIES_HZ = np.arange(1.5, 15.5, 0.5)  # from a condor's wingbeat to half of 30 Hz, at the window's resolution
CELLS = 128  # instants in a window at which the waves are tabulated
MIN_RATE_HZ = 8.0  # slower sampling would fold most wingbeats onto a false frequency
PEAK_SIGMAS = 5.5  # white noise passes this on under 1% of tracks

_PHASES = 2 * np.pi * np.outer(np.arange(CELLS) * WINDOW_S / CELLS, FREQUENCIES_HZ)
_WAVES = np.hstack([np.cos(_PHASES), np.sin(_PHASES)])


def size_features(tracks: Tracks) -> np.ndarray:
    """A row of `SIZE_NAMES` for each track: m², cm, pixels, a share of the size, and Hz. NaN where not measured."""
    sizes, power, windows, rate_hz = _measure(
        tracks.offsets, tracks.time_s, tracks.position_m, tracks.sensor_m, tracks.size_px, tracks.area_m2, _WAVES
    )
    area_m2, at_100m_px, flicker = sizes.T
    with np.errstate(invalid="ignore", divide="ignore"):
        power[rate_hz[:, None] / 2 < FREQUENCIES_HZ] = 0
        peak = power.argmax(axis=1)
        near = abs(np.arange(len(FREQUENCIES_HZ)) - peak[:, None]) <= 1
        floor = (power * ~near).sum(axis=1) / ((power > 0) & ~near).sum(axis=1)
        clear = (power.max(axis=1) / floor - 1) * np.sqrt(windows) > PEAK_SIGMAS
        excess = np.maximum(power - floor[:, None], 0) * near
        wingbeat_hz = (excess * FREQUENCIES_HZ).sum(axis=1) / excess.sum(axis=1)
    return np.column_stack(
        [
            area_m2,
            100 * np.sqrt(area_m2),  # in centimetres the networks see it on a log scale, from a swift to an airliner
            np.where(np.isnan(area_m2), at_100m_px, np.nan),  # pixels differ between cameras, so area comes first
            flicker,
            np.where(clear & (rate_hz >= MIN_RATE_HZ), wingbeat_hz, np.nan),
        ]
    )


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _measure(
    offsets: np.ndarray,
    time_s: np.ndarray,
    position_m: np.ndarray,
    sensor_m: np.ndarray,
    size_px: np.ndarray,
    area_m2: np.ndarray,
    waves: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each track: area, size at 100 m and flicker; the size's spectrum; the windows in it, and their rate."""
    count, bands = len(offsets) - 1, waves.shape[1] // 2
    sizes, power, windows, rate_hz = np.empty((count, 3)), np.zeros((count, bands)), np.zeros(count), np.zeros(count)
    sums = np.zeros(2 * bands)
    for track in range(count):
        area = areas = scaled = seen = flicker = 0.0
        start = offsets[track]
        while start < offsets[track + 1]:
            end, total, sized = start, 0.0, 0
            while end < offsets[track + 1] and time_s[end] - time_s[start] < WINDOW_S:
                if area_m2[end] > 0:
                    area, areas = area + area_m2[end], areas + 1
                if size_px[end] > 0:
                    total, sized = total + size_px[end], sized + 1
                    for axis in range(3):
                        scaled += size_px[end] * ((position_m[end, axis] - sensor_m[track, axis]) / 100) ** 2
                end += 1
            for n in range(start, end):
                if size_px[n] > 0:
                    swing = size_px[n] * sized / total - 1
                    flicker += swing**2
                    wave = waves[int((time_s[n] - time_s[start]) / WINDOW_S * CELLS + 0.5) % CELLS]
                    for column in range(len(sums)):
                        sums[column] += swing * wave[column]
            for band in range(bands):
                power[track, band] += sums[band] ** 2 + sums[bands + band] ** 2
                sums[band] = sums[bands + band] = 0
            seen += sized
            rate_hz[track] = max(rate_hz[track], sized / WINDOW_S)
            start = end
        windows[track] = seen / (rate_hz[track] * WINDOW_S)
        sizes[track, 0], sizes[track, 1], sizes[track, 2] = area / areas, scaled / seen, (flicker / seen) ** 0.5
    return sizes, power, windows, rate_hz
