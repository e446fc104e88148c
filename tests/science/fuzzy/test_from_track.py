from dataclasses import replace
from datetime import datetime
from statistics import fmean
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from app.science.flight.simulator import simulate
from app.science.flight.tracks import Tracks
from app.science.fuzzy.distance import Method, compare
from app.science.fuzzy.from_track import habits_of, traits_of
from app.species.builtin import built_in
from app.species.names import Names


def level_flight(speed_m_s, seconds=20, wingbeat_hz=None):
    time_s = np.arange(seconds * 16 + 1) / 16
    track = Tracks.from_positions(np.array([0, len(time_s)]), time_s, np.outer(time_s, (speed_m_s, 0, 0)) + 100)
    if wingbeat_hz is None:
        return track
    outline = 1 + 0.3 * np.sin(2 * np.pi * wingbeat_hz * time_s)
    return replace(track, area_m2=0.02 * outline, size_px=50 * outline)


def test_without_a_size_channel_only_speed_is_known():
    ((name, speed),) = traits_of(level_flight(15)).items()
    assert (name, speed.extent) == ("speed_kmh", pytest.approx((39.6, 68.4), abs=0.1))


@pytest.mark.parametrize("track", [level_flight(0), level_flight(15, seconds=0)])
def test_a_perch_or_a_glimpse_gives_no_speed(track):
    assert traits_of(track) == {}


def test_a_wingbeat_too_fast_for_the_sensor_keeps_its_true_value():
    beats = [fmean(span) for span in traits_of(level_flight(15, wingbeat_hz=11))["wingbeat_hz"].ranges]
    assert beats == pytest.approx([5, 11], abs=0.2)


def test_simulated_stereo_tracks_keep_their_species():
    flown, names = simulate(150, seed=4, only=["big_raptor", "other_bird"]), Names(built_in().values())
    kept = [
        compare(traits_of(flown.tracks.take(np.array([n]))), names.find(species).traits, Method()).plausible
        for n, species in enumerate(flown.species)
    ]
    assert fmean(kept) >= 0.95


@pytest.mark.parametrize(
    ("month", "hour", "period"), [(6, 6, "morning"), (12, 6, "night"), (6, 12, "day"), (6, 21, "evening")]
)
def test_night_follows_the_sun(month, hour, period):
    moment = datetime(2026, month, 15, hour, tzinfo=ZoneInfo("Europe/Amsterdam"))
    assert str(habits_of(moment, 53.45, 6.81, False)["activity"]) == period
