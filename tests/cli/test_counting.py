import csv
import io
import math
from collections import defaultdict
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest
from click.testing import CliRunner

from app.cli.counting import survey
from app.formats.images import encode_jpeg, read_image
from app.formats.metadata import read_tags
from app.science.geodesy import Origin
from app.surveys import simulator

ORIGIN = Origin(-34.5, 150.0)
START = datetime(2026, 5, 4, 6, tzinfo=UTC)
ANIMALS = simulator.herds({"cattle": 10, "Canada goose": 30}, 30, 36, seed=3)
ROUTE = simulator.lawnmower(2, 4, 28, 12)


@pytest.fixture(scope="module")
def grass():
    return simulator.grass(110, 110, seed=1)


def fly(ground, **options):
    return list(simulator.fly(ground, ANIMALS, ROUTE, ORIGIN, START, size=(800, 600), **options))


def retagged(shot, **changes):
    tags = replace(read_tags(io.BytesIO(shot.jpeg)), **changes)
    return replace(shot, jpeg=simulator.with_tags(encode_jpeg(read_image(io.BytesIO(shot.jpeg))), tags))


def count(folder, shots, *options):
    """The command's rows, each with the index of the animal that it really is, and its messages."""
    lines = ["image,xmin,ymin,xmax,ymax,species"]
    for shot in shots:
        (folder / shot.name).write_bytes(shot.jpeg)
        lines += [",".join(map(str, [shot.name, *box.sides, box.species])) for box in shot.boxes.values()]
    (folder / "boxes.csv").write_text("\n".join(lines))
    result = CliRunner().invoke(survey, ["count", str(folder), "--boxes", str(folder / "boxes.csv"), *options])
    assert result.exit_code == 0, result.exception
    truth = [index for shot in shots for index in shot.boxes]
    return list(zip(truth, csv.DictReader(io.StringIO(result.stdout)), strict=True)), result.stderr


def assert_each_counted_once(rows, within_m=1.5):
    ids = defaultdict(set)
    for index, row in rows:
        ids[index].add(row["animal_id"])
        place = ORIGIN.to_local(float(row["latitude"]), float(row["longitude"]))
        assert math.dist(place, (ANIMALS[index].east_m, ANIMALS[index].north_m)) < within_m
    assert {len(names) for names in ids.values()} == {1}
    assert len(set.union(*ids.values())) == len(ids) < len(rows) / 2


@pytest.mark.parametrize("error_deg", [0, 35, 180])
def test_a_wrong_yaw_is_mended_and_each_animal_counted_once(tmp_path, grass, error_deg):
    rows, messages = count(tmp_path, fly(grass, yaw_error_deg=error_deg))
    assert_each_counted_once(rows)
    assert messages.count("was mended") == (4 if error_deg else 0)


def test_oblique_frames_are_placed(tmp_path, grass):
    assert_each_counted_once(count(tmp_path, fly(grass, pitch_deg=-65))[0], within_m=2)


def test_taking_off_from_a_hill_does_not_spread_the_herd(tmp_path, grass):
    assert_each_counted_once(count(tmp_path, [retagged(shot, height_m=30) for shot in fly(grass)])[0])


def test_the_line_of_flight_gives_a_missing_heading(tmp_path, grass):
    assert_each_counted_once(count(tmp_path, [retagged(shot, yaw_deg=None) for shot in fly(grass)])[0], within_m=2)


def test_ground_without_texture_falls_back_on_the_tags_and_says_so(tmp_path):
    snow = np.full((600, 800, 3), 240, np.uint8)
    shots = [
        replace(shot, jpeg=simulator.with_tags(encode_jpeg(snow), read_tags(io.BytesIO(shot.jpeg))))
        for shot in fly(snow)
    ]
    rows, messages = count(tmp_path, shots)
    assert messages.count("by its tags alone") == len(shots)
    assert len({row["animal_id"] for _, row in rows}) == pytest.approx(len(ANIMALS), rel=0.05)


def test_what_is_missing_is_named_and_can_be_supplied(tmp_path, grass):
    shots = [retagged(shot, height_m=None) for shot in fly(grass)]
    rows, messages = count(tmp_path, shots)
    assert "SIM_0001.JPG: Missing: height above ground." in messages
    assert all(row["latitude"] == "" and row["animal_id"].startswith("unplaced") for _, row in rows)
    assert_each_counted_once(count(tmp_path, shots, "--height", "40")[0])


def test_a_broken_image_and_no_boxes_fail_nothing(tmp_path, grass):
    (tmp_path / "broken.jpg").write_bytes(b"not an image")
    rows, messages = count(tmp_path, [replace(fly(grass)[0], boxes={})])
    assert rows == []
    assert "broken.jpg is not a JPEG" in messages
