import csv
import io
import json

import numpy as np
import pytest
from click.testing import CliRunner

from app.cli.species import species
from app.formats.images import encode_jpeg
from tests.detection.fields import crop_files, need_weights, write

SPECIES = ("cattle", "horse", "Canada goose")
SMALL_GRID = ("--network", "cnn", "--learning-rate", "0.01", "--cnn-epochs", "2", "--share", "0.3")


def run(*arguments, fails=False):
    done = CliRunner().invoke(species, list(map(str, arguments)))
    assert (done.exit_code != 0) == fails, done.output or done.exception
    return str(done.exception) if fails else list(csv.DictReader(io.StringIO(done.stdout)))


@pytest.fixture(scope="module")
def crops(tmp_path_factory):
    return write(tmp_path_factory.mktemp("crops"), crop_files(SPECIES, 8))


def test_the_default_names_new_crops_offline_and_calls_a_stranger_unknown(crops, tmp_path, monkeypatch):
    need_weights()
    run("train", crops, "--out", tmp_path / "model")
    noise = np.random.default_rng(0).integers(0, 255, (60, 60, 3), np.uint8)
    write(tmp_path / "new", crop_files(SPECIES, 3, seed=1) | {"unknown 0.jpg": encode_jpeg(noise)})
    monkeypatch.setenv("WINGWARD_WEIGHTS_DIR", str(tmp_path / "nowhere"))

    rows = run("classify", tmp_path / "new", "--model", tmp_path / "model")

    assert len(rows) == 10
    assert [row["species"] for row in rows] == [row["image"].rsplit(" ", 1)[0] for row in rows]


@pytest.mark.parametrize(("network", "options"), [("cnn", ("--epochs", 40, "--learning-rate", 0.01)), ("resnet18", ())])
def test_the_papers_networks_learn_their_crops(tmp_path, network, options):
    need_weights("timm/resnet18.tv_in1k")
    crops = write(tmp_path / "crops", crop_files(("cattle", "white-tailed deer"), 4))
    run("train", crops, "--out", tmp_path / "model", "--network", network, "--epochs", 6, *options)
    rows = run("classify", crops, "--model", tmp_path / "model")
    assert sum(row["image"].startswith(row["species"]) for row in rows) >= 7


def test_a_grid_resumes_without_repeating_a_trial_and_lays_out_the_tables(crops, tmp_path):
    need_weights()
    assert run("grid", crops, "--out", tmp_path, *SMALL_GRID, "--estimate") == []
    assert not (tmp_path / "results.json").exists()
    first = run("grid", crops, "--out", tmp_path, *SMALL_GRID, "--augmentation", "none")
    more = run("grid", crops, "--out", tmp_path, *SMALL_GRID, "--cnn-epochs", "1")

    assert (len(first), len(more)) == (2, 7)
    assert all(row in more for row in first)  # their run times too
    report = (tmp_path / "report.md").read_text()
    assert all(f"## Table {number}" in report for number in (3, 4, 5, 6))
    for result in json.loads((tmp_path / "results.json").read_text())["results"]:
        assert np.sum(result["confusion"]) == 18
        assert np.trace(result["confusion"]) == 18 - len(result["mistakes"]) == round(18 * result["accuracy"])
    assert report.count("![](misclassified/") == len(list((tmp_path / "misclassified").iterdir())) > 0
    other = write(tmp_path / "other", crop_files(SPECIES, 4, seed=2))
    assert "results for other crops" in run("grid", other, "--out", tmp_path, *SMALL_GRID, fails=True)


def test_missing_weights_say_what_to_save_where(crops, tmp_path, monkeypatch):
    monkeypatch.setenv("WINGWARD_WEIGHTS_DIR", str(tmp_path))
    message = run("train", crops, "--out", tmp_path / "model", fails=True)
    assert f"{tmp_path}/facebook/dinov2-small/model.safetensors is missing" in message
    assert not (tmp_path / "model").exists()


def test_a_failed_download_says_how_to_work_offline(crops, tmp_path, monkeypatch):
    monkeypatch.delenv("WINGWARD_WEIGHTS_DIR", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert "set WINGWARD_WEIGHTS_DIR" in run("train", crops, "--out", tmp_path / "model", fails=True)


def test_crops_of_one_species_or_of_none_are_refused(crops, tmp_path):
    assert "in no species' folder" in run("train", crops / "horse", "--out", tmp_path, fails=True)
    write(tmp_path, crop_files(["horse"], 2))
    assert "at least two species" in run("train", tmp_path, "--out", tmp_path / "model", fails=True)
    assert "Give --network too" in run("train", crops, "--out", tmp_path, "--epochs", 3, fails=True)
    assert "is not a model" in run("classify", crops, "--model", crops, fails=True)
