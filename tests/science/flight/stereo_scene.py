"""A rig, and a forward model of it that shares no code with the triangulation."""

import numpy as np

from app.science.flight.stereo import Module

RIG = [Module("N", 0, 3, 6, 0, 22, 4, 3840, 2160, 3000), Module("NE", 2, 2, 6, 45, 22, 4, 3840, 2160, 3000)]


def project(module, position_m):
    azimuth, tilt = np.radians([module.azimuth_deg, module.tilt_deg])
    forward = np.array([np.sin(azimuth) * np.cos(tilt), np.cos(azimuth) * np.cos(tilt), np.sin(tilt)])
    right = np.array([np.cos(azimuth), -np.sin(azimuth), 0])
    pixels = []
    for z in (module.z + module.baseline_m, module.z):
        ray = position_m - np.array([module.x, module.y, z])
        scale = module.focal_px / (ray @ forward)
        pixels += [
            module.width_px / 2 + ray @ right * scale,
            module.height_px / 2 + ray @ np.cross(forward, right) * scale,
        ]
    return np.stack(pixels, axis=-1)


def crossing(range_m=350):
    """20 s at 16 Hz of a bird that passes from one module to the next: times, positions, modules and pixels."""
    time_s = np.arange(320) / 16
    path_m = np.stack([12 * time_s, range_m + 20 * np.sin(time_s / 4), 110 + time_s], axis=1)
    module = (path_m[:, 0] > 0.41 * range_m).astype(int)
    return time_s, path_m, module, np.where(module[:, None], project(RIG[1], path_m), project(RIG[0], path_m))
