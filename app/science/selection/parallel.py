"""Many small jobs on all cores, in threads, since a Celery worker may not start processes."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from app.progress import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(
    work: Callable[[Item], Result], items: Sequence[Item], progress: Progress, message: str
) -> list[Result]:
    """`work` on all cores. When `progress` raises, what has not started is dropped."""
    pool, results = ThreadPoolExecutor(CORES), []
    try:
        for result in pool.map(work, items):
            results.append(result)
            progress(len(results) / len(items), message)
    finally:
        pool.shutdown(cancel_futures=True)
    return results
