"""Distinctive spots in a frame, and the same spots in another."""

from dataclasses import dataclass

import cv2
import numpy as np

SEARCH_SIDE_PX = 1000  # about 7 cm a pixel from 40 m: finer than animals stand apart
CELLS = 8  # landmarks are shared out over an 8 × 8 grid, or trees and buildings would take them all from the grass
PER_CELL = 28
CORNERS = 30_000
CORNER_CONTRAST = 7  # grey levels: low enough for mown grass, above a sensor's noise
PATCH_PX = 25
RATIO = 0.8  # Lowe's test: the best match must be this much nearer than the next


@dataclass(frozen=True)
class Landmarks:
    pixels: np.ndarray
    """(n, 2) float32, in the full frame."""
    descriptors: np.ndarray
    """(n, 32) uint8."""


def find_landmarks(rgb: np.ndarray, width: int) -> Landmarks:
    """ORB landmarks of a frame `width` pixels wide, from a copy of it at any scale."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    if (shrink := SEARCH_SIDE_PX / max(grey.shape)) < 1 and min(grey.shape) > PATCH_PX:
        grey = cv2.resize(grey, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    orb = cv2.ORB.create(CORNERS, 1.25, 3, PATCH_PX, 0, 2, cv2.ORB_HARRIS_SCORE, PATCH_PX, CORNER_CONTRAST)
    corners = orb.detect(grey) if min(grey.shape) > 2 * PATCH_PX else ()
    if not corners:
        return Landmarks(np.empty((0, 2), np.float32), np.empty((0, 32), np.uint8))
    column, row = (np.asarray(cv2.KeyPoint.convert(corners)) * CELLS // grey.shape[::-1]).T
    cell = row * CELLS + column
    order = np.lexsort(([-corner.response for corner in corners], cell))
    rank_in_cell = np.arange(len(order)) - np.searchsorted(cell[order], cell[order])
    kept, descriptors = orb.compute(grey, [corners[index] for index in order[rank_in_cell < PER_CELL]])
    pixels = (np.asarray(cv2.KeyPoint.convert(kept)) + 0.5) * (width / grey.shape[1])
    return Landmarks(pixels.astype(np.float32), descriptors)


def match_landmarks(first: Landmarks, second: Landmarks) -> tuple[np.ndarray, np.ndarray]:
    """Pixels in each frame of the landmarks that look alike. Some of these are wrong."""
    if min(len(first.pixels), len(second.pixels)) < 2:
        return first.pixels[:0], second.pixels[:0]
    distance, nearest = cv2.batchDistance(
        first.descriptors, second.descriptors, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=2
    )
    clear = np.flatnonzero(distance[:, 0] < RATIO * distance[:, 1])
    partners, once = np.unique(nearest[clear, 0], return_index=True)
    return first.pixels[clear[once]], second.pixels[partners]
