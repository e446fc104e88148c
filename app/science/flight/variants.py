"""More training rows from the same labels: each track as a sensor might have seen it on another day."""

from dataclasses import replace

import numpy as np

from app.science.flight.features import SAMPLES_AT_ONCE
from app.science.flight.kinematic_features import NAMES, kinematic_features
from app.science.flight.motion import Motion
from app.science.flight.size_features import AREA_NAMES, PIXEL_NAMES
from app.science.flight.tracks import Tracks

COPIES, MAX_ROWS = 8, 20_000
SHORTEST_SHARE, LONGEST_S = 0.35, 120.0
JITTER_STIFFNESS = 0.3  # what this smoother removes is quicker than any manoeuvre, so it is the sensor's
SIZELESS_SHARE, PARTIAL_SHARE = 0.25, 0.08


def variants(tracks: Tracks, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Kinematic features of random stretches of the tracks with their jitter drawn afresh, and the track of each."""
    rng = np.random.default_rng(0)
    source = np.sort(rng.permutation(np.repeat(np.arange(len(tracks)), COPIES))[:MAX_ROWS])
    whole, duration_s = tracks.lengths[source], (tracks.end_s - tracks.start_s)[source]
    share = rng.uniform(SHORTEST_SHARE, 1, len(source)) * np.minimum(1, LONGEST_S / duration_s)
    lengths = np.ceil(share * whole).astype(np.int64)
    skip = rng.integers(whole - lengths + 1)
    parts = np.array_split(np.arange(len(source)), min(len(source), lengths.sum() // SAMPLES_AT_ONCE + 1))
    x = np.vstack([_rejittered(tracks.take(source[n], lengths[n], skip[n]), rng) for n in parts], dtype=np.float32)
    return without_some_sizes(NAMES, x)[:, [NAMES.index(name) for name in names]], source


def without_some_sizes(names: tuple[str, ...], x: np.ndarray) -> np.ndarray:
    """Some rows as if from a sensor that gives no size, or only part of it, since a site can add such a sensor."""
    draw, x = np.random.default_rng(0).random(len(x)), x.copy()
    x[np.ix_(draw < SIZELESS_SHARE + PARTIAL_SHARE, np.isin(names, AREA_NAMES))] = np.nan
    x[np.ix_((draw < SIZELESS_SHARE) | (draw > 1 - PARTIAL_SHARE), np.isin(names, PIXEL_NAMES))] = np.nan
    return x


def _rejittered(tracks: Tracks, rng: np.random.Generator) -> np.ndarray:
    motion = Motion.of(tracks)
    path_m = motion.smoothed(motion.measured_m, JITTER_STIFFNESS)
    fresh = rng.standard_normal(path_m.shape)
    fresh -= motion.smoothed(fresh, JITTER_STIFFNESS)
    size = np.nan_to_num(motion.rms(motion.measured_m - path_m)) / fresh.std()
    return kinematic_features(tracks, replace(motion, measured_m=path_m + fresh * size[:, motion.owner]))
