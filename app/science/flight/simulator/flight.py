"""True flight paths: a point mass that banks, climbs and trades speed for height in a gusty wind."""

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
import scipy  # loads its slow `signal` on first use

from app.science.flight.kinematic_features import GRAVITY_M_S2
from app.science.flight.simulator.flyers import BEHAVIOURS, Behaviour, Flyer
from app.science.flight.tracks import AIRCRAFT

STEP_S = 0.5
SPELL_S = 35.0  # the mean time for which a flyer keeps to one behaviour
WIND_M_S, WIND_SHAPE = 3.8, 1.7  # a Weibull distribution, as wind-farm surveys fit
GUSTINESS = 0.15  # turbulence intensity
BUILD_SPREAD = 0.07  # of speed between individuals
POWERED_TRADE = 0.65  # the share of a change in speed that is paid for with height; in a glide it is all


def fly(flyers: Sequence[Flyer], duration_s: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Positions (flyers, steps, 3) every `STEP_S`, starting near zero, and whether the wings beat at each step."""
    shape = len(flyers), int(duration_s / STEP_S) + 2
    now = _behave(flyers, shape, rng)

    def each(name: str) -> np.ndarray:
        return np.array([[getattr(flyer, name)] for flyer in flyers])

    aircraft = each("label") == AIRCRAFT
    usual_m_s = np.where(now["gliding"], each("soaring_m_s"), each("cruise_m_s"))
    usual_m_s = _eased(usual_m_s * now["pace"], 4) * rng.lognormal(0, BUILD_SPREAD, (shape[0], 1))
    surge_m_s = usual_m_s * _eased(now["surge"], 2) * wander(shape, 1.0, rng)
    airspeed = usual_m_s + surge_m_s

    reversals = np.cumsum(rng.random(shape) < now["reversals_hz"] * STEP_S, axis=1) + rng.integers(0, 2, (shape[0], 1))
    pull = _eased(now["pull_m_s2"] * (1 - 2 * (reversals % 2)), 0.7) + now["weave_m_s2"] * wander(shape, 1.0, rng)
    heading = rng.uniform(0, 2 * np.pi, (shape[0], 1)) + np.cumsum(pull / airspeed, axis=1) * STEP_S

    wind = WIND_M_S * rng.weibull(WIND_SHAPE, (shape[0], 1)) * np.exp(2j * np.pi * rng.random((shape[0], 1)))
    wind = wind * (1 + GUSTINESS * (wander(shape, 3, rng) + 1j * wander(shape, 3, rng)))
    under_way = np.where(aircraft, _eased(1 - now["hovering"], 6), _eased(1 - now["hovering"], 1.5))
    ground = np.cumsum((airspeed * np.exp(1j * heading) + wind) * under_way, axis=1) * STEP_S

    climb = _eased(now["climb_m_s"], 2) + now["heave_m_s"] * wander(shape, 1.2, rng)
    traded = _eased(np.where(now["gliding"], 1, POWERED_TRADE), 2) * usual_m_s * surge_m_s / GRAVITY_M_S2
    height = np.cumsum(climb, axis=1) * STEP_S - traded
    return np.stack([ground.real, ground.imag, height], axis=-1), (now["gliding"] == 0) & ~aircraft


def wander(shape: tuple[int, ...], memory_s: float, rng: np.random.Generator, step_s: float = STEP_S) -> np.ndarray:
    """Smooth noise of unit variance along the last axis: white noise, twice lagged by `memory_s`."""
    keep, run_up = np.exp(-step_s / memory_s), int(4 * memory_s / step_s) + 1
    white = rng.standard_normal((*shape[:-1], shape[-1] + run_up))
    return scipy.signal.lfilter([np.sqrt((1 - keep**2) ** 3 / (1 + keep**2))], [1, -2 * keep, keep**2], white)[
        ..., run_up:
    ]


def _eased(target: np.ndarray, lag_s: float) -> np.ndarray:
    keep = np.exp(-STEP_S / lag_s)
    return target[:, :1] + scipy.signal.lfilter([1 - keep], [1, -keep], target - target[:, :1])


def _behave(flyers: Sequence[Flyer], shape: tuple[int, int], rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each field of `Behaviour` for each flyer and step, as it passes from one spell to the next."""
    spell = np.cumsum(rng.random(shape) < STEP_S / SPELL_S, axis=1, dtype=np.int64)
    habits = np.cumsum([[flyer.habits.get(name, 0) for name in BEHAVIOURS] for flyer in flyers], axis=1)
    draws = rng.random((shape[0], spell.max() + 1)) * habits[:, -1:]
    chosen = (draws[..., None] >= habits[:, None]).sum(axis=-1)
    now = {}
    for field in fields(Behaviour):
        low, high = np.array([np.resize(getattr(way, field.name), 2) for way in BEHAVIOURS.values()], float).T
        now[field.name] = np.take_along_axis(rng.uniform(low[chosen], high[chosen]), spell, axis=1)
    return now
