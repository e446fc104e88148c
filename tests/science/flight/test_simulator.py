from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from app.errors import BadInput
from app.science.flight.features import measure
from app.science.flight.simulator import RATES_HZ, simulate
from app.science.flight.simulator.flyers import FLYERS
from app.science.flight.simulator.stereo_rig import ring


@pytest.mark.parametrize("sensor", RATES_HZ)
def test_each_sensor_gives_sound_tracks_that_repeat_with_their_seed(sensor):
    made = simulate(40, 3, sensor, duration_s=(10, 20))
    tracks = made.tracks
    assert len(tracks) == len(made.label) == len(made.species) == len(made.group) == 40
    assert (np.diff(tracks.time_s)[np.diff(tracks.owner) == 0] > 0).all()
    assert np.isfinite(tracks.position_m).all()
    assert (tracks.end_s - tracks.start_s).max() <= 20
    assert np.isnan(tracks.area_m2).all() == (sensor in ("radar", "logger"))
    assert np.array_equal(simulate(40, 3, sensor, duration_s=(10, 20)).tracks.position_m, tracks.position_m)
    assert simulate(40, 4, sensor).tracks.position_m[0, 0] != tracks.position_m[0, 0]


def test_flights_keep_to_physics():
    made = simulate(1500, sensor="exact", rate_hz=2)
    airspeed, pull, climb = measure(made.tracks, ("airspeed_mean", "turn_pull_mean", "climb_size")).T
    assert made.tracks.position_m[:, 2].min() > 0
    assert pull.max() < 9.81
    assert np.median(airspeed[made.species == "Anser anser"]) == approx(17.1, rel=0.15)
    assert np.median(airspeed[made.species == "airliner"]) > 70
    assert np.median(climb[made.label == "big_raptor"]) > 2 * np.median(climb[made.label == "other_bird"])
    assert set(made.species) == {flyer.species for flyer in FLYERS}


def test_pennycuicks_wingbeat_is_near_the_measured():
    beats = {flyer.species: flyer.wingbeat_hz for flyer in FLYERS}
    assert (beats["Cygnus olor"], beats["Anser anser"]) == approx((3.5, 3.8), rel=0.25)  # Hedenström and Alerstam 1992


def test_flock_mates_share_a_group_and_fly_together():
    made = simulate(30, sensor="exact", only=["Sturnus vulgaris"])
    mates = made.tracks.take(made.group == max(made.group, key=list(made.group).count))
    paths = mates.position_m.reshape(len(mates), -1, 3)
    assert len(mates) > 3
    assert 1 < np.linalg.norm(paths[1:] - paths[0], axis=2).mean() < 20


def test_stereo_pixels_lead_back_to_the_true_flight_and_size():
    truth, seen = (simulate(30, 1, sensor, only=["other_bird"]).tracks for sensor in ("exact", "stereo"))
    sample = truth.offsets[seen.owner] + np.rint((seen.time_s - truth.start_s[seen.owner]) * 16).astype(int)
    assert np.median(np.linalg.norm(seen.position_m - truth.position_m[sample], axis=1)) < 2
    assert np.median(seen.area_m2 / truth.area_m2[sample]) == approx(1, abs=0.1)


def test_a_rig_that_faces_one_way_misses_some_flights():
    north = ring()[:1]
    made = simulate(60, rig=north)
    assert 0 < len(made.tracks) == len(made.label) < 60
    assert (made.tracks.position_m[:, 1] > 0).all()
    assert len(simulate(5, rig=[replace(north[0], tilt_deg=-89, z=-10)]).tracks) == 0


def test_an_unknown_species_is_refused():
    with pytest.raises(BadInput, match="dodo"):
        simulate(5, only=["dodo"])
