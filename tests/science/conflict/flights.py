"""Small flights that can be checked by hand."""

import numpy as np

from app.science.conflict.open_tracks import Batch
from app.science.conflict.step import step
from app.science.conflict.zones import Runway, Turbine
from app.science.flight.tracks import Tracks

TURBINE = Turbine("T1", 0, 0, hub_height_m=120, rotor_diameter_m=150, lead_s=10)  # its zone reaches 95 m
RUNWAY = Runway("09/27", -1000, 0, 1000, 0, lead_s=10)


def track(time_s, position_m):
    return Tracks.from_positions(np.array([0, len(time_s)]), np.array(time_s, float), np.array(position_m, float))


def straight(end_m, velocity_m_s, seconds=20, rate_hz=1):
    time_s = np.arange(seconds * rate_hz + 1) / rate_hz
    return track(time_s, np.add(end_m, np.outer(time_s - time_s[-1], velocity_m_s)))


def circling(end_m, heading_rad, turn_rad_s, speed_m_s=12, seconds=20):
    """Level, ending at `end_m` on a heading anticlockwise from east."""
    time_s = np.arange(seconds + 1.0)
    place = speed_m_s * np.exp(1j * heading_rad) * np.expm1(1j * turn_rad_s * (time_s - seconds)) / (1j * turn_rad_s)
    return track(time_s, np.add(end_m, np.column_stack([place.real, place.imag, 0 * time_s])))


def judged(guard, *flights):
    tracks = Tracks.concatenate(flights)
    return step({}, Batch(range(len(tracks)), tracks), tracks.end_s.min(), guard)[1]
