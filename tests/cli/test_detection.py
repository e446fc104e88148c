import csv
import io

import pytest
from click.testing import CliRunner

from app.cli.detection import survey
from app.formats.annotations import SIDES
from app.science.vision.boxes import as_boxes, partners
from app.surveys.simulator import Animal
from tests.detection.fields import annotated, field, matched, need_weights, scattered, write

MIXED = {"cattle": 4, "Canada goose": 4}


def invoke(*arguments):
    return CliRunner().invoke(survey, list(map(str, arguments)))


def detect(folder, jpeg, *options):
    done = invoke("detect", write(folder, {"frame.jpg": jpeg}), *options)
    assert done.exit_code == 0, done.output or done.exception
    return list(csv.DictReader(io.StringIO(done.stdout)))


def places(rows, species=None):
    return [[float(row[side]) for side in SIDES] for row in rows if species in (None, row["species"])]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    need_weights()
    folder = write(tmp_path_factory.mktemp("frames"), annotated([MIXED, MIXED, MIXED, {}]))
    done = invoke("train", folder, "--out", folder / "model")
    assert done.exit_code == 0, done.output or done.exception
    return "--model", folder / "model"


@pytest.mark.parametrize(("size", "most_unknown"), [((720, 540), 0), ((1800, 1350), 2)], ids=["as trained", "finer"])
def test_each_animal_is_found_once_and_none_misnamed(model, tmp_path, size, most_unknown):
    _, jpeg, truth = field(scattered(MIXED, 20), 20, size)
    rows = detect(tmp_path, jpeg, *model)
    assert matched(truth, places(rows)) == len(rows) == 8
    assert len(places(rows, "unknown")) <= most_unknown
    for species in MIXED:
        named = places(rows, species)
        assert matched([box for box in truth if box.species == species], named) == len(named)


def test_a_dense_herd_is_separated_although_only_loose_ones_were_learnt(model, tmp_path):
    herd = [Animal("Canada goose", 0.55 * east, north, 1.5) for east in range(8) for north in range(5)]
    _, jpeg, truth = field(herd, 21)
    rows = detect(tmp_path, jpeg, *model)
    assert matched(truth, places(rows)) >= 36
    assert len(rows) <= 42


@pytest.mark.parametrize("size", [(720, 540), (3, 2)])
def test_an_empty_frame_gives_nothing(model, tmp_path, size):
    jpeg = field([], 22, size)[1]
    assert detect(tmp_path, jpeg, *model) == []
    assert len(detect(tmp_path, jpeg)) <= 3


def test_processors_without_bfloat16_find_the_same(model, tmp_path, monkeypatch):
    jpeg = field(scattered(MIXED, 23), 23)[1]
    quick = detect(tmp_path, jpeg, *model)
    monkeypatch.setattr("torch.cpu.get_capabilities", dict)
    plain = detect(tmp_path, jpeg, *model)
    for species in MIXED:
        ours, theirs = (as_boxes(places(rows, species)) for rows in (plain, quick))
        assert sorted(partners(ours, theirs)) == list(range(len(ours)))
    assert len(plain) == len(quick) == 8


def test_without_a_model_candidates_are_ranked_and_a_bad_frame_is_not_passed_as_empty(tmp_path):
    _, jpeg, truth = field(scattered(MIXED, 24), 24)
    done = invoke("detect", write(tmp_path, {"good.jpg": jpeg, "cut.jpg": jpeg[:3000]}))
    rows = list(csv.DictReader(io.StringIO(done.stdout)))

    assert matched(truth, places(rows)) == 8
    assert [row["score"] for row in rows] == sorted((row["score"] for row in rows), reverse=True)
    assert "candidates, not a count" in done.stderr
    assert done.exit_code != 0
    assert "cut.jpg is damaged" in str(done.exception)


def test_frames_with_no_animals_cannot_train(tmp_path):
    done = invoke("train", write(tmp_path, annotated([{}])), "--out", tmp_path / "model")
    assert "No frame has a box" in str(done.exception)
