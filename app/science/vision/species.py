"""The default species model: frozen embeddings and a namer, learnt in seconds from ten crops a class."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from app.progress import Progress, silent
from app.science.vision.embedding import Embedder, embed, pretrained_embedder
from app.science.vision.naming import Namer, fit_namer, name
from app.science.vision.pixels import turned

RELIGHT = 0.3  # the largest change of log brightness in a training view; each colour moves a quarter as much
NAMING_VIEWS = (0, 1, 4, 5)


@dataclass(frozen=True)
class Crops:
    images: Sequence[np.ndarray]
    sizes: np.ndarray  # see naming.sizes_of
    species: Sequence[str]
    animals: Sequence[str]  # equal for sightings of one animal, which no split parts

    def rows(self, rows: np.ndarray) -> "Crops":
        species, animals = [self.species[row] for row in rows], [self.animals[row] for row in rows]
        return Crops([self.images[row] for row in rows], self.sizes[rows], species, animals)


@dataclass(frozen=True)
class SpeciesModel:
    embedder: Embedder
    namer: Namer
    accuracy: float | None  # on animals left out of fitting


def train_species(crops: Crops, progress: Progress = silent) -> SpeciesModel:
    embedder = pretrained_embedder(crops.sizes[:, 0])
    vectors = embed_views(embedder, crops.images, 2, np.random.default_rng(0), progress)
    return SpeciesModel(embedder, *fit_namer(vectors, crops.sizes, crops.species, crops.animals))


def embed_views(
    embedder: Embedder, images: Sequence[np.ndarray], views: int, rng: np.random.Generator, progress: Progress
) -> np.ndarray:
    """(crops, views, 768): each crop as it is, and then turned and relit at random."""

    def varied(image: np.ndarray) -> np.ndarray:
        gain = np.exp(RELIGHT * (rng.uniform(-1, 1) + rng.uniform(-0.25, 0.25, 3)))
        return turned(cv2.transform(image, np.diag(gain)), int(rng.integers(1, 8)))

    every = [varied(image) if view else image for image in images for view in range(views)]
    return embed(embedder, every, progress).reshape(len(images), views, -1)


def classify(model: SpeciesModel, images: Sequence[np.ndarray], sizes: np.ndarray) -> tuple[list[str], np.ndarray]:
    vectors = [embed(model.embedder, [turned(image, view) for image in images]) for view in NAMING_VIEWS]
    return name(model.namer, np.stack(vectors, 1), sizes)
