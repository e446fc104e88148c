"""Many flight tracks as flat columns, the form that all flight science takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

AIRCRAFT, BIG_RAPTOR, OTHER_BIRD = "aircraft", "big_raptor", "other_bird"
CLUTTER, UNSURE = "clutter", "unsure"  # only people say these
UNCLASSIFIED = "unclassified"  # only a model says this


@dataclass(frozen=True)
class Tracks:
    """Track `i` owns samples `offsets[i]:offsets[i + 1]`, in strictly rising time. NaN marks what was not measured."""

    offsets: np.ndarray  # int64 (tracks + 1)
    sensor_m: np.ndarray  # float64 (tracks, 3): where each track was seen from
    time_s: np.ndarray  # float64 (samples): seconds since 1970, UTC
    position_m: np.ndarray  # float64 (samples, 3): east, north, and up from the site's ground level
    size_px: np.ndarray  # float64 (samples): pixels that the object covers
    area_m2: np.ndarray  # float64 (samples): the area that those pixels span at the object's range
    range_sigma_m: np.ndarray  # float64 (samples): standard error along the line of sight

    @classmethod
    def from_positions(cls, offsets: np.ndarray, time_s: np.ndarray, position_m: np.ndarray) -> Self:
        """Tracks with neither size nor range error, seen from the site's origin."""
        unmeasured = (np.full(len(time_s), np.nan) for _ in range(3))
        return cls(offsets, np.zeros((len(offsets) - 1, 3)), time_s, position_m, *unmeasured)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        columns = (np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)[1:])
        return cls(offsets_of(np.concatenate([part.lengths for part in parts])), *columns)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def start_s(self) -> np.ndarray:
        return self.time_s[self.offsets[:-1]]

    @property
    def end_s(self) -> np.ndarray:
        return self.time_s[self.offsets[1:] - 1]

    def take(self, which: np.ndarray, lengths: np.ndarray | None = None) -> Self:
        """The tracks that `which` (indices or a mask) picks, cut to their first `lengths` samples if given."""
        lengths = self.lengths[which] if lengths is None else lengths
        offsets = offsets_of(lengths)
        samples = np.repeat(self.offsets[:-1][which] - offsets[:-1], lengths) + np.arange(offsets[-1])
        columns = (getattr(self, field.name)[samples] for field in fields(self)[2:])
        return type(self)(offsets, self.sensor_m[which], *columns)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
