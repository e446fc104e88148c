"""Features that do not depend on where a flight was seen from: how it moves, and how large it is.

Stored models name these features. To change what one means, add another under a new name.
"""

from itertools import pairwise

import numpy as np

from app.science.flight.motion import Motion
from app.science.flight.size_features import SIZE_NAMES, size_features
from app.science.flight.tracks import Tracks

GRAVITY_M_S2 = 9.81
# The smoother's stiffnesses that halve swings in height with periods of 5, 7.5, 11, 16 and 29 s.
HEIGHT_STIFFNESS = (0.3, 3, 30, 300, 10_000)
STRAIGHT_S = 8
WIND_RIDGE_S = 0.5  # holds the wind at zero until the heading has varied

SERIES = (
    "speed",
    "airspeed",
    "surge",
    "climb",
    "heave",
    "energy_gain",
    "turn_rate",
    "turn_pull",
    "turn_change",
    "straightness",
)  # measured each second, and kept as a mean and a standard deviation
BOBS = ("bob_6s", "bob_9s", "bob_13s", "bob_22s")
WHOLE = (
    *("duration", "observed", "flown", "wind", "jitter", "height_jitter"),
    *("turn_bias", "turn_held_2s", "turn_held_4s", "turn_held_8s", "turn_gentle", "turn_hard"),
    *("climb_size", "climb_slow", "height_spread", "height_trade", "height_in_turns", *BOBS),
)
# How a flyer manages its speed, which shows only over a whole pass.
STYLE = ("level_speed_squared", "speed_in_climbs", "speed_in_turns", "climb_in_turns")
NAMES = (*(f"{name}_{statistic}" for name in SERIES for statistic in ("mean", "sd")), *WHOLE, *STYLE, *SIZE_NAMES)


@np.errstate(invalid="ignore", divide="ignore")
def kinematic_features(tracks: Tracks, motion: Motion) -> np.ndarray:
    """A row of `NAMES` for each track, in SI units and degrees; NaN where a track is too short for one."""
    velocity = motion.change(motion.position_m[:2], 1)
    speed = np.hypot(*velocity)
    wind = _wind(motion, velocity / speed, speed)
    air = velocity - wind[:, motion.owner]
    airspeed = np.hypot(*air)
    acceleration = motion.change(velocity, 2) / 2
    pull = (air[0] * acceleration[1] - air[1] * acceleration[0]) / airspeed
    turning = motion.mean(pull**2)
    travelled = sum(motion.shifted(speed, lag) for lag in range(-STRAIGHT_S // 2, STRAIGHT_S // 2))

    heights = [motion.smoothed(motion.measured_m[2], stiffness) for stiffness in HEIGHT_STIFFNESS]
    fine, quick, height, slow, slowest = heights
    climb = motion.change(height, 1)
    speed_height = airspeed**2 / (2 * GRAVITY_M_S2)  # the height that this speed could be traded for
    residual = motion.measured_m - motion.position_m

    series = {
        "speed": speed,
        "airspeed": airspeed,
        "surge": abs(motion.change(airspeed, 2)) / 2,
        "climb": climb,
        "heave": abs(motion.change(motion.change(quick, 2), 2)) / 4,
        "energy_gain": motion.change(height + speed_height, 4) / 4,
        "turn_rate": np.degrees(abs(pull) / airspeed),
        "turn_pull": abs(pull),
        "turn_change": abs(motion.change(pull, 3)) / 3,
        "straightness": np.hypot(*motion.change(motion.position_m[:2], STRAIGHT_S)) / travelled,
    }
    found = {
        **{f"{name}_mean": motion.mean(values) for name, values in series.items()},
        **{f"{name}_sd": motion.deviation(values) for name, values in series.items()},
        "duration": tracks.end_s - tracks.start_s,
        "observed": motion.total(np.isfinite(speed)),
        "flown": motion.total(np.isfinite(speed) & motion.flying),
        "wind": np.hypot(*wind),
        "jitter": motion.rms(np.hypot(*residual[:2])),
        "height_jitter": motion.rms(residual[2]),
        "turn_bias": abs(motion.mean(pull)) / motion.mean(abs(pull)),
        **{f"turn_held_{lag}s": motion.mean(pull * motion.shifted(pull, lag)) / turning for lag in (2, 4, 8)},
        "turn_gentle": motion.mean(np.heaviside(1 - abs(pull), 0)),  # banked under 6°
        "turn_hard": motion.mean(np.heaviside(abs(pull) - 5, 0)),  # banked over 27°
        "climb_size": motion.rms(climb),
        "climb_slow": motion.rms(motion.change(slowest, 1)),
        "height_spread": motion.deviation(slow),
        "height_trade": motion.correlation(motion.change(quick, 3), motion.change(speed_height, 3)),
        "height_in_turns": motion.covariance(fine - slowest, abs(pull)),
        **{name: motion.rms(upper - lower) for name, (upper, lower) in zip(BOBS, pairwise(heights), strict=True)},
        "level_speed_squared": motion.mean(airspeed**2 / np.hypot(GRAVITY_M_S2, pull)),  # grows with wing loading
        "speed_in_climbs": motion.covariance(climb, airspeed),
        "speed_in_turns": motion.covariance(abs(pull), airspeed),
        "climb_in_turns": motion.covariance(abs(pull), climb),
        **dict(zip(SIZE_NAMES, size_features(tracks).T, strict=True)),
    }
    return np.column_stack([found[name] for name in NAMES])


def _wind(motion: Motion, heading: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """Each track's wind (2, tracks). Ground speed swells downwind, so regressing it on the heading finds the wind."""
    east, north = heading
    ridge = WIND_RIDGE_S / np.diff(motion.offsets)
    ee, nn = motion.covariance(east, east) + ridge, motion.covariance(north, north) + ridge
    en, es, ns = motion.covariance(east, north), motion.covariance(east, speed), motion.covariance(north, speed)
    return np.array([nn * es - en * ns, ee * ns - en * es]) / (ee * nn - en**2)
