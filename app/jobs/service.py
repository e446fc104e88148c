"""Queueing, cancelling and retrying jobs, and rescuing those whose worker or message was lost."""

import logging
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Select, event, select
from sqlalchemy.orm import Session

from app.accounts.tables import Role
from app.db import now, reading, writing
from app.errors import Conflict
from app.jobs import broker
from app.jobs.tables import OPEN, Job, Queue, State
from app.settings import settings

MAX_CRASHES = 3
SWEEP_BATCH = 200
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Kind:
    """A kind of job. Its noun declares it, and a module in `worker.jobs` gives it a handler."""

    name: str
    queue: Queue
    role: Role


def next_due() -> datetime:
    return now() + timedelta(seconds=settings().job_lease_s)


def enqueue(
    session: Session, kind: Kind, site_id: int, params: dict[str, Any], *, title: str, by: str, link: str | None = None
) -> Job:
    """Adds a job in the caller's transaction, so that it exists exactly when its cause does."""
    job = Job(
        site_id=site_id,
        kind=kind.name,
        queue=kind.queue,
        role=kind.role,
        params=params,
        title=title,
        link=link,
        created_by=by,
    )
    session.add(job)
    queue(session, job)
    return job


def queue(session: Session, job: Job) -> None:
    job.state, job.due_at = State.QUEUED, next_due()
    session.flush()
    session.info.setdefault("jobs", []).append((job.id, job.queue))


@event.listens_for(Session, "after_commit")
def publish(session: Session) -> None:
    if (jobs := session.info.pop("jobs", None)) and settings().broker_url:
        broker.publish(jobs)


def listing(site_id: int, state: State | None) -> Select[Job]:
    query = select(Job).where(Job.site_id == site_id).order_by(Job.id.desc())
    return query.where(Job.state == state) if state else query


def cancel(session: Session, job: Job) -> Job:
    """Takes effect at once: a running attempt loses its claim, so it can commit nothing more."""
    session.refresh(job, with_for_update=True)
    if job.state not in OPEN:
        raise Conflict(f"This job cannot be cancelled: it is already {job.state}.")
    job.state, job.finished_at = State.CANCELLED, now()
    return job


def retry(session: Session, job: Job) -> Job:
    """Runs it again, from its checkpoint if it left one."""
    session.refresh(job, with_for_update=True)
    if job.state not in (State.FAILED, State.CANCELLED):
        raise Conflict(f"Only a failed or cancelled job can be retried, and this one is {job.state}.")
    job.crashes, job.progress, job.message, job.error, job.finished_at = 0, 0, "", None, None
    queue(session, job)
    return job


def sweep() -> None:
    """Requeues jobs whose lease ran out, up to a cap, and announces again those that have waited as long."""
    watched = OPEN if settings().broker_url else [State.RUNNING]
    overdue = select(Job).where(Job.state.in_(watched), Job.due_at < now()).order_by(Job.id).limit(SWEEP_BATCH)
    with reading() as session:
        if session.scalar(overdue.limit(1)) is None:
            return
    with writing() as session:
        for job in session.scalars(overdue.with_for_update(skip_locked=True)).all():
            after_crash(session, job) if job.state == State.RUNNING else queue(session, job)


def hand_back(worker: str, *, crashed: bool) -> None:
    """Requeues the job of a worker that has ended, with no wait for its lease."""
    with writing() as session:
        for job in session.scalars(select(Job).filter_by(state=State.RUNNING, worker=worker).with_for_update()).all():
            after_crash(session, job) if crashed else queue(session, job)


def after_crash(session: Session, job: Job) -> None:
    log.warning("Job %d was interrupted: its worker stopped", job.id)
    job.crashes += 1
    if job.crashes < MAX_CRASHES:
        queue(session, job)
    else:
        job.state, job.finished_at = State.FAILED, now()
        job.error = f"Its worker stopped {MAX_CRASHES} times while running it. It may be out of memory."
