"""Moves cameras until the rays through each shared landmark meet, while GPS holds the whole in place.

This is a bundle adjustment with the landmarks eliminated. Two rays that miss each other on the ground plane miss
across their baseline because a camera is wrong, but along it mostly because the landmark is on a tree or a slope.
The first miss is held tightly and the second loosely, so only cameras are unknowns and the system stays sparse.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve
from scipy.spatial.transform import Rotation

from app.science.vision.camera import Camera, ray_slopes

GPS_SIGMA_M = 1.5
BAROMETER_SIGMA_M = 1.0
TAKE_OFF_SIGMA = 0.25  # of the height: the tags measure from the take-off point, which need not be level with the field
TILT_SIGMA_RAD = np.radians(2)
YAW_SIGMA_RAD = np.radians(5)
DISTORTION_SIGMA = 0.05
RELIEF_SIGMA_M = 1.0
ROUGH_SIGMA_M = 2.0  # a landmark's miss while tilt and relief are still ignored
LANDMARK_SIGMA = 0.0015  # of the image's longer side
ITERATIONS = 10
STEP = 1e-5  # of the numerical derivatives
YAW, LENS, GROUND = 5, 6, 7  # a frame's unknowns start with east, north, up, and turns about those axes


@dataclass(frozen=True)
class Link:
    """Landmarks that two frames share, as pixels in each."""

    first: int
    second: int
    first_px: np.ndarray
    second_px: np.ndarray


def adjust(cameras: Sequence[Camera], has_heading: np.ndarray, links: Sequence[Link]) -> list[Camera]:
    """The cameras that best fit both their tags and the links."""
    frames = np.hstack([np.repeat([[link.first], [link.second]], len(link.first_px), axis=1) for link in links])
    points = np.vstack(
        [cameras[link.first].normalised(link.first_px) for link in links]
        + [cameras[link.second].normalised(link.second_px) for link in links]
    )
    tagged_m = np.array([camera.position_m for camera in cameras])
    tagged = Rotation.from_rotvec([camera.rotation for camera in cameras])
    noise_m = np.array([LANDMARK_SIGMA * max(c.width, c.height) * c.scale_m_px for c in cameras])[frames].max(axis=0)
    columns, sigma = _layout(cameras)
    unknowns = np.zeros(len(sigma))

    def poses(own: np.ndarray) -> tuple[np.ndarray, Rotation]:
        tilt, yaw = Rotation.from_rotvec(own[:, 3:6] * (1, 1, 0)), Rotation.from_rotvec(own[:, 3:6] * (0, 0, 1))
        return tagged_m + own[:, :3] - own[:, [GROUND]] * (0, 0, 1), tilt * yaw * tagged

    def rays(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For both rays of each landmark: east and north on the ground plane and the camera's height; the slopes."""
        position_m, rotation = poses(own)
        index = frames.ravel()
        slopes = ray_slopes(points, rotation.as_matrix()[index], own[index, LENS])
        landings = position_m[index] + np.c_[slopes * position_m[index, 2:], np.zeros(len(index))]
        return landings.reshape(2, -1, 3), slopes.reshape(2, -1, 2)

    landings, _ = rays(unknowns[columns])
    unknowns[columns[:, YAW]] = _turns(tagged_m[:, :2], has_heading, frames, landings[..., :2])
    for _ in range(ITERATIONS):
        own = unknowns[columns]
        landings, slopes = rays(own)
        nudged = np.stack([rays(own + STEP * nudge)[0] for nudge in np.eye(own.shape[1])], axis=-1)
        miss, gradient = _weighted_misses(landings, (nudged - landings[..., None]) / STEP, slopes, noise_m)
        jacobian = _sparse(gradient, columns[frames], len(sigma))
        prior = 1 / sigma**2 / (1 + (unknowns / sigma / 3) ** 2)  # a tag that is far out counts for little
        prior[columns[~has_heading, YAW]] = 1e-3
        normal = jacobian.T @ jacobian + sparse.diags_array(prior)
        unknowns -= spsolve(normal.tocsc(), jacobian.T @ miss.ravel() + prior * unknowns)

    position_m, rotation = poses(unknowns[columns])
    found = zip(cameras, position_m.tolist(), rotation.as_rotvec().tolist(), unknowns[columns[:, LENS]], strict=True)
    return [replace(c, position_m=tuple(p), rotation=tuple(r), distortion=float(k)) for c, p, r, k in found]


def _layout(cameras: Sequence[Camera]) -> tuple[np.ndarray, np.ndarray]:
    """Which unknowns belong to each frame, and how far from its tag each unknown is expected to be.

    Frames from one lens share its distortion, and the height of the ground over their take-off point.
    """
    count = len(cameras)
    _, lens = np.unique([(camera.width, round(camera.focal_px)) for camera in cameras], axis=0, return_inverse=True)
    lenses = lens.max() + 1
    pose_sigma = [GPS_SIGMA_M, GPS_SIGMA_M, BAROMETER_SIGMA_M, TILT_SIGMA_RAD, TILT_SIGMA_RAD, YAW_SIGMA_RAD]
    take_off_sigma_m = TAKE_OFF_SIGMA * np.median([camera.position_m[2] for camera in cameras])
    poses = np.arange(count * len(pose_sigma)).reshape(count, -1)
    columns = np.c_[poses, poses.size + lens, poses.size + lenses + lens]
    return columns, np.r_[np.tile(pose_sigma, count), np.repeat([DISTORTION_SIGMA, take_off_sigma_m], lenses)]


def _turns(nadir_m: np.ndarray, has_heading: np.ndarray, frames: np.ndarray, ground_m: np.ndarray) -> np.ndarray:
    """How far each frame must turn about its nadir, however wrong its yaw.

    With points as complex numbers, turning and scaling a frame is one product, so the problem is linear and needs no
    starting guess.
    """
    count, ground = len(nadir_m), ground_m @ (1, 1j)
    offset = ground - (nadir_m @ (1, 1j))[frames]
    gradient = np.stack([np.ones_like(offset), offset], axis=-1) * np.reshape([1, -1], (2, 1, 1))
    jacobian = _sparse(gradient[:, :, None], np.stack([frames, count + frames], axis=-1), 2 * count) / ROUGH_SIGMA_M
    prior = np.r_[np.full(count, 1 / GPS_SIGMA_M**2), np.where(has_heading, 1, 1e-3)]
    normal = jacobian.conj().T @ jacobian + sparse.diags_array(prior)
    change = spsolve(normal.tocsc(), jacobian.conj().T @ (ground[1] - ground[0]) / ROUGH_SIGMA_M)
    return np.angle(1 + change[count:])


def _weighted_misses(
    landings: np.ndarray, derivatives: np.ndarray, slopes: np.ndarray, noise_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each landmark's miss along and across its baseline, in sigmas, and its gradient by each side's unknowns."""
    miss_m = landings[0, :, :2] - landings[1, :, :2]
    axes, parallax = baseline_axes(slopes[0] - slopes[1])
    weights = axes / np.stack([np.hypot(noise_m, parallax * RELIEF_SIGMA_M), noise_m], axis=1)[..., None]
    weights /= np.sqrt(1 + (weights @ miss_m[..., None]) ** 2)  # Cauchy: wrong matches and tree tops count for little
    # Misses are taken relative to the cameras' height, or shrinking the whole survey would seem to improve it.
    by_height = (miss_m / landings[..., 2].sum(axis=0)[:, None])[..., None] * derivatives[:, :, 2:]
    gradient = derivatives[:, :, :2] * np.reshape([1, -1], (2, 1, 1, 1)) - by_height
    return weights @ miss_m[..., None], weights @ gradient


def baseline_axes(slope_gap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of rays: unit vectors along and across their baseline, and their miss per metre of relief."""
    angle = np.arctan2(slope_gap[:, 1], slope_gap[:, 0])
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([np.c_[cos, sin], np.c_[-sin, cos]], axis=1), np.hypot(*slope_gap.T)


def _sparse(gradient: np.ndarray, columns: np.ndarray, unknowns: int) -> sparse.csr_array:
    """The Jacobian from a (side, landmark, residual, unknown) gradient and (side, landmark, unknown) columns."""
    rows = np.arange(gradient.shape[1] * gradient.shape[2]).reshape(1, *gradient.shape[1:3], 1)
    rows, columns = np.broadcast_arrays(rows, columns[:, :, None])
    return sparse.csr_array((gradient.ravel(), (rows.ravel(), columns.ravel())), shape=(rows.max() + 1, unknowns))
