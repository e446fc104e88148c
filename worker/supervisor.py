"""Keeps worker processes alive, and sweeps up after those that die."""

import logging
import multiprocessing
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import OperationalError

from app.jobs.service import sweep
from app.jobs.tables import Queue
from app.settings import settings
from app.storage import clear_scratch
from worker.process import work

CHECK_S = 1
log = logging.getLogger(__name__)


@contextmanager
def workers(queues: Iterable[Queue] = tuple(Queue)) -> Iterator[None]:
    """Runs workers for these queues while the block does."""
    slots = [queue for queue in queues for _ in range(settings().ingest_workers if queue == Queue.INGEST else 1)]
    stop = threading.Event()
    thread = threading.Thread(target=supervise, args=[slots, stop])
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def supervise(slots: list[Queue], stop: threading.Event) -> None:
    clear_scratch()
    processes = [spawn(queue) for queue in slots]
    while not stop.wait(CHECK_S):
        for slot, process in enumerate(processes):
            if not process.is_alive():
                log.warning("The %s worker ended with status %s; starting another", slots[slot], process.exitcode)
                processes[slot] = spawn(slots[slot])
        try:
            sweep()
        except OperationalError as error:
            log.warning("The database cannot be reached: %s", error.orig)
    for process in processes:
        process.kill()  # a job commits whole or not at all, and runs again once its lease ends
        process.join()


def spawn(queue: Queue) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=work, args=[queue], name=f"{queue} worker")
    process.start()
    return process
