"""Proposes what stands out from the ground, for a survey with no labels yet. It needs no weights."""

import cv2
import numpy as np

from app.science.vision.boxes import UNKNOWN, Found, around, centres, distinct, extents, within
from app.science.vision.pixels import rescaled, summits

SIZES_M = (0.45, 0.7, 1.1, 1.7, 2.6)  # boxes about a duck up to a cow
SIZES_PX = (24, 40, 64, 100)  # where the ground scale is not known
SPOT_PX = 6  # each size is looked for in a copy of the frame where it is this large
MARGIN = 1.5  # a spot is often only the back of an animal, or its shadow
LEAST_SIZE_PX = 10
NEIGHBOURHOOD_PX = 31
LEAST_CONTRAST, EVEN_CONTRAST = 6.5, 15.0  # the second scores 0.5
MOST_CANDIDATES = 150  # in one frame: a reviewer who needs more should mark a few and train


def find_candidates(image: np.ndarray, metres_per_px: float | None = None) -> Found:
    """Animal-sized spots whose colour is rare in the frame and in their neighbourhood, the most striking first."""
    sizes = np.divide(SIZES_M, metres_per_px) if metres_per_px else np.array(SIZES_PX)
    spots, contrasts, small = [], [], image
    for size in np.unique(sizes.clip(LEAST_SIZE_PX)):
        small, _ = rescaled(small, SPOT_PX / size * len(image) / len(small))
        contrast = _contrast(small)
        rows, columns = summits(contrast, LEAST_CONTRAST, MOST_CANDIDATES)
        centre = (np.column_stack([columns, rows]) + 0.5) * image.shape[1::-1] / small.shape[1::-1]
        spots.append(around(centre, np.full_like(centre, size)))
        contrasts.append(contrast[rows, columns])
    boxes, contrast = np.vstack(spots), np.concatenate(contrasts)
    kept = distinct(boxes, contrast, 0.1)[:MOST_CANDIDATES]
    boxes = within(around(centres(boxes[kept]), MARGIN * extents(boxes[kept])), image)
    return Found(boxes, [UNKNOWN] * len(kept), contrast[kept] / (contrast[kept] + EVEN_CONTRAST))


def _contrast(image: np.ndarray) -> np.ndarray:
    """How far each spot's colour is from that around it, against how much the nearby ground varies."""
    lightness, *hues = cv2.split(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
    # The logarithm lets an animal in shade stand out as much as one in sun, but dulls white birds; the power does not.
    colour = cv2.merge([40 * np.log(lightness + 10), 100 * (lightness / 100) ** 6, *hues])
    difference = cv2.GaussianBlur(colour, (0, 0), 1) - cv2.GaussianBlur(colour, (0, 0), 4)
    sample = difference[::3, ::3].reshape(-1, 4)
    covariance = sample.T @ sample / len(sample) + 0.3 * np.eye(4)
    whitened = cv2.transform(difference, np.linalg.inv(np.linalg.cholesky(covariance)))
    energy = cv2.GaussianBlur(cv2.transform(whitened**2, np.ones((1, 4))), (0, 0), 1)
    return energy / (cv2.blur(energy, (NEIGHBOURHOOD_PX, NEIGHBOURHOOD_PX)) + 0.5 * energy.mean() + 0.1)
