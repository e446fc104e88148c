"""Flights simple enough to work out by hand."""

import numpy as np

from app.science.flight.features import features
from app.science.flight.tracks import Tracks

EPOCH_S = 1_780_000_000.0


def seconds(duration_s, rate_hz=1):
    return np.arange(round(duration_s * rate_hz) + 1) / rate_hz


def track(t, x, y, z):
    position_m = np.column_stack(np.broadcast_arrays(x, y, z, t)[:3]).astype(float)
    return Tracks.from_positions(np.array([0, len(t)]), EPOCH_S + t, position_m)


def helix(t, wind_m_s=0):
    """12 m/s on a circle of 36 m, which is 19.1°/s and 4 m/s², climbing at 1.5 m/s."""
    return track(t, 300 + 36 * np.cos(t / 3) + wind_m_s * t, 36 * np.sin(t / 3), 80 + 1.5 * t)


def measured(tracks, family="kinematic"):
    names, (row,) = features(tracks, family)
    return dict(zip(names, row.tolist(), strict=True))
