"""Finds and names the animals in a frame: a heat map proposes, and a look at each crop checks and names."""

from dataclasses import dataclass

import numpy as np

from app.science.vision.boxes import CROP_MARGIN, Found, cut, extents
from app.science.vision.embedding import embed
from app.science.vision.heat_map import ANIMAL_PX, Finder, propose
from app.science.vision.naming import name, sizes_of, squared_distances
from app.science.vision.pixels import coarsened, rescaled
from app.science.vision.species import SpeciesModel

MOST_ANIMALS = 10_000  # in one frame


@dataclass(frozen=True)
class Scale:
    """The size of the smallest species, which decides how far a frame can be shrunk."""

    animal_px: float
    animal_m: float | None

    def fineness(self, metres_per_px: float | None) -> float:
        """How many times more pixels an animal spans in such a frame than in those that were learnt from."""
        return self.animal_m / metres_per_px / self.animal_px if self.animal_m and metres_per_px else 1

    def shrink(self, image: np.ndarray, metres_per_px: float | None) -> tuple[np.ndarray, np.ndarray]:
        """The frame at the working scale, and the factors that take a box there."""
        return rescaled(image, ANIMAL_PX / self.animal_px / self.fineness(metres_per_px))

    def crops(self, image: np.ndarray, boxes: np.ndarray, metres_per_px: float | None) -> list[np.ndarray]:
        """No sharper than is usual in training, or an animal seen from lower down would look like a stranger."""
        return [coarsened(crop, 1 / self.fineness(metres_per_px)) for crop in cut(image, boxes)]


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
    threshold: float  # on the geometric mean of the two stages


def crop_sizes(boxes: np.ndarray, metres_per_px: float | None) -> np.ndarray:
    return sizes_of(CROP_MARGIN * extents(boxes).max(1), metres_per_px)


def detect(detector: Detector, image: np.ndarray, metres_per_px: float | None = None) -> Found:
    """The animals in an upright RGB frame, surest first."""
    small, factors = detector.scale.shrink(image, metres_per_px)
    boxes, heat = propose(detector.finder, small, detector.threshold**2, MOST_ANIMALS)  # no cooler box could pass
    boxes /= factors
    vectors = embed(detector.species.embedder, detector.scale.crops(image, boxes, metres_per_px))
    scores = np.sqrt(heat * detector.check(vectors))
    kept = np.argsort(-scores)[: np.count_nonzero(scores >= detector.threshold)]
    species, _ = name(detector.species.namer, vectors[kept, None], crop_sizes(boxes[kept], metres_per_px))
    return Found(boxes[kept], species, scores[kept])
