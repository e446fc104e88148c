"""True flights as pixels on the cameras of a stereo rig."""

from collections.abc import Sequence

import numpy as np

from app.science.flight.stereo import Detections, Module
from app.science.flight.tracks import Tracks, offsets_of

JITTER_PX = 0.5  # of a detection's centre, before rounding
SIZE_SPREAD = 0.22  # of the pixel count from frame to frame
MISSED = 0.04  # the share of frames in which the object is not found


def ring(baseline_m: float = 4.0) -> list[Module]:
    """Eight 4K modules around a tower at the origin, as in the paper. They see up to about 40° above the horizon."""
    modules = []
    for n, azimuth_deg in enumerate(range(0, 360, 45)):
        x, y = (round(3 * float(turn(np.radians(azimuth_deg))), 2) for turn in (np.sin, np.cos))
        modules.append(Module(f"M{n + 1}", x, y, 5.0, azimuth_deg, 19.0, baseline_m, 3840, 2160, 2800))
    return modules


def photograph(truth: Tracks, rig: Sequence[Module], rng: np.random.Generator) -> tuple[Detections, np.ndarray]:
    """What the module that faces each sample detects, and the indices of the tracks that were seen at all."""
    places = np.array([(module.x, module.y, module.z) for module in rig])
    azimuth, tilt = np.radians([(module.azimuth_deg, module.tilt_deg) for module in rig]).T
    forward = np.column_stack([np.sin(azimuth) * np.cos(tilt), np.cos(azimuth) * np.cos(tilt), np.sin(tilt)])
    right = np.column_stack([np.cos(azimuth), -np.sin(azimuth), np.zeros(len(rig))])
    facing = (truth.position_m @ forward.T - (places * forward).sum(axis=1)).argmax(axis=1)

    pixels, size_px = np.empty((len(facing), 4)), np.empty(len(facing))
    seen = rng.random(len(facing)) >= MISSED
    for n, module in enumerate(rig):
        mine = np.flatnonzero(facing == n)
        axes = np.array([right[n], np.cross(forward[n], right[n]), forward[n]])  # the image's y runs downward
        frame = np.array([module.width_px, module.height_px])
        for columns, height_m in ((slice(0, 2), module.baseline_m), (slice(2, 4), 0)):
            ray = (truth.position_m[mine] - places[n] - (0, 0, height_m)) @ axes.T
            spot = np.rint(rng.normal(frame / 2 + module.focal_px * ray[:, :2] / ray[:, 2:], JITTER_PX))
            pixels[mine, columns] = spot
            seen[mine] &= (ray[:, 2] > 0) & ((spot >= 0) & (spot < frame)).all(axis=1)
        size_px[mine] = truth.area_m2[mine] * module.focal_px**2 * np.linalg.norm(ray, axis=1) / ray[:, 2] ** 3
    size_px = np.maximum(1, np.rint(size_px * rng.lognormal(0, SIZE_SPREAD, len(facing))))
    which, lengths = np.unique(truth.owner[seen], return_counts=True)
    return Detections(offsets_of(lengths), truth.time_s[seen], facing[seen], pixels[seen], size_px[seen]), which
