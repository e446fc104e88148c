"""A round: work begins, one fault strikes at a seeded moment and is mended, and the work must come out whole."""

import os
import random
import re
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

from app.jobs.tables import Queue
from tests import servers
from tests.faults.users import Users
from tests.servers import until
from worker.process import NICENESS

EMBEDDED_FAULTS = ("worker", "api", "disk")
SERVER_FAULTS = (*EMBEDDED_FAULTS, "worker_machine", "redis", "postgres")
SENDING, TRAINING = "sending a survey", "training.train"
# Where a fault is aimed, which is mostly a kind of job, and the work that leads there.
STAGES = {
    "tracks.ingest": Users.upload_tracks,
    SENDING: Users.survey,
    "surveys.read": Users.survey,
    "surveys.update": Users.survey,
    "detection.search": Users.survey,
    TRAINING: Users.train,
}
LEASES = {"job_lease_s": 3, "live_lease_s": 2}
DISK_MB = 768  # surveys are refused with under 512 MB to spare
LEAD_S = 0.4  # at most this long before each fault, labels, uploads and a bird join in


@dataclass(frozen=True)
class Outcome:
    jobs_open: int  # as the fault struck
    jobs_interrupted: int  # once they had started
    messages_lost: int  # that the broker was not there to take
    requests_resent: int


def seconds(moment):
    return datetime.fromisoformat(moment).timestamp()


@contextmanager
def installation(folder, *, embedded):
    """Gives a `Trial` with servers of its own. Where no small disk can be mounted, `no_disk` says why."""
    with ExitStack() as stack:
        no_disk, postgres, redis, urls = None, None, None, {}
        try:
            stack.enter_context(servers.small_disk(folder / "data", DISK_MB))
        except (servers.Missing, servers.NotAllowed) as refusal:
            no_disk = str(refusal)
        if not embedded:
            postgres, redis = stack.enter_context(servers.postgres()), stack.enter_context(servers.Redis())
            urls = {"database_url": postgres(), "broker_url": redis.url}
        server = stack.enter_context(servers.Server(folder, **LEASES, **urls))
        trial = Trial(server, postgres, redis, no_disk)
        stack.enter_context(trial.users.farm)
        yield trial


class Trial:
    def __init__(self, server, postgres, redis, no_disk):
        self.server, self.services, self.no_disk = server, {"postgres": postgres, "redis": redis}, no_disk
        self.users, self.checks = Users(server.new_site()), []
        self.quickest_s = {SENDING: 0.2}  # by stage, learned from the rounds so far

    def play(self, seed, fault, stage):
        """Raises `AssertionError` if anything that was accepted is lost, stuck or done twice."""
        users, rng, over = self.users, random.Random(seed), threading.Event()
        users.site.admin.resent.clear()
        self.last_job = users.items("jobs", limit=1)[0]["id"]
        logged = len(self.server.log.read_text())
        share, lead_s, outage_s = rng.random(), rng.uniform(0, LEAD_S), rng.uniform(0.2, 1.5)

        with ThreadPoolExecutor(4) as pool, ExitStack() as ending:
            ending.callback(over.set)
            begun = []

            def begin(work, *more):
                begun.append(
                    pool.submit(work, users, f"r{len(self.checks) + len(begun)}", random.Random(rng.random()), *more)
                )

            begin(STAGES[stage])
            strike_s = self.start_of(stage, begun[0]) + share * self.quickest_s.get(stage, 0)
            time.sleep(max(strike_s - lead_s - time.time(), 0))
            begin(Users.upload_tracks)
            begin(Users.label, over)
            begin(Users.watch, over)
            time.sleep(max(strike_s - time.time(), 0))
            struck_s = time.time()
            self.strike(fault, stage, outage_s)

        checks = [work.result() for work in begun]
        jobs = self.settled()
        for check in checks:
            check()
        self.checks += checks
        log = self.server.log.read_text()[logged:]
        return Outcome(
            jobs_open=sum(seconds(job["created_at"]) <= struck_s < seconds(job["finished_at"]) for job in jobs),
            jobs_interrupted=len(set(re.findall(r"Job (\d+) was interrupted", log))),
            messages_lost=log.count("Jobs will start late"),
            requests_resent=len(users.site.admin.resent),
        )

    def jobs(self):
        """This round's."""
        return [job for job in self.users.items("jobs", limit=50) if job["id"] > self.last_job]

    def start_of(self, stage, work):
        def started():
            if work.done():
                work.result()  # raises what went wrong there
            return next((job["started_at"] for job in self.jobs() if job["kind"] == stage and job["started_at"]), None)

        return time.time() if stage == SENDING else seconds(until(started))

    def settled(self):
        jobs = until(lambda: (found := self.jobs()) and all(job["finished_at"] for job in found) and found)
        for job in jobs:
            assert job["state"] == "done", job
            took_s = seconds(job["finished_at"]) - seconds(job["started_at"])
            self.quickest_s[job["kind"]] = min(took_s, self.quickest_s.get(job["kind"], took_s))
        return jobs

    def strike(self, fault, stage, outage_s):
        match fault:
            case "worker":
                niceness = min(os.nice(0) + NICENESS[Queue.TRAINING if stage == TRAINING else Queue.INGEST], 19)
                until(lambda: [worker for worker in self.server.workers() if worker.nice() == niceness])[0].kill()
            case "api":  # embedded, the workers go with it
                self.server.restart("serve")
            case "worker_machine":
                self.server.restart("worker")
            case "disk":
                self.fill_disk(outage_s)
            case _:
                self.services[fault].kill()
                time.sleep(outage_s)
                self.services[fault].start()

    def fill_disk(self, outage_s):
        """Takes all the space, and whatever is freed meanwhile."""
        assert self.server.data_dir.is_mount()
        ballast, end = self.server.data_dir / "ballast", time.monotonic() + outage_s
        with ballast.open("wb") as file:
            while True:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), ballast.stat().st_size, shutil.disk_usage(ballast).free)
                time.sleep(0.02)
                if time.monotonic() > end:
                    break
        ballast.unlink()

    def audit(self):
        """No later fault has undone an earlier round, and every stored file is whole."""
        for check in self.checks:
            check()
        checked = self.server.wingward("check")
        assert checked.returncode == 0, checked.stdout + checked.stderr
