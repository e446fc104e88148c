"""One attempt at a job, as its handler sees it."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from app.db import now, reading, writing
from app.jobs.service import next_due, queue
from app.jobs.tables import Job, State
from app.settings import settings

BEAT_S = 0.5
log = logging.getLogger(__name__)


class ClaimLost(BaseException):
    """The job was cancelled or handed to another worker. Not an `Exception`, so that no handler swallows it."""


class Run:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.finished = False
        self._reported = (job.progress, job.message)
        self._lost = threading.Event()

    @classmethod
    def claim(cls, job_id: int, worker: str) -> "Run | None":
        """Of all workers that ask for a queued job, one gets it."""
        taking = update(Job).where(Job.id == job_id, Job.state == State.QUEUED).returning(Job)
        with writing() as session:
            values = {"state": State.RUNNING, "attempt": Job.attempt + 1, "due_at": next_due(), "started_at": now()}
            job = session.scalar(taking.values(values | {"worker": worker, "message": ""}))
        return cls(job) if job else None

    def progress(self, share: float, message: str) -> None:
        """A `Progress`. It touches no database, so it is cheap and safe inside a transaction."""
        if self._lost.is_set():
            raise ClaimLost
        self._reported = (min(max(float(share), 0.0), 1.0), message)

    @contextmanager
    def transaction(self, **changes: Any) -> Iterator[Session]:
        """Commits, along with `changes` to the job's own row, only if this attempt still holds the claim."""
        with writing() as session:
            yield session
            holding = update(Job).where(*self._held()).values(due_at=next_due(), **changes).returning(Job.id)
            if session.scalar(holding) is None:
                raise ClaimLost

    def save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """A later attempt finds it as `job.checkpoint`."""
        with self.transaction(checkpoint=checkpoint):
            self.job.checkpoint = checkpoint

    @contextmanager
    def finishing(self, result: dict[str, Any] | None = None) -> Iterator[Session]:
        """The last transaction: its writes and the job's end commit together. `result` may be filled in the block."""
        with self.transaction(state=State.DONE, progress=1.0, message="", result=result, finished_at=now()) as session:
            yield session
        self.finished = True

    def fail(self, error: str) -> None:
        with self.transaction(state=State.FAILED, error=error.replace("\0", ""), finished_at=now()):
            pass

    def hand_back(self) -> None:
        """Puts the job at the end of its queue. It does not count as a crash."""
        with writing() as session:
            if job := session.scalar(select(Job).where(*self._held()).with_for_update()):
                job.progress, job.message = self._reported
                queue(session, job)

    @contextmanager
    def beating(self) -> Iterator[None]:
        """While the block runs, renews the lease, stores progress and notices cancellation."""
        over = threading.Event()
        threading.Thread(target=self._beat, args=[over], daemon=True).start()
        try:
            yield
        finally:
            over.set()

    def _held(self) -> tuple[ColumnElement[bool], ...]:
        return Job.id == self.job.id, Job.attempt == self.job.attempt, Job.state == State.RUNNING

    def _beat(self, over: threading.Event) -> None:
        stored, renewed = self._reported, time.monotonic()
        while not over.wait(BEAT_S):
            try:
                with reading() as session:
                    if session.scalar(select(Job.id).where(*self._held())) is None:
                        raise ClaimLost
                reported = self._reported
                if reported != stored or time.monotonic() - renewed > settings().job_lease_s / 4:
                    with self.transaction(progress=reported[0], message=reported[1]):
                        stored, renewed = reported, time.monotonic()
            except ClaimLost:
                return self._lost.set()
            except OperationalError as error:
                log.warning("Job %d could not renew its lease: %s", self.job.id, error.orig)
        return None
