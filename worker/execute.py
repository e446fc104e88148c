"""Runs one job. The embedded runner and Celery both come through here."""

import logging
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import OperationalError

from app.errors import WingwardError
from app.jobs.run import ClaimLost, Run
from app.jobs.service import Kind

Handler = Callable[[Run], None]
HANDLERS: dict[str, Handler] = {}
log = logging.getLogger(__name__)


def handles(kind: Kind) -> Callable[[Handler], Handler]:
    return lambda handler: HANDLERS.setdefault(kind.name, handler)


def execute(job_id: int) -> None:
    run = Run.claim(job_id)
    if run is None:
        return
    with suppress(ClaimLost), run.beating():
        try:
            HANDLERS[run.job.kind](run)
            if not run.finished:
                with run.finishing():
                    pass
        except WingwardError as error:
            run.fail(str(error))
        except OperationalError:
            log.exception("Job %d lost the database; it runs again when its lease ends", job_id)
        except Exception as error:
            log.exception("Job %d failed", job_id)
            cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
            run.fail(f"It stopped on an unexpected error ({cause}). The worker's log has the details.")
