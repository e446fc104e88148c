from dataclasses import replace

import numpy as np
import pytest

from app.science.conflict.live_model import BIRD, classify_so_far, train_live
from app.science.conflict.open_tracks import Batch
from app.science.conflict.replay import raised, replay
from app.science.conflict.scoring import score
from app.science.conflict.step import Guard, step
from app.science.flight.model_files import starter
from app.science.flight.simulator import simulate
from app.science.flight.tracks import Tracks
from tests.science.conflict.flights import TURBINE, straight

FARM = [replace(TURBINE, name=f"T{x}", x_m=x) for x in (-400, 0, 400)]


def orders(tracks, guard):
    firsts, level = raised(replay(tracks, guard), guard)
    return set(zip(firsts.track, firsts.asset, level, firsts.time_s.round(3), strict=True))


def at_default(outcomes):
    return next(outcome for outcome in outcomes if outcome.scale == 1)


@pytest.mark.parametrize("sensor", ["radar", "stereo"])
def test_no_order_depends_on_the_future_or_on_other_tracks(sensor):
    tracks, guard = simulate(30, 1, sensor, duration_s=(12, 20)).tracks, Guard(FARM, model=starter())
    cut = tracks.take(np.arange(20), np.random.default_rng(0).integers(1, tracks.lengths[:20]))
    whole, short = (
        {order for order in orders(each, guard) if order[0] < 20 and order[3] <= cut.end_s[order[0]]}
        for each in (tracks, cut)
    )
    assert len(whole) > 10
    assert whole == short


def test_replay_gives_the_risks_that_a_live_feed_does():
    flight, guard = straight((0, 0, 120), (12, 0, 1), seconds=130), Guard([TURBINE], model=starter())
    state, live = {}, []
    for second in range(131):
        batch = Batch(["a"], flight.take(np.array([0]), np.array([1]), second))
        state, seen, _ = step(state, batch, second, guard)
        live.append(seen.risk[0, 0])
    found = replay(flight, guard)
    assert len(found.risk) > 10
    assert found.risk == pytest.approx(np.array(live)[found.time_s.astype(int)], rel=1e-3)


def test_scoring_counts_entries_orders_and_overlapping_stops_once():
    head_on, sudden = straight((0, 0, 120), (12, 0, 0), seconds=40), straight((0, 0, 120), (12, 0, 0), seconds=5)
    distant = straight((0, 2000, 120), (12, 0, 0))
    guard, flights = Guard([TURBINE]), Tracks.concatenate([head_on, sudden, head_on, distant])
    found = at_default(score(flights, np.array([True, True, False, True]), guard, hold_s=60))
    assert (found.entries, found.protected, found.sudden_entries, found.sudden_stopped) == (1, 1, 1, 1)
    assert (found.stop_orders, found.needless_orders) == (3, 1)
    assert found.minutes_stopped == pytest.approx((40 + 60) / 60)


def test_a_model_from_short_tracks_with_few_raptors_protects_at_a_long_lead():
    common = simulate(400, 2, "radar", duration_s=(8, 12), only=["other_bird"])
    rare = simulate(24, 3, "radar", duration_s=(8, 12), only=["big_raptor"])
    labels, groups = np.append(common.label, rare.label), np.append(common.group, rare.group)
    stages = train_live(Tracks.concatenate([common.tracks, rare.tracks]), labels, groups)
    assert stages
    assert BIRD not in stages  # no aircraft were labelled
    model = replace(starter(), extras=starter().extras | stages)
    raptors = simulate(150, 4, "radar", duration_s=(80, 90), only=["big_raptor"]).tracks
    farm = [replace(TURBINE, x_m=x, y_m=y, lead_s=40) for x in range(-600, 601, 300) for y in range(-600, 601, 300)]
    found = at_default(score(raptors, np.ones(len(raptors), bool), Guard(farm, model=model)))
    assert found.entries > 20
    assert found.protected / found.entries > 0.93


def test_labels_that_mean_nothing_give_a_model_that_rules_no_bird_out():
    made = simulate(200, 6, "radar", duration_s=(10, 15), only=["other_bird"])
    labels = np.random.default_rng(0).choice(["big_raptor", "other_bird"], len(made.label), p=[0.2, 0.8])
    stages = starter().extras | train_live(made.tracks, labels, made.group)
    assert (
        np.quantile(classify_so_far(stages, simulate(100, 7, "radar", only=["big_raptor"]).tracks)[:, 1], 0.05) > 0.05
    )


def test_unlabelled_tracks_teach_nothing():
    made = simulate(5, 0, "radar")
    assert train_live(made.tracks, np.full(len(made.label), None), made.group) == {}
