"""A worker process. It takes the jobs of one queue, one at a time, from the jobs table or from Celery."""

import logging
import multiprocessing
import os
import signal
import threading
import time

from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from app import logs, nouns
from app.db import reading
from app.jobs.broker import TASK, celery_app
from app.jobs.tables import Job, Queue, State
from app.settings import settings
from worker.execute import execute

POLL_S = 0.1
NICENESS = {Queue.INGEST: 3, Queue.TRAINING: 6}  # live alerts get the processor first
log = logging.getLogger(__name__)


def work(queue: Queue) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # a terminal or systemd sends them to all; the supervisor acts
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=end_with_supervisor, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(NICENESS[queue])
    logs.configure()
    nouns.parts("tables")
    nouns.modules_in("worker.jobs")
    name = multiprocessing.current_process().name
    consume(queue, name) if settings().broker_url else poll(queue, name)


def end_with_supervisor() -> None:
    if supervisor := multiprocessing.parent_process():
        supervisor.join()
        os._exit(1)


def poll(queue: Queue, name: str) -> None:
    oldest = select(Job.id).where(Job.state == State.QUEUED, Job.queue == queue).order_by(Job.due_at, Job.id).limit(1)
    while True:
        try:
            with reading() as session:
                job_id = session.scalar(oldest)
            time.sleep(POLL_S) if job_id is None else execute(name, job_id)
        except OperationalError as error:
            log.warning("The database cannot be reached: %s", error.orig)
            time.sleep(1)


def consume(queue: Queue, name: str) -> None:
    @celery_app().task(name=TASK)
    def take(job_id: int) -> None:
        try:
            execute(name, job_id)
        except OperationalError as error:  # the sweeper announces it again
            log.warning("The database cannot be reached: %s", error.orig)

    # The solo pool runs jobs in this very process. Prefork's daemonic children could start no processes of their
    # own, and forking after OpenMP has run can hang.
    options = ["--pool=solo", f"--queues={queue}", f"--hostname={name}@%h", "--loglevel=WARNING"]
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    celery_app().start(["--quiet", "worker", *options, *alone])
