"""Puts sightings on the ground, and decides which of them are one animal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from app.progress import Progress
from app.science.vision.adjustment import baseline_axes
from app.science.vision.registration import Placement
from app.science.vision.tags import Tags

NEAREST_LANDMARKS = 5
MIN_RELIEF_SIGMA_M = 0.7  # an animal's own height
UNKNOWN_RELIEF_SIGMA_M = 1.5
REGISTERED_SIGMA_M = 0.25
TAGGED_SIGMA_M = 3.0  # how far a point spreads between real frames that are placed by their tags
TAGGED_REACH_M = 2 * TAGGED_SIGMA_M
TAGGED_COMPANY_WEIGHT = 5  # without landmarks, a herd's pattern says far more than its position
MOVE_M, MOVE_M_S = 1.0, 0.5  # how far a grazing animal may get between two frames
ROAM_LENGTHS, MIN_ROAM_M, MAX_ROAM_M = 1.5, 1.5, 4.0  # however long it has: any farther may as well be its neighbour
ALIKE_M, HERD_RADIUS_M = 0.6, 12.0
CANDIDATES = 12


@dataclass(frozen=True)
class Sightings:
    """The boxes of a survey, as parallel arrays."""

    frame: np.ndarray
    sides_px: np.ndarray
    """(n, 4): xmin, ymin, xmax, ymax."""
    species: np.ndarray
    certain: np.ndarray
    """Whether a person vouches for the species. Two that differ are then never one animal."""
    pin: np.ndarray
    """A reviewer's word: sightings with one pin are one animal, and those with different pins are not. 0 is none."""


@dataclass(frozen=True)
class Merged:
    animal: np.ndarray
    """For each sighting, the index of its animal's first."""
    latitude: np.ndarray
    """NaN on a frame that is not placed, and too near the horizon."""
    longitude: np.ndarray


@dataclass(frozen=True)
class _Rays:
    ground_m: np.ndarray
    slopes: np.ndarray
    height_m: np.ndarray
    height_sigma_m: np.ndarray
    roam_m: np.ndarray


def merge(
    sightings: Sightings, tags: Sequence[Tags], placements: Sequence[Placement | None], progress: Progress
) -> Merged:
    frames = {frame: placement for frame, placement in enumerate(placements) if placement}
    times_s = np.array([tag.time_s for tag in tags], dtype=float)
    by_frame = {frame: rows for frame, rows in _group(sightings.frame).items() if frame in frames}
    rays = _cast(sightings.sides_px, by_frame, frames)
    placed = np.isfinite(rays.ground_m[:, 0])
    by_frame = {frame: rows[placed[rows]] for frame, rows in by_frame.items() if placed[rows].any()}
    pairs = [(a, b) for a, b in _frames_that_meet(by_frame, rays.ground_m) if frames[a].origin == frames[b].origin]
    edges: list[tuple[float, int, int]] = []
    for done, (first, second) in enumerate(pairs):
        if done % 200 == 0:
            progress(done / len(pairs), "Merging sightings")
        tied = frames[first].block is not None and frames[first].block == frames[second].block
        move_m = MOVE_M + MOVE_M_S * abs(times_s[first] - times_s[second])
        edges += _pair_off(by_frame[first], by_frame[second], sightings, rays, tied, move_m)
    degrees = np.full((2, len(placed)), np.nan)
    for frame, rows in by_frame.items():
        degrees[:, rows] = frames[frame].origin.to_geographic(*rays.ground_m[rows].T)
    return Merged(_join(sightings, sorted(edges)), *degrees)


def _group(keys: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(keys, kind="stable")
    distinct, starts = np.unique(keys[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, starts)[1:], strict=True))


def _cast(sides_px: np.ndarray, by_frame: dict[int, np.ndarray], frames: dict[int, Placement]) -> _Rays:
    """Follow each sighting's ray down to the height of the landmarks around it."""
    count, centre_px = len(sides_px), (sides_px[:, :2] + sides_px[:, 2:]) / 2
    length_px = (sides_px[:, 2:] - sides_px[:, :2]).max(axis=1)
    rays = _Rays(
        np.full((count, 2), np.nan),
        np.empty((count, 2)),
        np.zeros(count),
        np.full(count, UNKNOWN_RELIEF_SIGMA_M),
        np.zeros(count),
    )
    for frame, rows in by_frame.items():
        camera, relief = frames[frame].camera, frames[frame].relief
        if len(relief) >= NEAREST_LANDMARKS:
            heights_m = relief[KDTree(relief[:, :2]).query(centre_px[rows], NEAREST_LANDMARKS)[1], 2]
            rays.height_m[rows] = np.median(heights_m, axis=1)
            rays.height_sigma_m[rows] = np.hypot(heights_m.std(axis=1), MIN_RELIEF_SIGMA_M)
        rays.ground_m[rows] = camera.to_ground(centre_px[rows], rays.height_m[rows])
        rays.slopes[rows] = camera.slopes(centre_px[rows])
        rays.roam_m[rows] = np.clip(ROAM_LENGTHS * length_px[rows] * camera.scale_m_px, MIN_ROAM_M, MAX_ROAM_M)
    return rays


def _frames_that_meet(by_frame: dict[int, np.ndarray], ground_m: np.ndarray) -> list[tuple[int, int]]:
    margin_m = (TAGGED_REACH_M + MAX_ROAM_M) / 2
    bounds = [
        (*ground_m[rows].min(axis=0) - margin_m, *ground_m[rows].max(axis=0) + margin_m) for rows in by_frame.values()
    ]
    boxes, names = shapely.box(*np.reshape(bounds, (-1, 4)).T), list(by_frame)
    return [(names[first], names[second]) for first, second in shapely.STRtree(boxes).query(boxes).T if first < second]


def _pair_off(
    first: np.ndarray, second: np.ndarray, sightings: Sightings, rays: _Rays, tied: bool, move_m: float
) -> Iterator[tuple[float, int, int]]:
    """Match two frames' sightings one to one. Yields each match with how unlikely it is."""
    distance_m, nearest = KDTree(rays.ground_m[second]).query(
        rays.ground_m[first], CANDIDATES if tied else 4 * CANDIDATES, distance_upper_bound=TAGGED_REACH_M + MAX_ROAM_M
    )
    row, rank = np.nonzero(np.isfinite(distance_m))
    a, b = first[row], second[nearest[row, rank]]
    miss_m, apart_m = _misses(rays, a, b)
    sigma_m = REGISTERED_SIGMA_M if tied else TAGGED_SIGMA_M
    reach_m = np.fmin(move_m, np.maximum(rays.roam_m[a], rays.roam_m[b])) + (0 if tied else TAGGED_REACH_M)
    differ = sightings.species[a] != sightings.species[b]
    allowed = (apart_m < reach_m) & ~(differ & sightings.certain[a] & sightings.certain[b])
    if not allowed.any():
        return
    a, b, miss_m, apart_m, reach_m, differ = (values[allowed] for values in (a, b, miss_m, apart_m, reach_m, differ))

    # Neighbours that all miss alike are a herd on the move, or show the error between two frames' tags.
    alike = np.c_[miss_m / ALIKE_M, rays.ground_m[a] / HERD_RADIUS_M]
    company = np.log(np.maximum(KDTree(alike).query_ball_point(alike, 1, return_length=True) / 2, 1))
    # Concave in distance, so that one exact match outweighs a row of animals each matched to its neighbour.
    nearness = np.log1p((reach_m / sigma_m) ** 2) - np.log1p((apart_m / sigma_m) ** 2)
    gain = (nearness + company * (1 if tied else TAGGED_COMPANY_WEIGHT)) / (1 + differ)

    (ours, rows), (theirs, columns) = (np.unique(side, return_inverse=True) for side in (a, b))
    candidate = np.full((len(ours), len(theirs)), -1)
    candidate[rows, columns] = range(len(gain))
    chosen = candidate[linear_sum_assignment(np.where(candidate >= 0, gain[candidate], 0), maximize=True)]
    for pair in chosen[chosen >= 0]:
        yield (apart_m[pair] + differ[pair] if tied else 2 * MAX_ROAM_M + 1 / gain[pair]), a[pair], b[pair]


def _misses(rays: _Rays, a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How pairs of rays miss at one height, and how much of that is not explained by doubt about the height."""
    half_step_m = (rays.height_m[a] - rays.height_m[b])[:, None] / 2
    miss_m = rays.ground_m[a] - rays.ground_m[b] + half_step_m * (rays.slopes[a] + rays.slopes[b])
    axes, parallax = baseline_axes(rays.slopes[a] - rays.slopes[b])
    along_m, across_m = abs(np.einsum("nij,nj->in", axes, miss_m))
    doubt_m = parallax * np.maximum(rays.height_sigma_m[a], rays.height_sigma_m[b])
    return miss_m, np.hypot(np.maximum(along_m - doubt_m, along_m / 2), across_m)


def _join(sightings: Sightings, edges: list[tuple[float, int, int]]) -> np.ndarray:
    """Grow animals along the likeliest matches first, never giving one two boxes in a frame, names or pins."""
    animal = np.arange(len(sightings.frame))
    members = {row: [row] for row in range(len(animal))}

    def unite(first: int, second: int) -> None:
        first, second = sorted((first, second))
        moved = members.pop(second)
        members[first] += moved
        animal[moved] = first

    for pin, rows in _group(sightings.pin).items():
        for row in rows[1:] if pin else ():
            unite(rows[0], row)
    for _, a, b in edges:
        if animal[a] == animal[b]:
            continue
        ours, theirs = members[animal[a]], members[animal[b]]
        both = np.array(ours + theirs)
        if (
            set(sightings.frame[ours]).isdisjoint(sightings.frame[theirs])
            and len(set(sightings.species[both[sightings.certain[both]]])) <= 1
            and len(set(sightings.pin[both]) - {0}) <= 1
        ):
            unite(animal[a], animal[b])
    return animal
