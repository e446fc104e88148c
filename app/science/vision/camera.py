"""A frame's camera: what its tags say, and the geometry between its pixels and the ground.

The world is metres east, north and up from the ground. A camera's own axes are right, down and forward.
"""

import math
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.spatial.transform import Rotation

from app.errors import BadInput

MIN_DEPRESSION_DEG = 15  # any nearer the horizon, one degree of pitch moves a point by over a quarter of the height
MIN_HEIGHT_M = 2  # a lower frame was taken on the ground, or below the take-off point
MAX_SLOPE = 1 / math.tan(math.radians(MIN_DEPRESSION_DEG))
OUTLINE_POINTS_PER_SIDE = 6
MAX_HEIGHT_M = 10_000
SUPPLIED_RANGES = {
    "latitude": ("latitude", -90, 90),
    "longitude": ("longitude", -180, 180),
    "height_m": ("height above ground", MIN_HEIGHT_M, MAX_HEIGHT_M),
    "yaw_deg": ("heading", -360, 360),
    "pitch_deg": ("camera pitch", -90, 0),
    "fov_deg": ("field of view", 1, 140),
}

_NED_TO_WORLD = np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
_CAMERA_ON_GIMBAL = np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])  # looking along the gimbal's nose
_CAMERA_IN_BELLY = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])  # looking down, the image's top towards the nose


@dataclass(frozen=True)
class Supplied:
    """What a user gives for frames whose tags lack it."""

    latitude: float | None = None
    longitude: float | None = None
    height_m: float | None = None
    yaw_deg: float | None = None
    pitch_deg: float | None = None
    fov_deg: float | None = None

    def __post_init__(self) -> None:
        for name, (words, low, high) in SUPPLIED_RANGES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise BadInput(f"The {words} must be between {low} and {high}, not {value:g}.")


@dataclass(frozen=True)
class Tags:
    """What a frame says of itself. None is a value that it lacks."""

    width: int
    height: int
    latitude: float | None = None
    longitude: float | None = None
    height_m: float | None = None
    yaw_deg: float | None = None
    """Clockwise from north."""
    pitch_deg: float | None = None
    """Up from the horizon: -90 is straight down."""
    fov_deg: float | None = None
    """Across the upright image's width."""
    roll_deg: float = 0.0
    in_belly: bool = False
    """The camera is fixed looking down, so the angles are the aircraft's and a pitch of 0 is straight down."""
    turn_deg: float = 0.0
    """How far clockwise the stored pixels are turned to stand upright."""
    time_s: float | None = None
    """The camera's clock, read as if it were UTC."""
    model: str = ""
    lens_doubt: str = ""
    """Why `fov_deg` is missing although the frame has lens tags."""

    def filled(self, supplied: Supplied) -> "Tags":
        gaps = [field.name for field in fields(supplied) if getattr(self, field.name) is None]
        return replace(self, **{name: getattr(supplied, name) for name in gaps})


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


def missing(tags: Tags) -> list[str]:
    """What the frame lacks, in the words of the form that supplies it."""
    values = {
        "position": None if tags.longitude is None else tags.latitude,
        "height above ground": tags.height_m,
        "camera pitch": tags.pitch_deg,
        "heading": tags.yaw_deg,
        "field of view": tags.fov_deg,
    }
    return [name for name, value in values.items() if value is None]


def why_unplaced(tags: Tags) -> str:
    if lacks := missing(tags):
        doubt = f" {tags.lens_doubt}" if tags.fov_deg is None and tags.lens_doubt else ""
        return f"Missing: {', '.join(lacks)}.{doubt}"
    if tags.height_m is not None and tags.height_m < MIN_HEIGHT_M:
        return f"Taken at a height of {tags.height_m:g} m, too low to place."
    return f"The camera looks at the horizon. It must point more than {MIN_DEPRESSION_DEG}° down."
