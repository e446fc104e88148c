from dataclasses import replace

import numpy as np
import pytest
import shapely

from app.errors import BadInput
from app.science.conflict.entry import entries, expected_path_m, gaps_m
from app.science.conflict.filtering import course_of, steadied
from app.science.flight.simulator import simulate
from tests.science.conflict.flights import RUNWAY, TURBINE, circling, straight, track


def chance(flight, asset=TURBINE, delay_s=0.0):
    return entries(course_of(flight), [asset], np.array([delay_s])).probability[0, 0]


def test_a_circle_is_followed_at_its_newest_point_and_drawn_ahead():
    course = course_of(circling((5, 6, 7), np.pi / 2, 0.3))
    assert course.position_m[0] == pytest.approx([5, 6, 7])
    assert (course.velocity_m_s[0], course.turn_rad_s[0]) == pytest.approx((12j, 0.3), rel=0.01)
    assert expected_path_m(course, 10)[0, -1, 0] < -40  # it flies north and bears left


@pytest.mark.parametrize("rate_hz", [0.25, 1, 16])
def test_the_course_does_not_depend_on_the_sample_rate(rate_hz):
    course = course_of(straight((0, 0, 100), (3, -4, 1), rate_hz=rate_hz))
    assert (course.velocity_m_s[0], course.climb_m_s[0], course.turn_rad_s[0]) == pytest.approx(
        (3 - 4j, 1, 0), abs=1e-6
    )


def test_range_noise_is_filtered_with_an_honest_error_and_a_false_match_ignored():
    true = straight((0, 600, 100), (0, -12, 0), rate_hz=16)
    range_m = np.linalg.norm(true.position_m, axis=1)
    seen_m = 1 / (1 / range_m + np.random.default_rng(0).normal(0, 7e-5, len(range_m)))
    seen_m[-5] = 20_000
    noisy = replace(true, position_m=true.position_m * (seen_m / range_m)[:, None], range_sigma_m=7e-5 * seen_m**2)
    found = steadied(noisy)
    error_m = np.linalg.norm(found.position_m - true.position_m, axis=1)
    assert np.median(error_m) < np.median(abs(seen_m - range_m)) / 4
    assert error_m[-1] < 3 * found.range_sigma_m[-1] < noisy.range_sigma_m[-1] * 1.5


def test_coming_counts_for_more_than_going_and_passing_overhead_for_little():
    assert chance(straight((-140, 0, 120), (12, 0, 0))) > 0.7
    assert chance(straight((-200, 0, 120), (-12, 0, 0))) < 0.001
    assert chance(straight((-60, 0, 320), (12, 0, 0))) < 0.001
    assert chance(straight((-60, 0, 320), (12, 0, 0)), replace(TURBINE, ground_m=200)) == 1


def test_a_circling_bird_that_faces_away_is_still_a_risk():
    away = chance(straight((-125, 0, 120), (-12, 0, 0)))
    assert chance(circling((-125, 0, 120), np.pi, 0.45)) > max(0.1, 3 * away)


def test_range_error_counts_along_the_line_of_sight_only():
    flight = replace(straight((0, 280, 120), (12, 0, 0)), range_sigma_m=np.full(21, 80.0))
    along, across = (chance(replace(flight, sensor_m=np.array([at]))) for at in ((0, 900, 120.0), (900, 280, 120.0)))
    assert along > 3 * across


def test_the_chance_rises_smoothly_with_lead_time_and_with_lateness():
    flight = straight((-400, 0, 120), (15, 0, 0))
    chances = [chance(flight, replace(TURBINE, lead_s=lead_s)) for lead_s in (5, 20, 20.5, 21, 22, 40, 180)]
    assert chances[0] < 1e-4
    assert (np.diff(chances) > 0).all()
    assert chance(flight, delay_s=10) == pytest.approx(chances[1])


def test_a_first_sample_could_be_heading_anywhere():
    chances = [chance(track([0], [(x, y, 120)])) for x, y in ((150, 0), (-150, 0), (0, 150), (0, -150))]
    assert min(chances) > 0.1
    assert np.ptp(chances) < 0.05


@pytest.mark.parametrize("lead_s", [10, 40])
def test_the_chances_add_up_to_about_the_entries_of_simulated_raptors(lead_s):
    flown = simulate(300, 5, "radar", duration_s=(60, 60), only=["big_raptor"]).tracks
    which = np.flatnonzero(flown.lengths > 15 + lead_s)
    past, future = flown.take(which, np.full(len(which), 15)), flown.take(which, np.full(len(which), lead_s), 15)
    grid = range(-600, 601, 200)
    assets = [replace(TURBINE, x_m=x, y_m=y, lead_s=lead_s) for x in grid for y in grid]
    found = entries(course_of(past), assets, np.zeros(len(past)))
    entered = np.column_stack(
        [np.minimum.reduceat(gaps_m(future.position_m, a), future.offsets[:-1]) < 0 for a in assets]
    )
    outside = found.gap_m > 0
    assert found.probability[outside].sum() == pytest.approx(entered[outside].sum(), rel=0.4)
    assert (found.probability[entered] > 0.002).mean() > 0.93


@pytest.mark.parametrize(
    ("place_m", "inside"),
    [
        ((0, 100, 5), True),
        ((0, 200, 5), False),
        ((0, 0, 200), False),
        ((3000, 0, 120), True),  # on a 3° approach
        ((-3000, 400, 300), True),  # climbing out, where the corridor has widened
        ((3500, 0, 5), False),
        ((4100, 0, 200), False),
    ],
)
def test_a_runway_has_a_corridor_at_each_end(place_m, inside):
    assert (gaps_m(np.array([place_m]), RUNWAY)[0] < 0) == inside


@pytest.mark.parametrize("asset", [replace(TURBINE, x_m=900), replace(RUNWAY, y1_m=-700, y2_m=1500)])
def test_the_outline_that_is_drawn_is_the_zone_that_is_guarded(asset):
    outline = shapely.Polygon(asset.outline_m())
    places = np.random.default_rng(0).uniform(outline.bounds[:2], outline.bounds[2:], (2000, 2))
    gap_m = gaps_m(np.column_stack([places, np.full(len(places), 120)]), asset)
    clear_cut = abs(gap_m) > 1
    assert ((gap_m < 0) == shapely.contains_xy(outline, places))[clear_cut].all()


@pytest.mark.parametrize("wrong", [{"lead_s": 0}, {"x_m": np.nan}, {"rotor_diameter_m": -9999}])
def test_an_impossible_turbine_is_refused_by_name(wrong):
    with pytest.raises(BadInput, match="T1: "):
        replace(TURBINE, **wrong)
