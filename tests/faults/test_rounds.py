"""A few rounds of faults. `python -m benchmarks faults` plays a hundred."""

import os
import shutil

import pytest

from app.storage import RESERVE_BYTES
from tests.conftest import installed
from tests.faults.rounds import SENDING, TRAINING, installation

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
def test_uploads_leave_the_last_of_the_disk_to_labels_and_alerts(trial):
    if trial.no_disk:
        pytest.skip(trial.no_disk)
    users, ballast = trial.users, trial.server.data_dir / "ballast"
    with ballast.open("wb") as file:
        os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(ballast).free - RESERVE_BYTES - (1 << 20))
    try:
        refused = users.site.token("ornithologist").post("uploads?name=large.csv", content=bytes(2 << 20))
        assert (refused.status_code, "disk is full" in refused.text) == (507, True)
        users.ok("POST", "labels", {"track_ids": users.to_label, "label": "unsure"})
    finally:
        ballast.unlink()
