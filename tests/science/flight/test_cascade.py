import json
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from app.errors import BadInput
from app.science import model_folder
from app.science.conflict.live_model import can_classify
from app.science.flight.cascade import NOT_FLYING, TOO_SHORT, TOO_SPARSE, Cascade, classify
from app.science.flight.explanation import explain, summarise
from app.science.flight.features import FAMILIES, features
from app.science.flight.learning import LEARNED_FEATURES
from app.science.flight.model_files import load, save, starter
from app.science.flight.simulator import simulate
from app.science.flight.stage import Stage, examples_of
from app.science.flight.tracks import Tracks
from app.science.flight.wording import wording
from app.science.selection.classifiers import fit
from tests.science.flight.paths import helix, seconds, track

T = seconds(30)
THERMAL, COMMUTE, JET = helix(T), track(T, 17 * T, 200, 60), track(T, 90 * T, 900, 400 - 4.5 * T)


def test_the_starter_knows_the_three_plain_cases_and_says_what_it_is():
    model = starter()
    assert list(classify(model, Tracks.concatenate([THERMAL, COMMUTE, JET])).label) == [
        "big_raptor",
        "other_bird",
        "aircraft",
    ]
    assert model.simulated
    assert can_classify(model.extras)
    assert model.bird.features == model.raptor.features == LEARNED_FEATURES, "rebuild the starter"


@pytest.mark.parametrize(
    ("sensor", "rate_hz"), [("radar", 1), ("logger", 1), ("logger", 10), ("stereo", 16), ("stereo", 30)]
)
def test_the_starter_classes_new_simulated_flights_from_any_sensor(sensor, rate_hz):
    made = simulate(300, 7, sensor, rate_hz=rate_hz)
    said = classify(starter(), made.tracks).label
    assert (said[made.label == "big_raptor"] == "big_raptor").mean() > 0.85
    assert (said == made.label).mean() > 0.8


@pytest.mark.parametrize("missing", [["area_m2"], ["size_px"], ["area_m2", "size_px"]])
def test_the_starter_keeps_its_raptors_when_part_of_the_size_is_missing(missing):
    raptors = simulate(150, 7, only=["big_raptor"]).tracks
    raptors = replace(raptors, **{name: np.full(len(raptors.time_s), np.nan) for name in missing})
    assert (classify(starter(), raptors).label == "big_raptor").mean() > 0.88


def test_what_cannot_be_judged_is_unclassified_with_its_reason():
    jitter = np.random.default_rng(0).normal(0, 1.5, (3, len(T)))
    cases = [
        (helix(seconds(0)), TOO_SHORT),
        (helix(seconds(4, 30)), TOO_SHORT),
        (track(300 * T, 900 * T, 0, 100), TOO_SPARSE),
        (track(T, *jitter), NOT_FLYING),
        (helix(seconds(6)), ""),
        (helix(2 * T), ""),
    ]
    verdicts = classify(starter(), Tracks.concatenate([one for one, _ in cases]))
    assert list(verdicts.reason) == [reason for _, reason in cases]
    unjudged = [True] * 4 + [False] * 2
    assert list(verdicts.label == "unclassified") == list(np.isnan(verdicts.p_bird)) == unjudged
    assert len(classify(starter(), THERMAL.take(np.array([], int))).label) == 0


def test_evidence_names_what_decided_each_stage_that_took_part():
    thermal, jet = explain(starter(), THERMAL), explain(starter(), JET)
    assert (thermal.bird[0].towards, thermal.raptor[0].towards, jet.bird[0].towards) == (
        "bird",
        "big_raptor",
        "aircraft",
    )
    assert any(("90\N{NO-BREAK SPACE}m/s, like an aircraft" in evidence.text) for evidence in jet.bird)
    assert jet.raptor == []
    assert explain(starter(), helix(seconds(2))).bird == []


def test_every_feature_has_its_own_words():
    names = [name for family in FAMILIES.values() for name in family]
    assert len({wording(name).words for name in names}) == len(names)


def test_a_summary_for_lists():
    summary = summarise(Tracks.concatenate([JET, helix(seconds(0))]))
    assert summary.duration_s == approx([30, 0])
    assert summary.speed_m_s == approx([90, np.nan], nan_ok=True)
    assert summary.climb_m_s == approx([-4.5, np.nan], nan_ok=True)
    assert summary.height_m == approx([332.5, 80])


def test_a_model_of_the_papers_kind_comes_back_from_its_folder_whole(tmp_path):
    made, edges_m = simulate(150, duration_s=(8, 12)), tuple(range(50, 450, 50))
    names, x = features(made.tracks, "paper", edges_m)
    y = made.label == "big_raptor"
    raptor = Stage(names[::2], fit("tree", x[:, ::2], y), 0.125, examples=examples_of(x[:, ::2], y))
    model = Cascade(starter().bird, raptor, {"notes": ["é"]}, starter().extras, edges_m)
    save(model, tmp_path)
    again = load(tmp_path)
    verdicts = classify(again, made.tracks)
    judged = verdicts.reason == ""
    assert np.array_equal(verdicts.p_raptor[judged], y[judged])  # one tree knows its training rows by heart
    assert np.array_equal(verdicts.p_bird, classify(model, made.tracks).p_bird, equal_nan=True)
    assert (again.info, again.extras.keys(), again.simulated) == (model.info, model.extras.keys(), False)
    assert explain(again, made.tracks.take(np.flatnonzero(y & judged)[:1])).raptor


def write_version_1(folder, feature="speed_mean"):
    """One hidden unit, spelt out as the first release wrote it: the log-odds are 3 − asinh(speed / 4)."""
    arrays = {"hidden": [[1], [0]], "hidden_bias": [0], "output": [-1], "bias": [3], "examples": np.empty((2, 0, 0))}
    stage = {"classifier": "committee", "threshold": 0.6, "calibration": [1, 0], "features": [feature]}
    entries = {"band_edges_m": list(range(8)), "info": {}, "stages": {"bird": stage, "raptor": stage}}
    both = {f"{name}/{key}": np.float32(value) for name in ("bird", "raptor") for key, value in arrays.items()}
    model_folder.write(folder, "tracks", 1, entries, both)


def test_a_version_1_folder_keeps_its_meaning(tmp_path):
    write_version_1(tmp_path)
    verdicts = classify(load(tmp_path), Tracks.concatenate([COMMUTE, JET]))
    assert verdicts.p_bird == approx([0.6998, 0.3085], abs=1e-4)
    assert list(verdicts.label) == ["big_raptor", "aircraft"]


def test_a_folder_that_cannot_be_trusted_is_refused(tmp_path):
    with pytest.raises(BadInput, match="not a model"):
        load(tmp_path)
    write_version_1(tmp_path, "plumage")
    with pytest.raises(BadInput, match="lacks: plumage"):
        load(tmp_path)
    (tmp_path / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(BadInput, match="damaged"):
        load(tmp_path)
    (tmp_path / "manifest.json").write_text(json.dumps({"format": "wingward-tracks", "version": 2}))
    with pytest.raises(BadInput, match="newer"):
        load(tmp_path)
