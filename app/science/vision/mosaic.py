"""A coarse picture of the ground, pieced together from a survey's own frames."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from app.science.vision.camera import Camera

MOSAIC_PX = 2048  # on its longer side


def mosaic(cameras: Sequence[Camera], pictures: Iterable[np.ndarray]) -> tuple[np.ndarray, list[float]]:
    """RGBA pixels with north up, and their west, south, east and north in metres.

    `pictures` are the frames at any scale, taken one at a time. Each spot is shown from the camera most nearly above.
    """
    footprints = [camera.footprint() for camera in cameras]
    (west, south), (east, north) = np.vstack(footprints).min(axis=0), np.vstack(footprints).max(axis=0)
    m_px = max(east - west, north - south) / MOSAIC_PX
    shape = int((north - south) / m_px) + 2, int((east - west) / m_px) + 2
    canvas, nearest_m2 = np.zeros((*shape, 4), np.uint8), np.full(shape, np.inf, np.float32)
    for camera, footprint, picture in zip(cameras, footprints, pictures, strict=True):
        outline = ((footprint - (west, north)) / (m_px, -m_px)).clip(0).astype(np.int32)
        left, top, width, height = cv2.boundingRect(outline)
        # Shrunk first to about the canvas's scale, since a warp alone would alias.
        shrink = min(camera.scale_m_px / m_px, picture.shape[1] / camera.width)
        size = max(round(camera.width * shrink), 1), max(round(camera.height * shrink), 1)
        small = cv2.cvtColor(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2RGBA)
        to_ground = np.array([[m_px, 0, west + left * m_px], [0, -m_px, north - top * m_px], [0, 0, 1]])
        to_small = np.diag([size[0] / camera.width, size[1] / camera.height, 1]) @ camera.ground_to_pixels()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpPerspective(small, to_small @ to_ground, (width, height), None, flags, cv2.BORDER_REPLICATE)
        east_m = (to_ground[0, 2] - camera.position_m[0] + np.arange(width) * m_px).astype(np.float32)
        north_m = (to_ground[1, 2] - camera.position_m[1] - np.arange(height) * m_px).astype(np.float32)
        away_m2, window = east_m**2 + north_m[:, None] ** 2, np.s_[top : top + height, left : left + width]
        inside = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], 1, offset=(-left, -top))
        better = (inside > 0) & (away_m2 < nearest_m2[window])
        np.copyto(nearest_m2[window], away_m2, where=better)
        np.copyto(canvas[window].view(np.uint32), patch.view(np.uint32), where=better[..., None])
    return canvas, [float(west), float(north - shape[0] * m_px), float(west + shape[1] * m_px), float(north)]
