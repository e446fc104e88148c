"""A few rounds of faults. `python -m benchmarks faults` plays a hundred."""

import os
import shutil

import pytest

from app.storage import RESERVE_BYTES
from tests.conftest import installed
from tests.faults.rounds import SENDING, TRAINING, installation
from tests.surveys.flights import Survey, shots, zipped

pytestmark = pytest.mark.skipif(os.name != "posix", reason="tells workers apart by their niceness")
ROUNDS = [
    ("embedded", "disk", "surveys.read"),
    ("embedded", "worker", TRAINING),
    ("embedded", "api", "tracks.ingest"),
    ("postgres", "postgres", "tracks.ingest"),
    ("postgres", "redis", "tracks.ingest"),
    ("postgres", "api", SENDING),
]


def audited(tmp_path_factory, embedded):
    with installed(installation(tmp_path_factory.mktemp("faults"), embedded=embedded)) as trial:
        yield trial
        trial.audit()


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    yield from audited(tmp_path_factory, embedded=True)


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    yield from audited(tmp_path_factory, embedded=False)


@pytest.mark.parametrize(("setup", "fault", "stage"), ROUNDS)
def test_nothing_accepted_is_lost_or_done_twice(request, setup, fault, stage):
    trial = request.getfixturevalue(setup)
    if fault == "disk" and trial.no_disk:
        pytest.skip(trial.no_disk)
    trial.play(f"{fault} {stage}", fault, stage)


def test_a_nearly_full_disk_refuses_new_files_but_not_labels_or_an_accepted_archive(embedded):
    if embedded.no_disk:
        pytest.skip(embedded.no_disk)
    users, ballast = embedded.users, embedded.server.data_dir / "ballast"
    card = zipped({shot.name: shot.jpeg for shot in shots()[:1]})
    survey = Survey(users.site)
    (offered,) = survey.offer({"card.zip": card})
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(ballast).free - RESERVE_BYTES - (8 << 20))
    try:
        refused = users.site.token("ornithologist").post("uploads?name=large.csv", content=bytes(16 << 20))
        assert (refused.status_code, "disk is full" in refused.text) == (507, True)
        users.ok("POST", "labels", {"track_ids": users.to_label, "label": "unsure"})
        survey.ok("PUT", f"files/{offered['id']}", content=card)
        assert len(survey.settled().items("frames")) == 1
    finally:
        ballast.unlink()
