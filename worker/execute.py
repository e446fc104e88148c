"""Runs one job. The embedded runner and Celery both come through here."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from app import storage
from app.db import is_outage
from app.errors import Unavailable, WingwardError, is_disk_full
from app.jobs.run import ClaimLost, Run
from app.jobs.service import Kind
from app.settings import settings

Handler = Callable[[Run], None]
HANDLERS: dict[str, Handler] = {}
log = logging.getLogger(__name__)


def handles(kind: Kind) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(kind.name, handler)


def execute(worker: str, job_id: int) -> None:
    run = Run.claim(job_id, worker)
    if run is None:
        return
    log.info("Job %d starts", job_id, extra={"job": job_id, "kind": run.job.kind, "attempt": run.job.attempt})
    with suppress(ClaimLost), run.beating():
        try:
            attempt(run)
        except Exception as error:
            wait_out(run, obstacle(error) or "The job's end could not be stored.")


def attempt(run: Run) -> None:
    """Ends the job, as done or failed, unless something that is no fault of the job's is in the way."""
    try:
        storage.demand_room()
        HANDLERS[run.job.kind](run)
        if not run.finished:
            with run.finishing():
                pass
    except Exception as error:
        if obstacle(error):
            raise
        run.fail(explanation(run, error))


def obstacle(error: Exception) -> str | None:
    if is_disk_full(error):
        return "The disk is full."
    if is_outage(error):
        return "The database was busy or out of reach."
    return str(error) if isinstance(error, Unavailable) else None


def explanation(run: Run, error: Exception) -> str:
    if isinstance(error, WingwardError):
        return str(error)
    log.error("Job %d failed", run.job.id, exc_info=error)
    cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
    return f"It stopped on an unexpected error ({cause}). The worker's log has the details."


def wait_out(run: Run, reason: str) -> None:
    """The next attempt starts from what was committed, as after a crash, and other jobs get their turn first."""
    log.warning("Job %d was interrupted: %s", run.job.id, reason)
    run.progress(0, f"Waiting. {reason}")
    while True:
        time.sleep(settings().job_lease_s / 4)
        with suppress(OperationalError):
            return run.hand_back()
