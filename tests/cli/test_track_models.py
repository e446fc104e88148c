import csv
import io

import pytest
from click.testing import CliRunner

from app.cli import simulate, track_models  # noqa: F401  (importing adds the commands)
from app.cli.root import tracks, wingward


def run(*arguments):
    return CliRunner().invoke(wingward, [tracks.name, *map(str, arguments)], catch_exceptions=False)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def simulated(path, *options):
    path.write_text(run("simulate", *options).stdout)
    return path


def accuracy(result, path):
    truth = {row["track_id"]: row["label"] for row in rows(path.read_text())}
    said = {row["track_id"]: row["label"] for row in rows(result.stdout)}
    return sum(said[name] == label for name, label in truth.items()) / len(truth)


def test_simulate_train_and_classify(tmp_path):
    known, new = (simulated(tmp_path / f"{seed}.csv", "--seed", seed) for seed in (1, 2))
    trained = run("train", known, "--out", tmp_path / "model")
    assert (trained.exit_code, trained.stdout) == (0, "")
    assert "precision" in trained.stderr
    assert "not accuracy in the field" in trained.stderr
    result = run("classify", new, "--model", tmp_path / "model")
    assert "starter" not in result.stderr
    assert accuracy(result, new) > 0.75


def test_the_starter_classifies_raw_stereo_and_says_so(tmp_path):
    rig = tmp_path / "rig.csv"
    pixels = simulated(
        tmp_path / "pixels.csv", "--count", 60, "--sensor", "stereo", "--rig-out", rig, "--seconds", 15, 20
    )
    result = run("classify", pixels, "--rig", rig)
    assert "simulated flights" in result.stderr
    assert accuracy(result, pixels) > 0.8
    assert all(row["track_id"].startswith("simulated-") for row in rows(result.stdout))


@pytest.mark.parametrize(("options", "some"), [((), "speed_mean"), (("--family", "paper"), "var_polar")])
def test_features_are_named_columns(tmp_path, options, some):
    found = rows(run("features", simulated(tmp_path / "a.csv", "--count", 5), *options).stdout)
    assert len(found) == 5
    assert all(float(row[some]) >= 0 for row in found)
    assert (len(found[0]) == 79) == bool(options)


def test_an_unlabelled_short_file_is_neither_judged_nor_learned_from(tmp_path):
    path = tmp_path / "short.csv"
    path.write_text("track_id,timestamp,x,y,z\na,2026-05-01T10:00:00Z,1,2,3\na,2026-05-01T10:00:01Z,9,2,3\n")
    (row,) = rows(run("classify", path).stdout)
    assert (row["label"], row["p_bird"], row["p_raptor"]) == ("unclassified", "", "")
    assert row["reason"].startswith("Too short")
    refused = run("train", path, "--out", tmp_path / "model")
    assert refused.exit_code == 1
    assert "20 more big raptor tracks" in refused.stderr


def test_stereo_is_not_simulated_without_a_place_for_its_rig():
    assert "--rig-out" in run("simulate", "--sensor", "stereo").stderr
