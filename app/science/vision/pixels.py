"""Small operations on images and maps."""

import cv2
import numpy as np

MOST_WORKING_PIXELS = 64_000_000
MOST_ENLARGEMENT = 2.0


def resized(image: np.ndarray, width: int, height: int) -> np.ndarray:
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA if height < len(image) else cv2.INTER_CUBIC)


def coarsened(image: np.ndarray, factor: float) -> np.ndarray:
    """With no more than `factor` of its detail."""
    return rescaled(image, factor)[0] if factor < 1 else image


def turned(crop: np.ndarray, view: int) -> np.ndarray:
    """One of the eight turns and flips, all equally likely from above. View 0 is the crop itself."""
    return np.ascontiguousarray(np.rot90(crop.swapaxes(0, 1) if view % 2 else crop, view // 2))


def rescaled(image: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """The image scaled by about `factor`, and the exact factors that take a box there."""
    height, width = image.shape[:2]
    factor = min(factor, MOST_ENLARGEMENT, (MOST_WORKING_PIXELS / (height * width)) ** 0.5)
    small = resized(image, max(round(width * factor), 1), max(round(height * factor), 1))
    return small, np.array([small.shape[1] / width, small.shape[0] / height] * 2)


def summits(values: np.ndarray, least: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns of the `most` highest local maxima above `least`."""
    values = np.ascontiguousarray(values)
    rows, columns = np.nonzero((values > least) & (values == cv2.dilate(values, np.ones((3, 3), np.uint8))))
    best = np.argsort(-values[rows, columns], kind="stable")[:most]
    return rows[best], columns[best]
