"""Makes dense herds out of scattered animals. A detector that knows only loose ones takes a herd for rocks."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.science.vision.boxes import centres, cut, extents, holds

WINDOW = 7  # the side of a herd's picture, in animal lengths
TRIES = 200  # places tried for a further animal
MOST_CUTOUTS = 12
BODY_SHARE = (0.1, 0.85)  # of its box; outside this range an animal was not told from its ground


def gather(
    image: np.ndarray, boxes: np.ndarray, species: Sequence[str], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The ground about one animal, with copies of its kind crowded in: the picture, its boxes and their source rows."""
    leader = int(rng.integers(len(boxes)))
    length = extents(boxes)[leader].max()
    left, top = corner = (centres(boxes)[leader] - WINDOW * length / 2).clip(0).astype(int)
    picture = image[top : top + round(WINDOW * length), left : left + round(WINDOW * length)].copy()
    local = boxes - np.tile(corner, 2)
    rows = np.flatnonzero(holds(np.array([[0, 0, *picture.shape[1::-1]]]), centres(local))[0]).tolist()
    placed, taken = list(local[rows]), np.zeros(picture.shape[:2], np.uint8)
    for centre, extent in zip(centres(local[rows]), extents(local[rows]), strict=True):
        cv2.ellipse(taken, (centre.tolist(), (0.7 * extent).tolist(), 0), 1, -1)
    kin = rng.permutation(np.flatnonzero(np.array(species) == species[leader]))[:MOST_CUTOUTS]
    cutouts = [(row, *cutout) for row in kin if (cutout := _cutout(image, boxes, row))]
    aligned = rng.random() < 0.4  # as grazing and resting animals often stand
    spread = length * rng.uniform(0.8, 2)
    for _ in range(TRIES if cutouts else 0):
        row, pixels, body = cutouts[0 if aligned else rng.integers(len(cutouts))]
        turns = int(rng.choice((0, 2) if aligned else 4))
        pixels, body, side = np.rot90(pixels, turns), np.rot90(body, turns), len(body)
        x, y = rng.normal(centres(local)[leader] - side / 2, spread).round().astype(int)
        spot = slice(y, y + side), slice(x, x + side)
        if min(x, y) >= 0 and taken[spot].shape == body.shape and not (taken[spot] & body).any():
            taken[spot] |= body
            cover = (2 * cv2.GaussianBlur(body.astype(np.float32), (0, 0), side / 50)).clip(0, 1)[..., None]
            picture[spot] = cover * pixels + (1 - cover) * picture[spot]
            half = np.roll(extents(boxes)[row], turns) / 2
            placed.append(np.array([x, y, x, y]) + side / 2 + np.concatenate([-half, half]))
            rows.append(row)
    return picture, np.array(placed), np.array(rows)


def _cutout(image: np.ndarray, boxes: np.ndarray, row: int) -> tuple[np.ndarray, np.ndarray] | None:
    """A crop of an animal that stands alone, and a mask of what in its box differs from the ground."""
    box = boxes[row : row + 1]
    if holds(box, centres(boxes)).sum() > 1:
        return None
    (crop,) = cut(image, box)
    offsets = np.abs(np.arange(len(crop)) + 0.5 - len(crop) / 2)
    width, height = extents(box)[0]
    inside = (offsets[:, None] < height / 2) & (offsets < width / 2)
    if inside.all() or not inside.any():
        return None
    smooth = cv2.GaussianBlur(crop, (0, 0), len(crop) / 50)
    difference = np.abs(smooth - np.median(smooth[~inside], axis=0)).max(2).astype(np.uint8)
    body = inside & (difference > cv2.threshold(difference, 0, 1, cv2.THRESH_OTSU)[0])
    return (crop, body.astype(np.uint8)) if BODY_SHARE[0] < body[inside].mean() < BODY_SHARE[1] else None
