"""Simulated flights, as a sensor at the site's origin would report them. The same seed gives the same flights."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicSpline

from app.errors import BadInput
from app.science.flight.simulator import sensors
from app.science.flight.simulator.flight import STEP_S, fly, wander
from app.science.flight.simulator.flyers import FLYERS, LABEL_SHARES, Flyer
from app.science.flight.simulator.stereo_rig import photograph, ring
from app.science.flight.stereo import Detections, Module, triangulate
from app.science.flight.tracks import AIRCRAFT, Tracks, offsets_of

RATES_HZ = {"stereo": 16.0, "radar": 1.0, "logger": 1.0, "exact": 16.0}  # the sensors, at their usual rates
SIMULATED = "simulated-"  # how simulated tracks' ids and groups begin
START_S = 1_777_615_200.0  # 06:00 UTC on 1 May 2026
DAY_S, DAYLIGHT_S = 86_400, 43_200
BIRD_RANGE_M, BIRD_HEIGHT_M = (80, 500), (25, 200)  # of the middle of a pass
AIRCRAFT_RANGE_M, AIRCRAFT_HEIGHT_M = (400, 1500), (150, 600)
FLOOR_M = 10.0
STEEPEST_VIEW = 0.6  # height over distance, at the middle of a pass: within a camera's field
FLOCK_SPACING_M = 4.0
SEEN_SHARE = (0.4, 1.15)  # of the wing area, from nearly edge-on to seen from below with the body
WINGBEAT_DEPTH = (0.0, 0.35)  # how much of the outline a wingbeat hides, which depends on the view


@dataclass(frozen=True)
class Simulated:
    tracks: Tracks
    label: np.ndarray
    species: np.ndarray
    group: np.ndarray  # flock-mates share one
    detections: Detections | None  # for stereo: the pixels from which `tracks` were triangulated


def simulate(
    count: int,
    seed: int = 0,
    sensor: str = "stereo",
    *,
    duration_s: tuple[float, float] = (12, 60),
    rate_hz: float | None = None,
    only: Collection[str] = (),
    start_s: float = START_S,
    days: int = 14,
    rig: Sequence[Module] = (),
) -> Simulated:
    """`count` passes, of the labels or species in `only` if given, in the 12 hours after `start_s` on each day.

    Stereo passes that `rig` never sees are left out. The default rig sees them all.
    """
    rng = np.random.default_rng(seed)
    leaders, flock = _draw_flocks(count, only, rng)
    flyers = [leaders[n] for n in flock]
    seconds = np.rint(rng.uniform(*duration_s, len(leaders)))
    path_m, beating = fly(leaders, seconds.max(), rng)
    path_m = _placed(path_m, seconds, leaders, rng)[flock]
    path_m += FLOCK_SPACING_M * np.moveaxis(wander((count, 3, path_m.shape[1]), 8, rng), 1, 2) * (1, 1, 0.3)

    elapsed_s = np.arange(0, seconds.max() + 1e-6, 1 / (rate_hz or RATES_HZ[sensor]))
    within = elapsed_s <= seconds[flock, None] + 1e-6
    begins_s = start_s + DAY_S * rng.integers(0, days, len(leaders)) + rng.integers(0, DAYLIGHT_S, len(leaders))
    position_m = CubicSpline(np.arange(path_m.shape[1]) * STEP_S, path_m, axis=1)(elapsed_s)[within]
    truth = Tracks.from_positions(
        offsets_of(within.sum(axis=1)), (begins_s[flock, None] + elapsed_s)[within], position_m
    )
    area_m2 = _outline_m2(flyers, beating[flock][:, (elapsed_s / STEP_S).astype(int)], elapsed_s, rng)
    tracks, detections, seen = replace(truth, area_m2=area_m2[within]), None, np.arange(count)
    if sensor == "stereo":
        detections, seen = photograph(tracks, rig or ring(), rng)
        tracks = triangulate(rig or ring(), detections, smooth=True)
    elif sensor != "exact":
        tracks = {"radar": sensors.radar, "logger": sensors.logger}[sensor](tracks, rng)
    label, species = np.array([(flyer.label, flyer.species) for flyer in flyers])[seen].T
    return Simulated(tracks, label, species, np.array([f"{SIMULATED}{seed}-{n}" for n in flock[seen]]), detections)


def _draw_flocks(count: int, only: Collection[str], rng: np.random.Generator) -> tuple[list[Flyer], np.ndarray]:
    """Each flock's kind, and each track's flock. A lone flyer is a flock of one."""
    kinds = [flyer for flyer in FLYERS if not only or flyer.label in only or flyer.species in only]
    if not kinds:
        raise BadInput(f"The simulator flies none of: {', '.join(only)}.")
    totals = {label: sum(flyer.share for flyer in FLYERS if flyer.label == label) for label in LABEL_SHARES}
    odds = np.array([LABEL_SHARES[kind.label] * kind.share / totals[kind.label] / (1 + kind.flock) for kind in kinds])
    leaders = [kinds[n] for n in rng.choice(len(kinds), count, p=odds / odds.sum())]
    flock = np.repeat(np.arange(count), rng.integers(1, [leader.flock + 1 for leader in leaders]))[:count]
    return leaders[: flock[-1] + 1], flock


def _placed(path_m: np.ndarray, seconds: np.ndarray, flyers: list[Flyer], rng: np.random.Generator) -> np.ndarray:
    """The paths moved to within the sensor's reach, and clear of the ground."""
    aircraft = np.array([flyer.label == AIRCRAFT for flyer in flyers])[:, None]
    middle_m = path_m[np.arange(len(flyers)), (seconds / 2 / STEP_S).astype(int)]
    flown = np.arange(path_m.shape[1]) * STEP_S <= seconds[:, None]
    lowest_m = path_m[..., 2].min(axis=1, where=flown, initial=np.inf)
    height_m = rng.uniform(*np.where(aircraft, AIRCRAFT_HEIGHT_M, BIRD_HEIGHT_M).T)
    height_m = np.maximum(height_m, FLOOR_M + middle_m[:, 2] - lowest_m)
    range_m = np.maximum(rng.uniform(*np.where(aircraft, AIRCRAFT_RANGE_M, BIRD_RANGE_M).T), height_m / STEEPEST_VIEW)
    bearing = rng.uniform(0, 2 * np.pi, len(flyers))
    return (
        path_m + (np.column_stack([range_m * np.sin(bearing), range_m * np.cos(bearing), height_m]) - middle_m)[:, None]
    )


def _outline_m2(
    flyers: list[Flyer], beating: np.ndarray, elapsed_s: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    each = len(flyers), 1
    wing_m2, wingbeat_hz = np.array([(flyer.wing_m2, flyer.wingbeat_hz) for flyer in flyers]).T[..., None]
    phase = 2 * np.pi * (wingbeat_hz * rng.uniform(0.85, 1.05, each) * elapsed_s + rng.random(each))
    return wing_m2 * rng.uniform(*SEEN_SHARE, each) * (1 + beating * rng.uniform(*WINGBEAT_DEPTH, each) * np.sin(phase))
