"""The chance that a track enters a zone in time: the share of a fan of possible flights that do.

Each flight goes on from the track's course, with its own wander in turn, speed and climb and its own range error.
Nothing here is learned, so it holds for any lead time and any zone, whatever tracks a site has trained on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numba
import numpy as np
from scipy.special import ndtri

from app.science.conflict.filtering import Course
from app.science.conflict.zones import (
    CEILING_M,
    CEILING_SLOPE,
    CORRIDOR_SPLAY,
    FLOOR_DEPTH_M,
    FLOOR_SLOPE,
    MAX_LEAD_S,
    Asset,
    Turbine,
)

FLIGHTS = 128
STEP_S = 2.0
MAX_DELAY_S = 10.0  # how far past its lead time the forecast for a late sample may reach
STEPS = math.ceil((MAX_LEAD_S + MAX_DELAY_S) / STEP_S)

# Chosen so that the chances come out right on recorded flights of raptors, at leads from 10 to 40 s.
LEAST_SPEED_M_S = 10.0  # a bird that hangs in the wind or perches can be off at once
TURN_FADE_S, CLIMB_FADE_S = 12.0, 25.0
TURN_SPREAD_RAD_S, TURN_HOLD_S = 0.23, 4.0
STRAIGHTNESS_EDGES, WANDERS = (0.9, 0.98), (1.1, 0.85, 0.55)  # a bird that has held its course tends to hold it
VARIETY = 0.7  # some flights wander this much less than that, and some this much more
HEADING_SPREAD_RAD = 0.15
SPEED_SPREAD, SPEED_HOLD_S = 0.12, 10.0
CLIMB_SPREAD_M_S, CLIMB_SPREAD_PER_LIFT, CLIMB_HOLD_S = 1.0, 0.4, 12.0
BLUR_M, BLUR_M_S = 3.0, 0.6  # a near miss counts in part, which stands for the flights between those of the fan
NEGLIGIBLE_BLURS = 10.0
REACH, RANGE_SIGMAS = 1.2, 3.0  # no flight gets much farther than this times the expected one, plus its range error


@dataclass(frozen=True)
class Entries:
    """(tracks, assets)."""

    probability: np.ndarray
    gap_m: np.ndarray  # to the zone now; negative inside
    soonest_s: np.ndarray  # if it flew straight there


def entries(course: Course, assets: Sequence[Asset], delay_s: np.ndarray) -> Entries:
    """Entries within each asset's lead time and each track's `delay_s` more."""
    horizon_s = np.array([asset.lead_s for asset in assets]) + np.clip(delay_s, 0, MAX_DELAY_S)[:, None]
    steps = math.ceil(horizon_s.max(initial=0) / STEP_S)
    speed = np.maximum(abs(course.velocity_m_s), LEAST_SPEED_M_S)
    stride, rise = _expected_steps(course, speed, steps)
    speed_m_s = np.hypot(speed, course.climb_m_s)
    reach_m = REACH * speed_m_s * steps * STEP_S + RANGE_SIGMAS * np.linalg.norm(course.range_error_m, axis=1)
    probability, gap_m = _fly(
        np.array([_packed(asset) for asset in assets], np.float32).reshape(-1, 8),
        horizon_s,
        course.position_m.astype(np.float32),
        course.range_error_m.astype(np.float32),
        np.where(course.velocity_m_s == 0, len(WANDERS), np.digitize(course.straightness, STRAIGHTNESS_EDGES)),
        reach_m,
        stride.astype(np.complex64),
        rise.astype(np.float32),
        (CLIMB_SPREAD_M_S + CLIMB_SPREAD_PER_LIFT * course.lift_m_s).astype(np.float32),
        *_fan(),
    )
    soonest_s = np.maximum(gap_m, 0) / speed_m_s[:, None]
    return Entries(np.where(gap_m <= 0, 1, probability), gap_m, soonest_s)


def gaps_m(position_m: np.ndarray, asset: Asset) -> np.ndarray:
    """How far outside the asset's zone each position is; negative inside."""
    found = np.empty(len(position_m), np.float32)
    _gaps(np.array(_packed(asset), np.float32), np.array(position_m.T, np.float32, order="C"), found)
    return found


def expected_path_m(course: Course, ahead_s: float) -> np.ndarray:
    """(tracks, points, 3): the middle of the fan, from now on at every STEP_S."""
    stride, rise = _expected_steps(course, abs(course.velocity_m_s), math.ceil(ahead_s / STEP_S))
    steps = np.stack([stride.real, stride.imag, rise], axis=-1)
    return np.concatenate([course.position_m[:, None], steps], axis=1).cumsum(axis=1)


def _expected_steps(course: Course, speed_m_s: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    ahead_s = (np.arange(steps) + 0.5) * STEP_S
    turned = np.outer(course.turn_rad_s, -TURN_FADE_S * np.expm1(-ahead_s / TURN_FADE_S))
    stride = STEP_S * speed_m_s[:, None] * np.exp(1j * (np.angle(course.velocity_m_s)[:, None] + turned))
    return stride, STEP_S * np.outer(course.climb_m_s, np.exp(-ahead_s / CLIMB_FADE_S))


@cache
def _fan() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How each flight departs from the expected one. It is the same every time, so that a replay gives what live did.

    Gives a factor on each stride (manners, steps, flights), a climb (steps, flights) and a range error (flights).
    The manners are WANDERS, then one for a track whose heading is not known.
    """
    # Multiples of the square roots of primes cover the possibilities more evenly than random numbers do.
    primes = [n for n in range(2, 2000) if all(n % d for d in range(2, math.isqrt(n) + 1))][: 3 * STEPS + 2]
    half = ndtri(np.outer(np.sqrt(primes), np.arange(1, FLIGHTS // 2 + 1)) % 1)
    draws = np.hstack([half, -half])
    turn, speed, climb = (
        _wander(draws[2 + n :: 3], hold_s) for n, hold_s in enumerate((TURN_HOLD_S, SPEED_HOLD_S, CLIMB_HOLD_S))
    )
    heading = HEADING_SPREAD_RAD * draws[0] + TURN_SPREAD_RAD_S * STEP_S * (turn.cumsum(axis=0) - turn / 2)
    heading *= 1 + VARIETY * np.tile(np.linspace(-1, 1, FLIGHTS // 2), 2)
    headed = [np.exp(1j * wander * heading + SPEED_SPREAD * speed) for wander in WANDERS]
    compass = np.exp(2j * np.pi * np.arange(FLIGHTS) / FLIGHTS)
    factors = np.array([*headed, abs(headed[0]) * compass], np.complex64)
    return factors, (STEP_S * climb).astype(np.float32), draws[1].astype(np.float32)


def _wander(draws: np.ndarray, hold_s: float) -> np.ndarray:
    """Series of unit spread that forget their past in `hold_s`."""
    kept, series = math.exp(-STEP_S / hold_s), draws.copy()
    for step in range(1, len(series)):
        series[step] = kept * series[step - 1] + math.sqrt(1 - kept**2) * draws[step]
    return series


def _packed(asset: Asset) -> tuple[float, ...]:
    """A zone as `_gaps` reads it. A half length of 0 marks a sphere."""
    if isinstance(asset, Turbine):
        return *asset.hub_m, asset.radius_m, 0, 0, 0, 0
    return *asset.middle_m, asset.half_width_m, asset.length_m / 2, asset.corridor_m, *asset.direction


@numba.njit(cache=True, nogil=True, fastmath=True)
def _gaps(zone: np.ndarray, points: np.ndarray, gap_m: np.ndarray) -> None:
    """Fills `gap_m` with how far outside the zone each of `points` (3, n) is."""
    x0, y0, z0, half_width, half_length, corridor, east, north = zone
    if half_length == 0:
        for n in range(len(gap_m)):
            x, y, z = points[0, n] - x0, points[1, n] - y0, points[2, n] - z0
            gap_m[n] = np.sqrt(x * x + y * y + z * z) - half_width
        return
    for n in range(len(gap_m)):
        x, y, z = points[0, n] - x0, points[1, n] - y0, points[2, n] - z0
        along = abs(x * east + y * north)
        beyond = max(along - half_length, 0.0)
        aside = abs(y * east - x * north) - half_width - CORRIDOR_SPLAY * beyond
        above = z - CEILING_M - CEILING_SLOPE * beyond
        below = FLOOR_SLOPE * beyond - FLOOR_DEPTH_M - z
        gap_m[n] = max(along - half_length - corridor, aside, above, below)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _fly(
    zones: np.ndarray,
    horizon_s: np.ndarray,
    position_m: np.ndarray,
    range_error_m: np.ndarray,
    manner: np.ndarray,
    reach_m: np.ndarray,
    stride_m: np.ndarray,
    rise_m: np.ndarray,
    climb_spread: np.ndarray,
    fan_factor: np.ndarray,
    fan_climb: np.ndarray,
    fan_range: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    probability, gap_now = np.zeros(horizon_s.shape), np.empty(horizon_s.shape)
    fan = np.empty((stride_m.shape[1] + 1, 3, FLIGHTS), np.float32)
    here, gap = np.empty((3, 1), np.float32), np.empty(1, np.float32)
    for track in range(len(position_m)):
        for axis in range(3):
            here[axis, 0] = position_m[track, axis]
            for n in range(FLIGHTS):
                fan[0, axis, n] = position_m[track, axis] + range_error_m[track, axis] * fan_range[n]
        for step in range(len(fan) - 1):
            stride, rise, spread = stride_m[track, step], rise_m[track, step], climb_spread[track]
            factor = fan_factor[manner[track], step]
            for n in range(FLIGHTS):
                move = stride * factor[n]
                fan[step + 1, 0, n] = fan[step, 0, n] + move.real
                fan[step + 1, 1, n] = fan[step, 1, n] + move.imag
                fan[step + 1, 2, n] = fan[step, 2, n] + rise + spread * fan_climb[step, n]
        for zone in range(len(zones)):
            _gaps(zones[zone], here, gap)
            gap_now[track, zone], horizon = gap[0], horizon_s[track, zone]
            if gap[0] < reach_m[track] + NEGLIGIBLE_BLURS * (BLUR_M + BLUR_M_S * horizon):
                probability[track, zone] = _share_entering(zones[zone], fan, horizon)
    return probability, gap_now


@numba.njit(cache=True, nogil=True, fastmath=True)
def _share_entering(zone: np.ndarray, fan: np.ndarray, horizon_s: float) -> float:
    gap, before = np.zeros(FLIGHTS, np.float32), np.zeros(FLIGHTS, np.float32)
    closest = np.full(FLIGHTS, NEGLIGIBLE_BLURS, np.float32)
    for step in range(math.ceil(horizon_s / STEP_S) + 1):
        gap, before = before, gap
        _gaps(zone, fan[step], gap)
        overshoot = np.float32(max(step - horizon_s / STEP_S, 0))
        per_blur = np.float32(1 / (BLUR_M + BLUR_M_S * min(step * STEP_S, horizon_s)))
        for n in range(FLIGHTS):
            closest[n] = min(closest[n], (gap[n] + overshoot * (before[n] - gap[n])) * per_blur)
    entering = 0.0
    for blurs in closest:
        if blurs < NEGLIGIBLE_BLURS:
            entering += 1 / (1 + math.exp(blurs))
    return entering / FLIGHTS
