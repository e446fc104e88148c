"""Finds and names the animals in a frame: a heat map proposes, and a look at each crop checks and names."""

from dataclasses import dataclass

import numpy as np

from app.science.vision.boxes import CROP_MARGIN, Found, cut, extents
from app.science.vision.embedding import embed
from app.science.vision.heat_map import ANIMAL_PX, Finder, propose
from app.science.vision.naming import name, sizes_of, squared_distances
from app.science.vision.pixels import rescaled
from app.science.vision.species import SpeciesModel

THRESHOLD = 0.5  # on the geometric mean of both stages; the best F1 on training frames left out
MOST_ANIMALS = 10_000  # in one frame


@dataclass(frozen=True)
class Scale:
    """The size of the smallest species, which decides how far a frame can be shrunk."""

    animal_px: float
    animal_m: float | None

    def shrink(self, image: np.ndarray, metres_per_px: float | None) -> tuple[np.ndarray, np.ndarray]:
        """The frame at the working scale, and the factors that take a box there."""
        animal_px = self.animal_m / metres_per_px if self.animal_m and metres_per_px else self.animal_px
        return rescaled(image, ANIMAL_PX / animal_px)


@dataclass(frozen=True)
class Check:
    """Kernel ridge regression from a crop to 1 for an animal. It falls to 0 for things unlike any that it knows."""

    gain: np.ndarray
    examples: np.ndarray
    weights: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return (np.exp(-squared_distances(vectors * self.gain, self.examples)) @ self.weights).clip(0, 1)


@dataclass(frozen=True)
class Detector:
    scale: Scale
    finder: Finder
    check: Check
    species: SpeciesModel


def crop_sizes(boxes: np.ndarray, metres_per_px: float | None) -> np.ndarray:
    return sizes_of(CROP_MARGIN * extents(boxes).max(1), metres_per_px)


def detect(
    detector: Detector, image: np.ndarray, metres_per_px: float | None = None, threshold: float = THRESHOLD
) -> Found:
    """The animals in an upright RGB frame, surest first."""
    small, factors = detector.scale.shrink(image, metres_per_px)
    boxes, heat = propose(detector.finder, small, threshold**2, MOST_ANIMALS)  # no cooler box could pass
    boxes /= factors
    vectors = embed(detector.species.embedder, cut(image, boxes))
    scores = np.sqrt(heat * detector.check(vectors))
    kept = np.argsort(-scores)[: np.count_nonzero(scores >= threshold)]
    species, _ = name(detector.species.namer, vectors[kept, None], crop_sizes(boxes[kept], metres_per_px))
    return Found(boxes[kept], species, scores[kept])
