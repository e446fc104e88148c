"""Features that do not depend on where a flight was seen from: how it moves, and how large it is."""

import numba
import numpy as np

from app.science.flight.motion import Motion
from app.science.flight.size_features import SIZE_NAMES, size_features
from app.science.flight.tracks import Tracks

GRAVITY_M_S2 = 9.81
SLOW_STIFFNESS = 30.0  # heights are noisier than they are quick, so they are smoothed over about 11 s too
STRAIGHT_S = 8
WIND_RIDGE = 0.5  # in seconds of flight; it holds the wind at zero until the heading has varied

SERIES = (
    "speed",
    "airspeed",
    "surge",
    "climb",
    "heave",
    "slow_heave",
    "energy_gain",
    "turn_rate",
    "turn_pull",
    "turn_change",
    "straightness",
)
STATISTICS = ("mean", "sd", "low", "median", "high")  # low and high are the 10th and 90th percentiles
WHOLE = (
    "duration",
    "observed",
    "flown",
    "wind",
    "turn_bias",
    "climb_net",
    "climb_size",
    "height_spread",
    "height_wander",
    "height_trade",
    "jitter",
    "height_jitter",
)
NAMES = (*(f"{series}_{statistic}" for series in SERIES for statistic in STATISTICS), *WHOLE, *SIZE_NAMES)


def kinematic_features(tracks: Tracks, motion: Motion) -> np.ndarray:
    """A row of `NAMES` for each track, in SI units and degrees. Seconds spent perched are left out."""
    owner = np.repeat(np.arange(len(tracks)), np.diff(motion.offsets))
    counted = motion.flying | (motion.total(motion.flying) == 0)[owner]

    def mean(values: np.ndarray) -> np.ndarray:
        return motion.mean(values, counted)

    def covariance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return mean((a - mean(a)[owner]) * (b - mean(b)[owner]))

    with np.errstate(invalid="ignore", divide="ignore"):
        velocity = motion.change(motion.position_m[:2], 1)
        speed = np.hypot(*velocity)
        east, north = velocity / speed
        acceleration = motion.change(velocity, 2) / 2
        pull = east * acceleration[1] - north * acceleration[0]
        turn_rate = np.degrees(pull / speed)
        height = motion.smoothed(motion.measured_m[2], SLOW_STIFFNESS)
        climb = motion.change(height, 1)

        # Ground speed swells downwind, so regressing it on the heading finds the wind.
        ridge = WIND_RIDGE / motion.total(counted)
        ee, nn, en = covariance(east, east) + ridge, covariance(north, north) + ridge, covariance(east, north)
        es, ns = covariance(east, speed), covariance(north, speed)
        wind = np.array([nn * es - en * ns, ee * ns - en * es]) / (ee * nn - en**2)
        airspeed = np.hypot(*(velocity - wind[:, owner]))
        speed_height = airspeed**2 / (2 * GRAVITY_M_S2)  # the height that this speed could be traded for

        travelled = sum(motion.shifted(speed, lag) for lag in range(-STRAIGHT_S // 2, STRAIGHT_S // 2))
        series = {
            "speed": speed,
            "airspeed": airspeed,
            "surge": abs(motion.change(airspeed, 2)) / 2,
            "climb": climb,
            "heave": abs(motion.change(motion.change(motion.position_m[2], 2), 2)) / 4,
            "slow_heave": abs(motion.change(climb, 4)) / 4,
            "energy_gain": motion.change(height + speed_height, 4) / 4,
            "turn_rate": abs(turn_rate),
            "turn_pull": abs(pull),
            "turn_change": abs(motion.change(pull, 3)) / 3,
            "straightness": np.hypot(*motion.change(motion.position_m[:2], STRAIGHT_S)) / travelled,
        }
        clock = np.arange(len(owner), dtype=float) - motion.offsets[owner]
        trend = covariance(clock, height) / covariance(clock, clock)
        level = height - trend[owner] * clock
        residual = motion.measured_m - motion.position_m
        rise, gain = motion.change(motion.position_m[2], 3), motion.change(speed_height, 3)
        whole = {
            "duration": tracks.end_s - tracks.start_s,
            "observed": motion.total(np.isfinite(speed)),
            "flown": motion.total(np.isfinite(speed) & motion.flying),
            "wind": np.hypot(*wind),
            "turn_bias": abs(mean(pull)) / mean(abs(pull)),
            "climb_net": trend,
            "climb_size": np.sqrt(mean(climb**2)),
            "height_spread": np.sqrt(covariance(height, height)),
            "height_wander": np.sqrt(covariance(level, level)),
            "height_trade": covariance(rise, gain) / np.sqrt(covariance(rise, rise) * covariance(gain, gain)),
            "jitter": np.sqrt(mean(residual[0] ** 2 + residual[1] ** 2)),
            "height_jitter": np.sqrt(mean(residual[2] ** 2)),
        }
    pooled = [_statistics(np.where(counted, series[name], np.nan), motion.offsets) for name in SERIES]
    return np.column_stack([*pooled, *(whole[name] for name in WHOLE), size_features(tracks)])


@numba.njit(cache=True, nogil=True)
def _statistics(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """`STATISTICS` of each track's finite values."""
    pooled = np.full((len(offsets) - 1, 5), np.nan)
    kept = np.empty(len(values))
    for track in range(len(pooled)):
        count, total, squares = 0, 0.0, 0.0
        for value in values[offsets[track] : offsets[track + 1]]:
            if np.isfinite(value):
                kept[count] = value
                count, total, squares = count + 1, total + value, squares + value**2
        if count:
            kept[:count].sort()
            pooled[track, 0] = total / count
            pooled[track, 1] = max(squares / count - (total / count) ** 2, 0) ** 0.5
            for column, share in enumerate((0.1, 0.5, 0.9)):
                rank = share * (count - 1)
                below, above = kept[int(rank)], kept[min(int(rank) + 1, count - 1)]
                pooled[track, 2 + column] = below + rank % 1 * (above - below)
    return pooled
