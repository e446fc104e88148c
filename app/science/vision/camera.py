"""The geometry between a frame's pixels and the ground.

The world is metres east, north and up from the ground. A camera's own axes are right, down and forward.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from app.science.vision.tags import MIN_DEPRESSION_DEG, MIN_HEIGHT_M, Tags

MAX_SLOPE = 1 / math.tan(math.radians(MIN_DEPRESSION_DEG))
OUTLINE_POINTS_PER_SIDE = 6

_NED_TO_WORLD = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_CAMERA_ON_GIMBAL = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])  # looking along the gimbal's nose
_CAMERA_IN_BELLY = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])  # looking down, the image's top towards the nose


@dataclass(frozen=True)
class Camera:
    width: int
    height: int
    focal_px: float
    position_m: tuple[float, float, float]
    rotation: tuple[float, float, float]
    """A rotation vector from the camera's axes to the world's."""
    distortion: float = 0.0
    """A ray at radius r, in focal lengths, really points at r (1 + distortion r²)."""

    @property
    def matrix(self) -> np.ndarray:
        return Rotation.from_rotvec(self.rotation).as_matrix()

    @property
    def centre_px(self) -> np.ndarray:
        return np.array([self.width / 2, self.height / 2])

    def normalised(self, pixels: np.ndarray) -> np.ndarray:
        """Pixels as focal lengths from the image's centre."""
        return (pixels - self.centre_px) / self.focal_px

    def slopes(self, pixels: np.ndarray) -> np.ndarray:
        """Metres that each pixel's ray goes east and north for a metre of descent."""
        return ray_slopes(self.normalised(pixels), self.matrix, self.distortion)

    def to_ground(self, pixels: np.ndarray, ground_m: np.ndarray | float = 0.0) -> np.ndarray:
        """Where each pixel's ray comes down to height `ground_m`. NaN for pixels too near the horizon."""
        slopes = self.slopes(pixels)
        slopes[np.hypot(*slopes.T) > MAX_SLOPE] = np.nan
        return self.position_m[:2] + slopes * np.reshape(self.position_m[2] - ground_m, (-1, 1))

    def ground_to_pixels(self) -> np.ndarray:
        """The homography from east and north to pixels, ignoring distortion."""
        x, y, z = self.position_m
        lens = np.array([[self.focal_px, 0, self.width / 2], [0, self.focal_px, self.height / 2], [0, 0, 1]])
        return lens @ self.matrix.T @ np.array([[1, 0, -x], [0, 1, -y], [0, 0, -z]])

    def footprint(self) -> np.ndarray:
        """The outline of the ground in view, cut off where an oblique frame nears the horizon."""
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]]) * (self.width, self.height)
        along = np.arange(4 * OUTLINE_POINTS_PER_SIDE) / OUTLINE_POINTS_PER_SIDE
        slopes = self.slopes(np.column_stack([np.interp(along, range(5), axis) for axis in corners.T]))
        slopes *= MAX_SLOPE / np.maximum(np.hypot(*slopes.T), MAX_SLOPE)[:, None]
        return self.position_m[:2] + slopes * self.position_m[2]

    @property
    def depression_deg(self) -> float:
        return math.degrees(math.asin(np.clip(-self.matrix[2, 2], -1, 1)))

    @property
    def scale_m_px(self) -> float:
        """Ground metres across one pixel at the image's centre."""
        return self.position_m[2] / math.sin(math.radians(self.depression_deg)) / self.focal_px


def ray_slopes(normalised: np.ndarray, matrices: np.ndarray, distortion: np.ndarray | float) -> np.ndarray:
    """`Camera.slopes` for one camera, or for a camera per point. Rays into the sky come out very flat."""
    straight = normalised * (1 + distortion * (normalised**2).sum(axis=1))[:, None]
    rays = np.einsum("...ij,...j->...i", matrices[..., :2], straight) + matrices[..., 2]
    return rays[:, :2] / np.maximum(-rays[:, 2:], 1e-3)


def camera_from(tags: Tags, east_m: float = 0.0, north_m: float = 0.0) -> Camera | None:
    """The camera as tagged, facing north if it has no heading. None unless it is known to look down on the ground."""
    if tags.height_m is None or tags.height_m < MIN_HEIGHT_M or tags.pitch_deg is None or tags.fov_deg is None:
        return None
    attitude = Rotation.from_euler("ZYX", [tags.yaw_deg or 0, tags.pitch_deg, tags.roll_deg], degrees=True)
    mount = _CAMERA_IN_BELLY if tags.in_belly else _CAMERA_ON_GIMBAL
    upright = Rotation.from_euler("z", -tags.turn_deg, degrees=True)
    x, y, z = (Rotation.from_matrix(_NED_TO_WORLD @ attitude.as_matrix() @ mount) * upright).as_rotvec().tolist()
    focal_px = tags.width / 2 / math.tan(math.radians(tags.fov_deg) / 2)
    camera = Camera(tags.width, tags.height, focal_px, (east_m, north_m, tags.height_m), (x, y, z))
    return camera if camera.depression_deg > MIN_DEPRESSION_DEG else None
