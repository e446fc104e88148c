"""What a flight track says about its bird's traits, each as a range of one standard error either way."""

import math
from datetime import datetime

import numpy as np
from astral import Observer
from astral.sun import elevation

from app.science.flight.features import measure
from app.science.flight.size_features import FREQUENCIES_HZ
from app.science.flight.tracks import Tracks
from app.science.fuzzy.traits import ACTIVITY, FLOCKING, SPEED, WING_AREA, WINGBEAT, Value, parse_value

MIN_FLOWN_S = 3
WIND_ERROR_M_S = 4.0  # a sensor sees ground speed, and only a turning bird shows the wind
SEEN_SHARE = (0.35, 1.0)  # of the wing area: an outline is smaller from the side than from below
WINGBEAT_ERROR_HZ = 0.5  # the spectrum's resolution
NIGHT_BELOW_DEG = -6  # the end of civil twilight
DAY_HOURS = (10, 15)  # the paper's Table 2
KMH = SPEED.units["ms"]


def traits_of(track: Tracks) -> dict[str, Value]:
    """Speed, size and wingbeat of one track, as far as its sensor and rate measure them."""
    wanted = ("flown", "airspeed_mean", "airspeed_sd", "area", "wingbeat")
    flown_s, speed_m_s, speed_sd, area_m2, wingbeat_hz = measure(track, wanted)[0].tolist()
    range_m = np.linalg.norm(track.position_m - track.sensor_m[0], axis=1)
    range_error = float(np.median(np.nan_to_num(track.range_sigma_m) / np.maximum(range_m, 1)))
    traits = {}
    if flown_s >= MIN_FLOWN_S and math.isfinite(speed_m_s):
        error = math.hypot(WIND_ERROR_M_S, speed_sd, speed_m_s * range_error)
        traits[SPEED.name] = Value.between(max(speed_m_s - error, 0) * KMH, (speed_m_s + error) * KMH)
    if area_m2 > 0:
        slack = (1 + range_error) ** 2
        traits[WING_AREA.name] = Value.between(area_m2 / SEEN_SHARE[1] / slack, area_m2 / SEEN_SHARE[0] * slack)
    if wingbeat_hz > 0:
        # A beat faster than half the sample rate shows as its mirror image, so either may be the true one.
        mirrored_hz = 1 / float(np.median(np.diff(track.time_s))) - wingbeat_hz
        beats = [wingbeat_hz, mirrored_hz] if wingbeat_hz < mirrored_hz <= FREQUENCIES_HZ[-1] else [wingbeat_hz]
        traits[WINGBEAT.name] = Value(tuple((hz - WINGBEAT_ERROR_HZ, hz + WINGBEAT_ERROR_HZ) for hz in beats))
    return traits


def habits_of(local_time: datetime, latitude: float, longitude: float, in_company: bool) -> dict[str, Value]:
    if elevation(Observer(latitude, longitude), local_time) < NIGHT_BELOW_DEG:
        period = "night"
    else:
        period = "morning" if local_time.hour < DAY_HOURS[0] else "day" if local_time.hour < DAY_HOURS[1] else "evening"
    flocking = "flock" if in_company else "alone"
    return {ACTIVITY.name: parse_value(ACTIVITY, period), FLOCKING.name: parse_value(FLOCKING, flocking)}
