"""Positions, sizes and range errors from pixels on pairs of cameras, one above the other."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from app.errors import BadInput
from app.progress import Progress, silent
from app.science.flight.smoothing import kernel, super_smooth
from app.science.flight.tracks import Tracks
from app.science.selection.parallel import side_by_side

PIXEL_SIGMA = 0.6  # of a detection's centre on one camera: half a pixel of jitter, then rounding
DISPARITY_SIGMA_PX = math.sqrt(2) * PIXEL_SIGMA
LEAST_DISPARITY_PX = 0.5  # anything farther away is put at the range where its two images are this far apart
MISMATCH_SIGMAS = 6  # a disparity this far from what is possible, or from both its neighbours, is a false match
BASS = 0.0  # the smoother's own default
WITH_BIAS = 1.25  # at its best span a running line's squared bias is a quarter of its variance
TRACKS_PER_TASK = 256

# A sighting is a direction (a unit vector) and the inverse of the range, whose error unlike the range's is symmetric
# and the same near and far; then that error, and the solid angle of a pixel.
EAST, NORTH, UP, NEARNESS, NEARNESS_SIGMA, PIXEL_SR = range(6)


@dataclass(frozen=True)
class Module:
    """Two like pinhole cameras. The bottom one is at `x, y, z` and the top one `baseline_m` straight above it."""

    name: str
    x: float
    y: float
    z: float
    azimuth_deg: float  # clockwise from north
    tilt_deg: float  # up from level
    baseline_m: float
    width_px: float
    height_px: float
    focal_px: float

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self)[1:])):
            raise BadInput(f"Module {self.name} needs a number for each of its measures.")
        if min(self.baseline_m, self.width_px, self.height_px, self.focal_px) <= 0:
            raise BadInput(f"Module {self.name} needs a baseline, image size and focal length above zero.")
        if abs(self.tilt_deg) >= 90:
            raise BadInput(f"Module {self.name} needs a tilt between -90° and 90°.")


@dataclass(frozen=True)
class Detections:
    """Track `i` owns samples `offsets[i]:offsets[i + 1]`, in strictly rising time."""

    offsets: np.ndarray
    time_s: np.ndarray
    module: np.ndarray  # each sample's index in the rig
    pixels: np.ndarray  # (samples, 4): x_top, y_top, x_bottom, y_bottom, with y growing downward
    size_px: np.ndarray


def triangulate(
    rig: Sequence[Module], detections: Detections, smooth: bool = False, progress: Progress = silent
) -> Tracks:
    """Each sample's position from its own pixels, so that nothing depends on later ones; or denoised, with `smooth`.

    Leave out the samples that `impossible` marks. Each track is seen from the module that saw it first.
    """
    cameras, offsets = _cameras(rig), np.array(detections.offsets, np.int64)
    module, pixels = np.array(detections.module, np.int32), _floats(detections.pixels)
    time_s, size_px = _floats(detections.time_s), _floats(detections.size_px)
    unfilled = np.empty((len(time_s), 3)), size_px, np.empty(len(time_s)), np.empty(len(time_s))
    tracks = Tracks(offsets, cameras[module[offsets[:-1]], :3], time_s, *unfilled)
    results = tracks.position_m, tracks.area_m2, tracks.range_sigma_m

    def locate(first: int) -> None:
        some = slice(first, first + TRACKS_PER_TASK + 1)
        _locate(cameras, offsets[some], time_s, module, pixels, size_px, smooth, *results)

    side_by_side(locate, range(0, len(tracks), TRACKS_PER_TASK), progress, "Triangulating")
    return tracks


def impossible(rig: Sequence[Module], module: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which samples lie outside the image, and which have rays that part instead of meeting."""
    return _impossible(_cameras(rig), np.array(module, np.int32), _floats(pixels))


def _floats(values: np.ndarray) -> np.ndarray:
    """Numba compiles anew for each type and memory layout, so the kernels are given only one."""
    return np.require(values, float, ("C", "W"))


def _cameras(rig: Sequence[Module]) -> np.ndarray:
    """A row per module: the baseline's middle, sine and cosine of azimuth and of tilt, then the four lengths."""
    rows = []
    for module in rig:
        angles = math.radians(module.azimuth_deg), math.radians(module.tilt_deg)
        turn = [function(angle) for angle in angles for function in (math.sin, math.cos)]
        lengths = module.baseline_m, module.width_px, module.height_px, module.focal_px
        rows.append([module.x, module.y, module.z + module.baseline_m / 2, *turn, *lengths])
    return np.array(rows, float)


@kernel
def _impossible(cameras: np.ndarray, module: np.ndarray, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    outside, parting = np.empty(len(module), np.bool_), np.empty(len(module), np.bool_)
    for i, m in enumerate(module):
        x_top, y_top, x_bottom, y_bottom = pixels[i, 0], pixels[i, 1], pixels[i, 2], pixels[i, 3]
        sin_tilt, cos_tilt = cameras[m, 5], cameras[m, 6]
        width, height, focal = cameras[m, 8], cameras[m, 9], cameras[m, 10]
        before = min(x_top, y_top, x_bottom, y_bottom) < -1
        outside[i] = before or max(x_top, x_bottom) > width + 1 or max(y_top, y_bottom) > height + 1
        ahead = focal * cos_tilt > (height / 2 - y_top) * sin_tilt  # past the zenith the images swap
        parting[i] = (y_top - y_bottom) * (1 if ahead else -1) < -MISMATCH_SIGMAS * DISPARITY_SIGMA_PX
    return outside, parting


@kernel
def _locate(
    cameras: np.ndarray,
    offsets: np.ndarray,
    time_s: np.ndarray,
    module: np.ndarray,
    pixels: np.ndarray,
    size_px: np.ndarray,
    smooth: bool,
    position_m: np.ndarray,
    area_m2: np.ndarray,
    range_sigma_m: np.ndarray,
) -> None:
    for track in range(len(offsets) - 1):
        start, end = offsets[track], offsets[track + 1]
        seen = _sightings(cameras, module[start:end], pixels[start:end])
        path, sigma = seen[:NEARNESS_SIGMA], seen[NEARNESS_SIGMA]
        if smooth:
            path, sigma = _denoised(time_s[start:end], path, sigma)
        for i in range(end - start):
            range_m = 1 / max(path[NEARNESS, i], seen[NEARNESS_SIGMA, i] * (LEAST_DISPARITY_PX / DISPARITY_SIGMA_PX))
            reach_m = range_m / math.sqrt(path[EAST, i] ** 2 + path[NORTH, i] ** 2 + path[UP, i] ** 2)
            for axis in range(3):
                position_m[start + i, axis] = cameras[module[start], axis] + reach_m * path[axis, i]
            range_sigma_m[start + i] = sigma[i] * range_m**2
            area_m2[start + i] = size_px[start + i] * seen[PIXEL_SR, i] * range_m**2


@kernel
def _sightings(cameras: np.ndarray, module: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """One track's sightings, all from its first module, so that they do not jump when the next takes over."""
    seen = np.empty((6, len(module)))
    for i, m in enumerate(module):
        sin_azimuth, cos_azimuth, sin_tilt, cos_tilt = cameras[m, 3], cameras[m, 4], cameras[m, 5], cameras[m, 6]
        baseline_m, width, height, focal = cameras[m, 7], cameras[m, 8], cameras[m, 9], cameras[m, 10]
        # Each camera's ray, as right, ahead and up, in pixels.
        right_t, rise_t = pixels[i, 0] - width / 2, height / 2 - pixels[i, 1]
        right_b, rise_b = pixels[i, 2] - width / 2, height / 2 - pixels[i, 3]
        ahead_t, up_t = focal * cos_tilt - rise_t * sin_tilt, focal * sin_tilt + rise_t * cos_tilt
        ahead_b, up_b = focal * cos_tilt - rise_b * sin_tilt, focal * sin_tilt + rise_b * cos_tilt
        level_t, level_b = math.sqrt(right_t**2 + ahead_t**2) + 1e-9, math.sqrt(right_b**2 + ahead_b**2) + 1e-9
        # By the law of sines the rays meet at (right, ahead, up) / w from the middle of the baseline.
        right, ahead = level_t * right_b + level_b * right_t, level_t * ahead_b + level_b * ahead_t
        w = 2 * (level_t * up_b - level_b * up_t) / baseline_m
        east = right * cos_azimuth + ahead * sin_azimuth + w * (cameras[m, 0] - cameras[module[0], 0])
        north = ahead * cos_azimuth - right * sin_azimuth + w * (cameras[m, 1] - cameras[module[0], 1])
        up = level_t * up_b + level_b * up_t + w * (cameras[m, 2] - cameras[module[0], 2])
        scale = 1 / math.sqrt(east**2 + north**2 + up**2)
        seen[EAST, i], seen[NORTH, i], seen[UP, i], seen[NEARNESS, i] = (
            east * scale,
            north * scale,
            up * scale,
            w * scale,
        )
        ray_px = math.sqrt(level_b**2 + up_b**2)
        seen[NEARNESS_SIGMA, i] = DISPARITY_SIGMA_PX * focal / (baseline_m * level_b * ray_px)
        seen[PIXEL_SR, i] = focal / ray_px**3
    return seen


@kernel
def _denoised(time_s: np.ndarray, path: np.ndarray, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The smoothed path, and the error left in its nearness: the scatter about it, averaged over the span used."""
    n = len(time_s)
    for i in range(1, n - 1):
        before, after = path[NEARNESS, i] - path[NEARNESS, i - 1], path[NEARNESS, i] - path[NEARNESS, i + 1]
        if before * after > 0 and min(abs(before), abs(after)) > MISMATCH_SIGMAS * sigma[i] + abs(before - after):
            for row in range(len(path)):
                path[row, i] = (path[row, i - 1] + path[row, i + 1]) / 2
    smoothed, spans = super_smooth(time_s, path, BASS)
    squares = 0.0
    for i in range(n):
        squares += ((path[NEARNESS, i] - smoothed[NEARNESS, i]) / sigma[i]) ** 2
    scatter = WITH_BIAS * max(squares / n, 1.0)  # a few samples can agree by chance
    left = np.empty(n)
    for i in range(n):
        window = max(spans[NEARNESS, i] * n, min(n, 5))
        off_centre = max(1 - 2 * min(i, n - 1 - i) / window, 0.0)  # a line is less sure at its ends
        left[i] = sigma[i] * math.sqrt(scatter * min((1 + 3 * off_centre**2) / window, 1.0))
    return smoothed, left
