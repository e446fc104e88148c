"""Jobs against real workers that are killed, and a broker that loses messages."""

import hashlib
import os
from contextlib import suppress

import psutil
import pytest
import redis

from tests import servers
from tests.tracks.files import flights, listed, send

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs named pipes")


@pytest.fixture(scope="module", params=["embedded", "postgres"])
def fragile(request, tmp_path_factory):
    urls = request.getfixturevalue("server_urls")() if request.param == "postgres" else {}
    with servers.Server(tmp_path_factory.mktemp("fragile"), job_lease_s=3, **urls) as started:
        yield started


class StuckUpload:
    """An upload whose stored file is a pipe, so that its job runs until the test lets it go on."""

    def __init__(self, site, seed):
        self.site, self.content = site, flights(5, seed).write_csv().encode()
        key = hashlib.sha256(self.content).hexdigest()
        self.path = site.server.data_dir / "files" / key[:2] / key
        self.path.parent.mkdir(parents=True, exist_ok=True)
        os.mkfifo(self.path)
        self.job_id = send(site.admin, self.content)["upload"]["job"]["id"]
        self.await_attempt(1)

    def job(self):
        return self.site.admin.ok("GET", f"jobs/{self.job_id}")

    def await_attempt(self, number):
        servers.until(lambda: self.job()["attempt"] >= number)

    def mend(self):
        self.path.unlink()
        self.path.write_bytes(self.content)


def kill_workers(server):
    for worker in server.workers():
        with suppress(psutil.NoSuchProcess):
            worker.kill()


def test_job_outlives_its_worker_and_runs_once(fragile):
    site = fragile.new_site()
    stuck = StuckUpload(site, seed=1)

    kill_workers(fragile)
    stuck.mend()

    assert site.finished(stuck.job_id)["attempt"] >= 2
    assert len(listed(site)) == 5


def test_cancelled_job_commits_nothing_and_can_be_retried(fragile):
    site = fragile.new_site()
    stuck = StuckUpload(site, seed=2)

    with stuck.path.open("wb") as pipe:
        site.admin.ok("POST", f"jobs/{stuck.job_id}/cancel")
        pipe.write(stuck.content)
    stuck.mend()
    site.finished(send(site.admin, flights(3, seed=3))["upload"]["job"]["id"])  # so the first attempt is over
    assert (stuck.job()["state"], len(listed(site))) == ("cancelled", 3)

    assert site.token("operator").post(f"jobs/{stuck.job_id}/retry").status_code == 403
    site.finished(site.admin.ok("POST", f"jobs/{stuck.job_id}/retry")["id"])
    assert len(listed(site)) == 8


def test_job_that_keeps_killing_its_worker_fails_while_others_go_on_even_if_their_message_is_lost(fragile):
    site = fragile.new_site()
    stuck = StuckUpload(site, seed=4)
    waiting = send(site.admin, flights(3, seed=5))["upload"]["job"]
    if broker_url := fragile.env.get("WINGWARD_BROKER_URL"):
        redis.from_url(broker_url).flushdb()

    for attempt in (1, 2, 3):
        stuck.await_attempt(attempt)
        kill_workers(fragile)

    assert "stopped 3 times" in site.finished(stuck.job_id, "failed")["error"]
    site.finished(waiting["id"])
    assert len(listed(site)) == 3


def test_orderly_shutdown_hands_the_running_job_back_and_is_no_crash(fragile):
    site = fragile.new_site()
    stuck = StuckUpload(site, seed=6)

    supervisor = fragile.processes[-1]
    for process in (*fragile.workers(), supervisor):  # as systemd does
        process.terminate()
    assert supervisor.wait(servers.PATIENCE_S) == 0
    stuck.mend()
    fragile.restart(fragile.commands[-1])

    assert site.finished(stuck.job_id)["attempt"] == 2
    assert f"Job {stuck.job_id} was interrupted" not in fragile.log.read_text()
    assert len(listed(site)) == 5
