"""Tracks of any rate brought to one smoothed point a second, so that every sensor's flights are measured alike."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numba
import numpy as np
from scipy.linalg import solveh_banded

from app.science.flight.tracks import Tracks, offsets_of

MAX_GAP_S = 4.0  # a bird can turn half a circle in a longer gap, so none is bridged
STIFFNESS = 1.0  # keeps 95% of a circle flown in 10 s, and two fifths of the variance of white noise
SPIKE_M = 20.0  # off the line between its neighbours, which would take a pull of 4 g
THIRD_DIFFERENCE = (-1, 3, -3, 1)
STILL_S, STILL_M = 4, 10.0  # moving less than this in that time, before and after, is within a sensor's error


@dataclass(frozen=True)
class Motion:
    """Track `i` owns seconds `offsets[i]:offsets[i + 1]`. A run is a stretch of a track with no long gap."""

    offsets: np.ndarray
    run: np.ndarray  # (seconds): which run each second is in
    measured_m: np.ndarray  # (3, seconds)
    _within: dict[int, np.ndarray] = field(default_factory=dict)  # a cache for `shifted`

    @classmethod
    def of(cls, tracks: Tracks) -> Self:
        begins = np.diff(tracks.time_s, prepend=-np.inf) > MAX_GAP_S
        begins[tracks.offsets[:-1]] = True
        runs = np.append(np.flatnonzero(begins), len(begins))
        # The allowance keeps a last sample that a clock's rounding made a hair early.
        seconds = (tracks.time_s[runs[1:] - 1] - tracks.time_s[runs[:-1]] + 0.01).astype(np.int64) + 1
        starts = offsets_of(seconds)
        measured_m = _resample(tracks.time_s, tracks.position_m, runs, starts)
        run = np.repeat(np.arange(len(seconds)), seconds)
        return cls(starts[np.searchsorted(runs, tracks.offsets)], run, measured_m)._without_spikes()

    def _without_spikes(self) -> Self:
        """A lone wild position would make a bird look as fast as an aircraft, so its neighbours replace it."""
        between_m = (self.shifted(self.measured_m, -1) + self.shifted(self.measured_m, 1)) / 2
        off_m = np.linalg.norm(self.measured_m - between_m, axis=0)
        spike = off_m > np.fmax(SPIKE_M, np.fmax(self.shifted(off_m, -1), self.shifted(off_m, 1)))
        return replace(self, measured_m=np.where(spike, between_m, self.measured_m))

    def shifted(self, values: np.ndarray, seconds: int) -> np.ndarray:
        """Each second's `values` that many seconds later; NaN where that is outside its run."""
        if seconds not in self._within:
            there = np.arange(len(self.run)) + seconds
            inside = (there >= 0) & (there < len(there)) & (np.roll(self.run, -seconds) == self.run)
            self._within[seconds] = np.where(inside, 1, np.nan)
        return np.roll(values, -seconds, axis=-1) * self._within[seconds]

    def change(self, values: np.ndarray, seconds: int) -> np.ndarray:
        """How much `values` change across that many seconds around each second."""
        return self.shifted(values, seconds - seconds // 2) - self.shifted(values, -(seconds // 2))

    def smoothed(self, values: np.ndarray, stiffness: float) -> np.ndarray:
        """Whittaker's smoother on each run. It penalises third differences, so steady acceleration passes whole."""
        count = len(self.run)
        penalty = stiffness * (self.run[3:] == self.run[:-3])
        bands = np.zeros((4, count))
        bands[0] = 1
        for row, a in enumerate(THIRD_DIFFERENCE):
            for column, b in enumerate(THIRD_DIFFERENCE[: row + 1]):
                bands[row - column, column : column + len(penalty)] += a * b * penalty
        return solveh_banded(bands, values.T, lower=True, overwrite_ab=True).T

    def total(self, values: np.ndarray) -> np.ndarray:
        """The sum of each track's `values`."""
        return np.add.reduceat(values, self.offsets[:-1], axis=-1, dtype=np.float64)

    @np.errstate(invalid="ignore")
    def mean(self, values: np.ndarray) -> np.ndarray:
        """The mean of each track's `values`, leaving out time on a perch unless that is all there is."""
        known = self._counted & np.isfinite(values)
        return self.total(np.where(known, values, 0)) / self.total(known)

    def rms(self, values: np.ndarray) -> np.ndarray:
        return np.sqrt(self.mean(values**2))

    def deviation(self, values: np.ndarray) -> np.ndarray:
        return self.rms(values - self.mean(values)[self.owner])

    def covariance(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self.mean((a - self.mean(a)[self.owner]) * (b - self.mean(b)[self.owner]))

    def correlation(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Shrunk towards zero where either hardly varies."""
        return self.covariance(a, b) / (self.deviation(a) * self.deviation(b) + 0.01)

    @cached_property
    def owner(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    @cached_property
    def _counted(self) -> np.ndarray:
        return self.flying | (self.total(self.flying) == 0)[self.owner]

    @cached_property
    def position_m(self) -> np.ndarray:
        return np.ascontiguousarray(self.smoothed(self.measured_m, STIFFNESS))

    @cached_property
    def flying(self) -> np.ndarray:
        """Whether the object is on the move in each second, which tells flight from a perch."""
        lags = (-STILL_S, -STILL_S // 2, STILL_S // 2, STILL_S)
        moved_m = [np.hypot(*(self.shifted(self.position_m[:2], lag) - self.position_m[:2])) for lag in lags]
        return np.fmax.reduce(moved_m) > STILL_M


@numba.njit(cache=True, nogil=True)
def _resample(time_s: np.ndarray, position_m: np.ndarray, runs: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """At each second, the line through the samples within half a second of it and its neighbours on both sides."""
    resampled = np.empty((3, starts[-1]))
    for run in range(len(runs) - 1):
        first, last = runs[run], runs[run + 1] - 1
        low = high = first
        for second in range(starts[run + 1] - starts[run]):
            now = time_s[first] + second
            while low < last and time_s[low] < now - 0.5 and time_s[low + 1] <= now:
                low += 1
            while high < last and (time_s[high] < now or time_s[high + 1] <= now + 0.5):
                high += 1
            count, mean_s, spread = high - low + 1, 0.0, 1e-12
            for n in range(low, high + 1):
                mean_s += (time_s[n] - now) / count
            for n in range(low, high + 1):
                spread += (time_s[n] - now - mean_s) ** 2
            for axis in range(3):
                fitted = 0.0
                for n in range(low, high + 1):
                    fitted += position_m[n, axis] * (1 / count - mean_s / spread * (time_s[n] - now - mean_s))
                resampled[axis, starts[run] + second] = fitted
    return resampled
