from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from app.science.flight import features as module
from app.science.flight.features import FAMILIES, features
from app.science.flight.paper_features import spherical
from app.science.flight.simulator import simulate
from app.science.flight.tracks import Tracks
from tests.science.flight.paths import helix, measured, seconds, track


def test_spherical_coordinates_are_from_the_zenith_and_from_north():
    range_m, polar, azimuth = spherical(np.array([[0, 0, 5], [3, 0, 0], [0, -4, 4.0]]))
    assert range_m == approx([5, 3, 32**0.5])
    assert np.degrees(polar) == approx([0, 90, 45])
    assert np.degrees(azimuth[1:]) == approx([90, 180])


def test_the_papers_features_of_a_circle_around_the_sensor():
    t = seconds(20, 16)
    azimuth = np.pi - 0.2 + 0.02 * t  # through due south, where the angle wraps
    circle = track(t, 50 + 280 * np.sin(azimuth), 280 * np.cos(azimuth), 220)
    circle = replace(circle, sensor_m=np.array([[50.0, 0, 10]]), size_px=np.full(len(t), 9.0))
    found = measured(circle, "paper")
    expected = {
        "hist_polar_rate_5": 100,
        "hist_azimuth_rate_8": 100,
        "avg_polar_rate_4": 0,  # its range is 350 m
        "avg_azimuth_rate_4": 0.02,
        "avg_polar_4": np.arctan2(280, 210),
        "avg_size_4": np.log(10),
        "avg_polar_arc_4": 0,
        "avg_azimuth_arc_4": 280 * 0.02 * 2,
    }
    rest = {name: np.nan if name.startswith("avg") else 0 for name in found}
    assert len(found) == 78
    assert found == approx(rest | expected, abs=1e-4, nan_ok=True)


def test_the_papers_outer_bins_take_faster_rates_and_variances_follow_the_swing():
    t = seconds(40, 16)
    polar = 1 + 0.3 * np.sin(2 * np.pi * t / 19)
    found = measured(track(t, 0, 250 * np.sin(polar), 250 * np.cos(polar)), "paper")
    histogram = [found[f"hist_polar_rate_{n}"] for n in range(1, 10)]
    assert sum(histogram) == approx(100)
    assert min(histogram[0], histogram[-1]) > 45
    assert found["var_polar"] == approx(polar.var(), rel=1e-4)
    assert found["avg_polar_arc_3"] == approx(250 * 2 * 1.2 / 19, rel=0.01)  # 1.2 rad in each period


@pytest.mark.parametrize(
    "t",
    [
        seconds(40),
        seconds(40, 0.75),
        seconds(40, 16),
        seconds(40, 30),
        np.cumsum(np.random.default_rng(0).uniform(0.02, 0.9, 90)),
    ],
    ids=["1 Hz", "0.75 Hz", "16 Hz", "30 Hz", "irregular"],
)
def test_a_thermal_measures_the_same_at_any_rate(t):
    found = measured(helix(t, wind_m_s=3))
    expected = {"airspeed_mean": 12, "climb_mean": 1.5, "turn_rate_mean": 19.1, "turn_pull_mean": 4, "wind": 3}
    assert {name: found[name] for name in expected} == approx(expected, rel=0.06)
    assert found["turn_bias"] == 1
    assert np.isnan([found["area"], found["wingbeat"]]).all()


def test_kinematics_do_not_depend_on_the_view():
    flights = simulate(20, sensor="radar").tracks
    mirrored_and_turned = np.array([[0.6, 0.8, 0], [0.8, -0.6, 0], [0, 0, 1]])
    moved = replace(
        flights, position_m=flights.position_m @ mirrored_and_turned + (900, -40, 70), time_s=flights.time_s + 3600.25
    )
    assert features(moved)[1] == approx(features(flights)[1], rel=1e-4, abs=1e-4, nan_ok=True)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_track_measures_the_same_alone_as_in_any_batch(family, monkeypatch):
    flights = simulate(12, duration_s=(2, 20)).tracks
    alone = np.vstack([features(flights.take(np.array([n])), family)[1] for n in range(12)])
    monkeypatch.setattr(module, "SAMPLES_AT_ONCE", 500)
    assert features(flights, family)[1] == approx(alone, rel=1e-4, abs=1e-6, nan_ok=True)


def test_a_gap_a_perch_and_a_wild_position_do_not_change_the_speed():
    t = seconds(60)
    gap = track(np.append(t, t + 3e7), np.append(10 * t, 5000 + 10 * t), 0, 50)
    perch = track(t, 10 * np.maximum(t - 30, 0), 0, 50)
    wild = track(t, 10 * t, np.where(t == 20, 400, 0), 50)
    assert [measured(one)["speed_mean"] for one in (gap, perch, wild)] == approx([10, 10, 10], rel=0.1)
    assert measured(wild)["turn_pull_mean"] == approx(0, abs=1e-6)


def flapping(rate_hz, beat_hz, depth, seed=0):
    rng = np.random.default_rng(seed)
    t = seconds(20, rate_hz)
    t = t[rng.random(len(t)) > 0.05]
    size_px = 40 * (1 + depth * np.sin(2 * np.pi * beat_hz * t)) * rng.lognormal(0, 0.15, len(t))
    return replace(track(t, 200 * np.sin(t / 20), 200 * np.cos(t / 20), 0), size_px=size_px)


@pytest.mark.parametrize(("rate_hz", "beat_hz"), [(10, 2.7), (16, 3.3), (16, 6.1), (30, 12.4)])
def test_wingbeat_is_found_in_the_size(rate_hz, beat_hz):
    assert measured(flapping(rate_hz, beat_hz, 0.25))["wingbeat"] == approx(beat_hz, abs=0.2)


def test_no_wingbeat_is_made_up_from_noise_or_slow_sampling():
    assert np.isnan(measured(flapping(5, 3.3, 0.25))["wingbeat"])
    assert sum(measured(flapping(16, 3, 0, seed))["wingbeat"] > 0 for seed in range(100)) <= 1


def test_size_is_the_area_where_known_and_else_pixels_scaled_by_range():
    bird = flapping(16, 3, 0)
    assert measured(bird)["size_at_100m"] == approx(160, rel=0.05)
    found = measured(replace(bird, area_m2=np.full(len(bird.time_s), 0.3)))
    assert (found["area"], found["size_at_100m"]) == approx((0.3, np.nan), nan_ok=True)


steps = st.tuples(st.sampled_from([1e-3, 0.04, 1, 3.9, 5, 1e8]), *[st.sampled_from([0, 1, -30, 1e6])] * 3)


@settings(max_examples=60)
@given(st.lists(st.lists(steps, min_size=1, max_size=12), min_size=1, max_size=3))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_tracks_give_numbers_or_gaps(walks):
    tracks = Tracks.concatenate([track(*np.cumsum(walk, axis=0, dtype=float).T) for walk in walks])
    for family, names in FAMILIES.items():
        matrix = features(tracks, family)[1]
        assert matrix.shape == (len(walks), len(names))
        assert not np.isinf(matrix).any()
