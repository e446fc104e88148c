"""The job that compares two models. Each kind of model brings its own way to score them."""

from collections.abc import Callable

from app.db import reading
from app.jobs.run import Run
from app.progress import Progress
from app.registry.schemas import Card, Measure, SideBySide
from app.registry.tables import ModelVersion

Compare = Callable[[ModelVersion, ModelVersion | None, Progress], tuple[Card, Card]]
"""Scores a model and the one in use (none: the built-in model) on the same data, which neither was trained on."""


def run_comparison(run: Run, compare: Compare) -> None:
    params = run.job.params
    with reading() as session:
        version = session.get_one(ModelVersion, params["model_id"])
        against = params["against_id"] and session.get_one(ModelVersion, params["against_id"])
    ours, theirs = compare(version, against, run.progress)
    with run.finishing(SideBySide(model=ours, against=theirs).model_dump()):
        pass


def verdict(ours: Measure, theirs: Measure) -> str:
    """Better, worse, the same or unknown. It is clearly better or worse when the two intervals do not meet."""
    if ours.value is None or theirs.value is None:
        return "unknown"
    if ours.value == theirs.value:
        return "same"
    upper, lower = (ours, theirs) if ours.value > theirs.value else (theirs, ours)
    apart = upper.low is not None and lower.high is not None and upper.low > lower.high
    return ("clearly " if apart else "") + ("better" if (upper is ours) == ours.higher_is_better else "worse")
