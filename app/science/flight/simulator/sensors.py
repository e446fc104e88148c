"""What a radar or a satellite logger makes of true flights."""

from dataclasses import replace

import numpy as np
import scipy  # loads its slow `signal` on first use

from app.science.flight.simulator.flight import wander
from app.science.flight.tracks import Tracks, offsets_of

MISSED = 0.04  # the share of scans in which a radar fails to find the object
RADAR_RANGE_M = (0.5, 3.0)  # standard errors of a bird radar's tracks, from a good one to a poor one
RADAR_BEARING_RAD = (0.001, 0.005)
RADAR_ELEVATION_RAD = (0.002, 0.008)
LOGGER_M = (0.2, 2.2)
LOGGER_HEIGHT_FACTOR = 1.6  # satellites are all overhead, so heights are worse
FILTERING_LOGGERS, FILTERED_ERROR, HEIGHT_LAG_S = 0.2, 0.2, 6.0


def radar(truth: Tracks, rng: np.random.Generator) -> Tracks:
    """Errors in range, bearing and elevation, missed scans, and no size."""
    offset = truth.position_m - truth.sensor_m[truth.owner]
    range_m = np.linalg.norm(offset, axis=1)
    along = offset / range_m[:, None]
    across = np.cross(along, (0, 0, 1))
    across /= np.linalg.norm(across, axis=1)[:, None]
    sigma_m, bearing, elevation = (
        rng.uniform(*limits, len(truth))[truth.owner]
        for limits in (RADAR_RANGE_M, RADAR_BEARING_RAD, RADAR_ELEVATION_RAD)
    )
    errors = rng.standard_normal((3, len(range_m))) * (sigma_m, bearing * range_m, elevation * range_m)
    position_m = truth.position_m + np.einsum("as,asx->sx", errors, [along, across, np.cross(across, along)])
    return _with_misses(replace(_sizeless(truth), position_m=position_m, range_sigma_m=sigma_m), rng)


def logger(truth: Tracks, rng: np.random.Generator) -> Tracks:
    """A satellite receiver's jitter and slow drift, and no size. Some filter their fixes, and their heights lag."""
    shape, step_s = (3, len(truth.time_s)), truth.time_s[1] - truth.time_s[0]
    filtered = rng.random(len(truth)) < FILTERING_LOGGERS
    jitter_m, drift_m = (rng.uniform(*LOGGER_M, (2, len(truth))) * np.where(filtered, FILTERED_ERROR, 1))[
        :, truth.owner
    ]
    errors = jitter_m * rng.standard_normal(shape) + 0.5 * drift_m * wander(shape, 5, rng, step_s)
    errors[2] *= LOGGER_HEIGHT_FACTOR
    rise_m, keep = np.diff(truth.position_m[:, 2], prepend=0), np.exp(-step_s / HEIGHT_LAG_S)
    rise_m[truth.offsets[:-1]] = 0
    errors[2] -= filtered[truth.owner] * scipy.signal.lfilter([keep], [1, -keep], rise_m)
    return replace(_sizeless(truth), position_m=truth.position_m + errors.T)


def _sizeless(tracks: Tracks) -> Tracks:
    return replace(tracks, area_m2=np.full(len(tracks.time_s), np.nan))


def _with_misses(tracks: Tracks, rng: np.random.Generator) -> Tracks:
    seen = rng.random(len(tracks.time_s)) >= MISSED
    seen[tracks.offsets[:-1]] = seen[tracks.offsets[1:] - 1] = True
    columns = tracks.time_s, tracks.position_m, tracks.size_px, tracks.area_m2, tracks.range_sigma_m
    return Tracks(offsets_of(np.bincount(tracks.owner[seen])), tracks.sensor_m, *(column[seen] for column in columns))
