import pytest

from tests.surveys.flights import Survey, boxes, frames


@pytest.fixture
def predicted(site):
    """Three cattle and a deer, each on six frames, as a model's unreviewed boxes."""
    return Survey(site).with_predictions()


def test_an_animal_is_confirmed_renamed_or_rejected_whole_and_it_can_be_undone(predicted):
    first, second, third = predicted.items("sightings", one_per_animal=True, species="Cattle")
    edits = (
        {"id": first["id"]},
        {"id": second["id"], "species": "equus caballus"},
        {"id": third["id"], "state": "rejected"},
    )
    change = predicted.edit(*edits, whole_animals=True)
    assert (predicted.counts("Cattle"), predicted.counts("Horse")) == ((1, 0), (1, 0))
    assert len(predicted.items("sightings", state="rejected")) == 6
    predicted.edit(*change["undo"])
    assert (predicted.counts("Cattle"), predicted.counts("Horse")) == ((0, 3), (0, 0))


def test_renaming_one_confirmed_sighting_does_not_double_the_animal(site):
    survey = Survey(site).upload(frames() | boxes())
    survey.edit({"id": survey.items("sightings", species="White-tailed deer")[2]["id"], "species": "roe  DEER x"})
    assert (survey.counts("White-tailed deer"), survey.counts("Roe deer x")) == ((0, 0), (1, 0))


def test_a_reviewer_splits_and_merges(predicted):
    deer = predicted.items("sightings", species="White-tailed deer")
    predicted.ok("POST", f"sightings/{deer[3]['id']}/split")
    assert predicted.counts("White-tailed deer") == (0, 2)
    predicted.ok("POST", "merges", {"sighting_ids": [deer[0]["id"], deer[3]["id"]]})
    assert predicted.counts("White-tailed deer") == (0, 1)
    cow = predicted.items("sightings", species="Cattle")[0]
    refusal = predicted.client.post("merges", json={"sighting_ids": [deer[0]["id"], cow["id"]]})
    assert "together in one frame" in refusal.json()["detail"]


def test_checking_a_frame_confirms_its_boxes_and_emptying_it_rejects_them(predicted):
    first, second, *_ = predicted.items("frames")
    predicted.ok("PUT", f"frames/{first['id']}/mark", {"mark": "checked"})
    emptied = predicted.ok("PUT", f"frames/{second['id']}/mark", {"mark": "empty"})
    assert predicted.counts("Cattle") == (3, 0)
    assert {one["state"] for one in emptied["sightings"]} == {"rejected"}
    assert len(predicted.items("frames", show="checked")) == 2
    predicted.edit(*emptied["undo"])
    assert [frame["id"] for frame in predicted.items("frames", show="checked")] == [first["id"]]


def test_a_box_must_lie_on_a_frame_of_this_survey(predicted):
    frame, box = predicted.items("frames")[0], {"xmin": 700, "ymin": 20, "xmax": 730, "ymax": 50, "species": "horse"}
    assert predicted.client.post(f"frames/{frame['id']}/sightings", json=box | {"xmax": 801}).status_code == 422
    (drawn,) = predicted.ok("POST", f"frames/{frame['id']}/sightings", box)["sightings"]
    assert predicted.counts("Horse") == (1, 0)
    assert predicted.client.get(f"sightings/{drawn['id']}/crop").content.startswith(b"\xff\xd8")
    for other in (Survey(predicted.site), Survey(predicted.site.server.new_site())):
        assert other.client.get(f"frames/{frame['id']}/preview").status_code == 404
        assert other.client.patch("sightings", json={"edits": [{"id": drawn["id"]}]}).status_code == 404
