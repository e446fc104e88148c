"""Runs one job. The embedded runner and Celery both come through here."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from app.errors import Unavailable, WingwardError, is_disk_full
from app.jobs.run import ClaimLost, Run
from app.jobs.service import Kind
from app.settings import settings

Handler = Callable[[Run], None]
HANDLERS: dict[str, Handler] = {}
log = logging.getLogger(__name__)


def handles(kind: Kind) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(kind.name, handler)


def attempt(run: Run) -> None:
    """A full disk or a store that is down is no fault of the job's, so it waits and tries again."""
    try:
        HANDLERS[run.job.kind](run)
        if not run.finished:
            with run.finishing():
                pass
    except Exception as error:
        if not (is_disk_full(error) or isinstance(error, Unavailable)):
            raise
        run.progress(0, "Waiting for space on the disk" if is_disk_full(error) else f"Waiting. {error}")
        time.sleep(settings().job_lease_s / 4)


def execute(job_id: int) -> None:
    run = Run.claim(job_id)
    if run is None:
        return
    log.info("Job %d starts", job_id, extra={"job": job_id, "kind": run.job.kind, "attempt": run.job.attempt})
    with suppress(ClaimLost), run.beating():
        try:
            while not run.finished:
                attempt(run)
        except WingwardError as error:
            run.fail(str(error))
        except OperationalError:
            log.exception("Job %d lost the database; it runs again when its lease ends", job_id)
        except Exception as error:
            log.exception("Job %d failed", job_id)
            cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            run.fail(f"It stopped on an unexpected error ({cause}). The worker's log has the details.")
