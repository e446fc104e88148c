"""The Celery side of jobs: a message holds a job's id and nothing else."""

import functools
import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING

from app.errors import Unavailable
from app.settings import settings

if TYPE_CHECKING:
    from celery import Celery
    from kombu import Connection

TASK = "wingward.run"
log = logging.getLogger(__name__)


@functools.cache
def celery_app() -> "Celery":
    from celery import Celery

    app = Celery("wingward", broker=settings().broker_url)
    app.conf.update(
        task_acks_late=False,  # the lease covers a dead worker; Redis would redeliver a long job that is still running
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_max_retries=None,
        # An acknowledgement kept in Redis can fail, and the worker then waits for ever before taking another message.
        broker_transport_options={"ack_emulation": False, "socket_connect_timeout": 2, "socket_timeout": 10},
    )
    return app


def connection() -> "Connection":
    from kombu.exceptions import OperationalError

    try:
        return celery_app().connection_for_write().ensure_connection(max_retries=0)
    except OperationalError as error:
        raise Unavailable("The broker does not answer.") from error


def publish(jobs: Iterable[tuple[int, str]]) -> None:
    """Announces jobs, given as id and queue. A message that cannot be sent is only late: the sweeper sends it again."""
    try:
        with connection() as opened:
            for job_id, queue in jobs:
                celery_app().send_task(TASK, [job_id], queue=queue, connection=opened)
    except Exception as error:
        log.warning("Jobs will start late. %s", error)
