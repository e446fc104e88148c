from dataclasses import replace

import numpy as np
import pytest

from app.errors import BadInput
from app.science.flight.stereo import PIXEL_SIGMA, Detections, impossible, triangulate
from tests.science.flight.stereo_scene import RIG, crossing, project


def located(time_s, module, pixels, smooth=False, rig=RIG, tracks=1):
    offsets = np.arange(tracks + 1) * (len(time_s) // tracks)
    return triangulate(rig, Detections(offsets, time_s, module, pixels, np.full(len(time_s), 90.0)), smooth)


@pytest.mark.parametrize("tilt_deg", [-10, 22, 80])
def test_exact_pixels_give_exact_positions(tilt_deg):
    module = replace(RIG[1], tilt_deg=tilt_deg)
    azimuth, tilt = np.radians([45, tilt_deg])
    axis = np.array([np.sin(azimuth) * np.cos(tilt), np.cos(azimuth) * np.cos(tilt), np.sin(tilt)])
    points_m = 200 * axis + np.random.default_rng(0).uniform(-35, 35, (200, 3))
    index, pixels = np.zeros(200, int), project(module, points_m)
    assert not np.any(impossible([module], index, pixels))
    assert np.allclose(located(np.arange(200.0), index, pixels, rig=[module]).position_m, points_m, atol=1e-3)


def test_a_track_passes_between_modules_without_a_jump():
    time_s, path_m, module, pixels = crossing()
    assert set(module) == {0, 1}
    tracks = located(time_s, module, pixels, smooth=True)
    assert np.abs(tracks.position_m - path_m).max() < 0.3
    assert tracks.sensor_m.tolist() == [[0, 3, 8]]


@pytest.mark.parametrize(("smooth", "median_error_m"), [(False, 8), (True, 1.5)])
def test_the_stated_range_error_is_the_real_one(smooth, median_error_m):
    time_s, path_m, module, pixels = (np.concatenate([column] * 300) for column in crossing())
    noisy = pixels + np.random.default_rng(0).normal(0, PIXEL_SIGMA, pixels.shape)
    tracks = located(time_s, module, noisy, smooth, tracks=300)
    error_m = np.linalg.norm(tracks.position_m - path_m, axis=1)
    assert np.median(error_m) < median_error_m
    assert np.sqrt(np.mean((error_m / tracks.range_sigma_m) ** 2)) == pytest.approx(1, abs=0.25)


def test_range_error_grows_with_range_squared_and_area_is_physical():
    level = [replace(RIG[0], tilt_deg=0)]
    pixels = project(level[0], np.array([[0, 303, 8], [0, 603, 8]]))
    tracks = located(np.arange(2.0), np.zeros(2, int), pixels, rig=level)
    assert tracks.range_sigma_m[1] / tracks.range_sigma_m[0] == pytest.approx(4, rel=1e-3)
    assert tracks.area_m2 == pytest.approx([0.9, 3.6], rel=1e-3)  # 90 pixels of 0.1 m and of 0.2 m


def test_without_smoothing_later_samples_change_nothing():
    time_s, _, module, pixels = crossing()
    whole, start = located(time_s, module, pixels.round()), located(time_s[:50], module[:50], pixels[:50].round())
    assert np.array_equal(whole.position_m[:50], start.position_m)


def test_one_false_match_does_not_bend_the_track():
    time_s, path_m, module, pixels = crossing()
    pixels[100, :2] += 300
    assert np.abs(located(time_s, module, pixels, smooth=True).position_m - path_m).max() < 0.3


def test_parallel_rays_are_far_away_and_say_so():
    tracks = located(np.zeros(1), np.zeros(1, int), np.array([[1920.0, 1080, 1920, 1080]]))
    range_m = np.linalg.norm(tracks.position_m[0])
    assert 10_000 < range_m < 30_000
    assert tracks.range_sigma_m[0] > range_m


@pytest.mark.parametrize("fault", [{"baseline_m": 0}, {"focal_px": -1}, {"tilt_deg": 90}, {"x": float("nan")}])
def test_an_impossible_module_is_refused(fault):
    with pytest.raises(BadInput, match="Module N needs"):
        replace(RIG[0], **fault)
