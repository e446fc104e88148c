"""Starting the jobs: retraining, reclassifying history and checking labels."""

from dataclasses import asdict
from typing import Any

import polars as pl
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from app.accounts.tables import Role
from app.db import reading
from app.errors import TooManyRequests
from app.jobs import service as jobs
from app.jobs.tables import OPEN, Job, Queue
from app.science.flight.examples import demand_enough, supplies_of
from app.science.flight.recipes import Recipe
from app.science.selection.methods import Work
from app.training import examples
from app.training.results import PAGES, title_of
from app.training.schemas import TrainingDetail
from app.training.tables import Training

TRAIN, RECLASSIFY, CHECK_LABELS = (
    jobs.Kind(f"training.{verb}", Queue.TRAINING, Role.ORNITHOLOGIST)
    for verb in ("train", "reclassify", "check_labels")
)
MAX_OPEN_TRAININGS = 10


def enough_labels(site_id: int) -> pl.DataFrame:
    """What `examples.labelled` gives, or a refusal that says how many more of which class are needed."""
    with reading() as session:
        frame = examples.labelled(session, site_id)
    demand_enough(supplies_of(*examples.columns(frame, "truth", "group")))
    return frame


def start(session: Session, site_id: int, recipe: Recipe, table_2: bool, by: str) -> Training:
    waiting = select(func.count()).where(Job.site_id == site_id, Job.kind == TRAIN.name, Job.state.in_(OPEN))
    if session.execute(waiting).scalar_one() >= MAX_OPEN_TRAININGS:
        raise TooManyRequests(f"{MAX_OPEN_TRAININGS} trainings are waiting already. Cancel one, or let one finish.")
    training = Training(site_id=site_id, recipe=asdict(recipe), table_2=table_2)
    session.add(training)
    session.flush()
    title = f"{'Table 2' if table_2 else 'Retrain'}: {title_of(recipe)}"
    params, link = {"training_id": training.id}, f"training/{training.id}"
    training.job = jobs.enqueue(session, TRAIN, site_id, params, title=title, by=by, link=link)
    return training


def listing(site_id: int) -> Select[Training]:
    return select(Training).filter_by(site_id=site_id).order_by(Training.id.desc())


def work_of(checkpoint: dict[str, Any] | None) -> dict[str, Work]:
    return PAGES.validate_python(checkpoint or {})


def detail(training: Training) -> TrainingDetail:
    generations = {stage: work.search.history for stage, work in work_of(training.job.checkpoint).items()}
    return TrainingDetail.model_validate(training).model_copy(update={"generations": generations})


def latest(session: Session, site_id: int, kind: jobs.Kind) -> Job | None:
    return session.scalar(select(Job).filter_by(site_id=site_id, kind=kind.name).order_by(Job.id.desc()).limit(1))


def start_once(session: Session, site_id: int, kind: jobs.Kind, title: str, link: str, by: str) -> Job:
    """The job of this kind that is under way, or else a new one."""
    last = latest(session, site_id, kind)
    return (
        last if last and last.state in OPEN else jobs.enqueue(session, kind, site_id, {}, title=title, by=by, link=link)
    )
