"""Keeps worker processes alive, and sweeps up after those that die."""

import logging
import multiprocessing
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.process import BaseProcess

from sqlalchemy.exc import OperationalError

from app.jobs.service import hand_back, sweep
from app.jobs.tables import Queue
from app.settings import settings
from app.storage import clear_scratch
from worker.process import work

CHECK_S = 0.5
TIDY_S = 3600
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
    processes = [spawn(queue) for queue in slots]
    sweep_at = tidy_at = time.monotonic()
    while not stop.wait(CHECK_S):
        try:
            replace_dead(processes, slots)
            if time.monotonic() >= sweep_at:
                sweep()
            if time.monotonic() >= tidy_at:
                tidy_at += TIDY_S
                clear_scratch()
        except OperationalError as error:
            log.warning("The database cannot be reached: %s", error.orig)
            sweep_at = time.monotonic() + settings().job_lease_s  # living workers could not renew their leases either
        except Exception:
            log.exception("The workers cannot be looked after")
    for process in processes:
        process.kill()  # a job commits whole or not at all
    for process in processes:
        process.join()
        with suppress(OperationalError):  # its lease ends in any case
            hand_back(process.name, crashed=False)


def replace_dead(processes: list[BaseProcess], slots: list[Queue]) -> None:
    for slot, process in enumerate(processes):
        if not process.is_alive():
            log.warning("The %s worker ended with status %s; starting another", slots[slot], process.exitcode)
            processes[slot] = spawn(slots[slot])
            hand_back(process.name, crashed=True)


def spawn(queue: Queue) -> BaseProcess:
    name = f"{queue}-{uuid.uuid4().hex[:12]}"  # unique among machines, and over restarts
    process = multiprocessing.get_context("spawn").Process(target=work, args=[queue], name=name)
    process.start()
    return process
