"""Boxes as arrays of (xmin, ymin, xmax, ymax) rows, in pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

UNKNOWN = "unknown"  # the species of an animal that has no name
CROP_MARGIN = 1.4  # a crop's side over its box's longer side: room for the shadow and some ground
LIKE_SIZE = 2.5  # two boxes can show one animal when their diagonals differ by no more than this factor


@dataclass(frozen=True)
class Found:
    boxes: np.ndarray
    species: list[str]
    scores: np.ndarray

    def rows(self) -> list[tuple]:
        """The four sides, species and score of each, as plain numbers of a useful precision."""
        sides, scores = self.boxes.round(1).tolist(), self.scores.astype(float).round(4).tolist()
        return [(*box, *rest) for box, *rest in zip(sides, self.species, scores, strict=True)]


def as_boxes(rows: object) -> np.ndarray:
    return np.asarray(rows, np.float64).reshape(-1, 4)


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, :2] + boxes[:, 2:]) / 2


def extents(boxes: np.ndarray) -> np.ndarray:
    return boxes[:, 2:] - boxes[:, :2]


def around(centre: np.ndarray, extent: np.ndarray) -> np.ndarray:
    return np.hstack([centre - extent / 2, centre + extent / 2])


def within(boxes: np.ndarray, image: np.ndarray) -> np.ndarray:
    return boxes.clip(0, image.shape[1::-1] * 2)


def holds(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(boxes, points): whether the box holds the point."""
    return np.all((boxes[:, None, :2] <= points) & (points <= boxes[:, None, 2:]), axis=2)


def cut(image: np.ndarray, boxes: np.ndarray) -> list[np.ndarray]:
    """A square crop about each box. Beyond the frame its edge is repeated."""
    sides = (CROP_MARGIN * extents(boxes).max(1)).round().clip(2).astype(int).tolist()
    return [cv2.getRectSubPix(image, (side, side), at) for side, at in zip(sides, centres(boxes) - 0.5, strict=True)]


def distinct(boxes: np.ndarray, scores: np.ndarray, overlap: float) -> np.ndarray:
    """Rows, best first, without those whose intersection over union with a better one is above `overlap`."""
    rectangles = np.hstack([boxes[:, :2], extents(boxes)])
    return np.asarray(cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), 0, overlap), int)


def partners(known: np.ndarray, found: np.ndarray) -> np.ndarray:
    """For each found box the known box that shows the same animal, or -1: one to one, and as many as can be."""
    ratio = np.hypot(*extents(found).T) / np.hypot(*extents(known).T)[:, None]
    fits = holds(known, centres(found)) & (ratio <= LIKE_SIZE) & (ratio >= 1 / LIKE_SIZE)
    return maximum_bipartite_matching(csr_array(fits), perm_type="row")
