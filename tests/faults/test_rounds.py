"""A few rounds of faults. `python -m benchmarks faults` plays a hundred."""

import os
import shutil

import pytest

from app.storage import RESERVE_BYTES
from tests.conftest import installed
from tests.faults.rounds import SENDING, TRAINING, installation
from tests.surveys.flights import Survey, frames, zipped

pytestmark = pytest.mark.skipif(os.name != "posix", reason="tells workers apart by their niceness")
ROUNDS = [
    ("embedded", "disk", "surveys.read"),
    ("embedded", "worker", TRAINING),
    ("embedded", "api", "tracks.ingest"),
    ("postgres", "postgres", "tracks.ingest"),
    ("postgres", "redis", "tracks.ingest"),
    ("postgres", "api", SENDING),
]


@pytest.fixture(scope="module")
def trial(request, tmp_path_factory):
    with installed(installation(tmp_path_factory.mktemp("faults"), embedded=request.param == "embedded")) as started:
        yield started
        started.audit()


@pytest.mark.parametrize(("trial", "fault", "stage"), ROUNDS, indirect=["trial"], scope="module")
def test_nothing_accepted_is_lost_or_done_twice(trial, fault, stage):
    if fault == "disk" and trial.no_disk:
        pytest.skip(trial.no_disk)
    trial.play(f"{fault} {stage}", fault, stage)


@pytest.mark.parametrize("trial", ["embedded"], indirect=True)
def test_a_nearly_full_disk_refuses_new_files_but_not_labels_or_an_accepted_archive(trial):
    if trial.no_disk:
        pytest.skip(trial.no_disk)
    users, ballast, card = trial.users, trial.server.data_dir / "ballast", zipped(dict(list(frames().items())[:1]))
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
