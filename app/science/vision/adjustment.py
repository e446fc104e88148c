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

from app.progress import Progress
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
UNTAGGED_PRIOR = 1e-3  # just enough to keep the system solvable
ITERATIONS = 10
BATCH_LINKS = 200  # derivatives are worked out for this many at a time, so memory does not grow with the survey
STEP = 1e-5  # of the numerical derivatives
YAW, LENS, GROUND = 5, 6, 7  # a frame's unknowns start with east, north, up, and turns about those axes


@dataclass(frozen=True)
class Link:
    """Landmarks that two frames share, as pixels in each."""

    first: int
    second: int
    first_px: np.ndarray
    second_px: np.ndarray


@dataclass(frozen=True)
class _Batch:
    """The landmarks of some links, as parallel arrays."""

    frames: np.ndarray  # (side, landmark)
    points: np.ndarray  # (side × landmark, 2), in focal lengths
    noise_m: np.ndarray


@dataclass(frozen=True)
class _Poses:
    position_m: np.ndarray
    matrix: np.ndarray
    distortion: np.ndarray

    def rays(self, batch: _Batch) -> tuple[np.ndarray, np.ndarray]:
        """For both rays of each landmark: east and north on the ground plane and the camera's height; the slopes."""
        index = batch.frames.ravel()
        slopes, landings = ray_slopes(batch.points, self.matrix[index], self.distortion[index]), self.position_m[index]
        landings[:, :2] += slopes * landings[:, 2:]
        return landings.reshape(2, -1, 3), slopes.reshape(2, -1, 2)


def landmark_noise_m(camera: Camera) -> float:
    return LANDMARK_SIGMA * max(camera.width, camera.height) * camera.scale_m_px


def adjust(
    cameras: Sequence[Camera], has_heading: np.ndarray, links: Sequence[Link], progress: Progress
) -> list[Camera]:
    """The cameras that best fit both their tags and the links."""
    batches = [_batch(cameras, links[start : start + BATCH_LINKS]) for start in range(0, len(links), BATCH_LINKS)]
    tagged_m = np.array([camera.position_m for camera in cameras])
    tagged = Rotation.from_rotvec([camera.rotation for camera in cameras])
    columns, sigma = _layout(cameras)

    def poses(own: np.ndarray) -> _Poses:
        tilt, yaw = Rotation.from_rotvec(own[:, 3:6] * (1, 1, 0)), Rotation.from_rotvec(own[:, 3:6] * (0, 0, 1))
        position_m = tagged_m + own[:, :3] - own[:, [GROUND]] * (0, 0, 1)
        return _Poses(position_m, (tilt * yaw * tagged).as_matrix(), own[:, LENS])

    unknowns = np.zeros(len(sigma))
    unknowns[columns[:, YAW]] = _turns(poses(unknowns[columns]), has_heading, batches)
    for iteration in range(ITERATIONS):
        progress(iteration / ITERATIONS, "Fitting the frames together")
        prior = 1 / sigma**2 / (1 + (unknowns / sigma / 3) ** 2)  # a tag that is far out counts for little
        prior[columns[~has_heading, YAW]] = UNTAGGED_PRIOR
        normal, pull = sparse.diags_array(prior), prior * unknowns
        current, *nudged = (poses(unknowns[columns] + STEP * nudge) for nudge in np.eye(GROUND + 2, GROUND + 1, -1))
        for batch in batches:
            landings, slopes = current.rays(batch)
            derivatives = np.stack([one.rays(batch)[0] - landings for one in nudged], axis=-1) / STEP
            miss, gradient = _weighted_misses(landings, derivatives, slopes, batch.noise_m)
            jacobian = _sparse(gradient, columns[batch.frames], len(sigma))
            normal, pull = normal + jacobian.T @ jacobian, pull + jacobian.T @ miss.ravel()
        unknowns -= spsolve(normal.tocsc(), pull)

    final = poses(unknowns[columns])
    found = zip(
        cameras,
        final.position_m.tolist(),
        Rotation.from_matrix(final.matrix).as_rotvec().tolist(),
        final.distortion,
        strict=True,
    )
    return [replace(c, position_m=tuple(p), rotation=tuple(r), distortion=float(k)) for c, p, r, k in found]


def _batch(cameras: Sequence[Camera], links: Sequence[Link]) -> _Batch:
    counts = [len(link.first_px) for link in links]
    firsts = [cameras[link.first].normalised(link.first_px) for link in links]
    seconds = [cameras[link.second].normalised(link.second_px) for link in links]
    return _Batch(
        frames=np.repeat([(link.first, link.second) for link in links], counts, axis=0).T,
        points=np.vstack(firsts + seconds),
        noise_m=np.repeat([landmark_noise_m(cameras[link.first]) for link in links], counts),
    )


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


def _turns(tagged: _Poses, has_heading: np.ndarray, batches: Sequence[_Batch]) -> np.ndarray:
    """How far each frame must turn about its nadir, however wrong its yaw.

    With points as complex numbers, turning and scaling a frame is one product, so the problem is linear and needs no
    starting guess. The unknowns are each frame's shift, then the change in its factor.
    """
    count, nadir = len(has_heading), tagged.position_m @ (1, 1j, 0)
    normal = sparse.diags_array(np.r_[np.full(count, 1 / GPS_SIGMA_M**2), np.where(has_heading, 1, UNTAGGED_PRIOR)])
    pull = np.zeros(2 * count, complex)
    for batch in batches:
        ground = tagged.rays(batch)[0] @ (1, 1j, 0)
        gradient = np.stack([np.ones_like(ground), ground - nadir[batch.frames]], axis=-1) * np.reshape(
            [1, -1], (2, 1, 1)
        )
        columns = np.stack([batch.frames, count + batch.frames], axis=-1)
        jacobian = _sparse(gradient[:, :, None], columns, 2 * count) / ROUGH_SIGMA_M
        normal = normal + jacobian.conj().T @ jacobian
        pull += jacobian.conj().T @ (ground[1] - ground[0]) / ROUGH_SIGMA_M
    return np.angle(1 + spsolve(normal.tocsc(), pull)[count:])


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
