"""The jobs that train a candidate, and compare it with the model in use."""

from dataclasses import asdict

import polars as pl

from app import storage
from app.db import reading
from app.jobs.run import Run
from app.progress import Progress
from app.registry import service as registry
from app.registry.schemas import Card
from app.registry.tables import ModelKind, ModelVersion
from app.science.flight import model_files
from app.science.flight.evaluation import evaluate
from app.science.flight.examples import set_aside
from app.science.flight.recipes import TABLE_2, follow, methods_of
from app.science.selection.methods import Notebook
from app.tracks import predictions
from app.training import examples, service
from app.training.readiness import readiness, unscored
from app.training.results import PAGES, RECIPE, basis_of, card_of, title_of
from app.training.tables import Training


def train(run: Run) -> None:
    training = _with_examples(run)
    recipe, frame = RECIPE.validate_python(training.recipe), examples.stored(training.examples_key or "")
    learning, untouched = (examples.load(frame.filter(aside=aside)) for aside in (False, True))
    notebook = Notebook(
        service.work_of(run.job.checkpoint), lambda pages: run.save_checkpoint(PAGES.dump_python(pages))
    )
    methods = TABLE_2 if training.table_2 else methods_of(recipe)
    model, report = follow(recipe, methods, learning, untouched, notebook, run.progress)
    with storage.scratch() as folder:
        model_files.save(model, folder)
        files = storage.put_folder(folder)

    card = card_of(vars(report.evaluation), basis_of(untouched.groups, "no part of its training"))
    with reading() as session:
        card.notes = readiness(session, training.site_id, frame.filter(aside=False)).notes
    card.notes += unscored(frame)
    if "bird" in report.stages and not methods:  # otherwise its notes repeat ours, or speak of a stage that it lost
        card.notes += model.info["notes"]
    card.link = run.job.link
    by = run.job.created_by
    result: dict[str, int] = {}
    with run.finishing(result) as session:
        version = registry.add(
            session, training.site_id, ModelKind.TRACKS, files, card.model_dump(), title_of(recipe), by
        )
        training = session.get_one(Training, training.id)
        training.report, training.model = asdict(report), version
        registry.start_comparison(session, version, by)
        result["model_id"] = version.id


def _with_examples(run: Run) -> Training:
    """The first attempt fixes the labels, so that one which resumes after a crash goes on with the same search."""
    with reading() as session:
        training = session.get_one(Training, run.job.params["training_id"])
        if training.examples_key:
            return training
        in_use = registry.active(session, training.site_id, ModelKind.TRACKS)
        seen = examples.learned_groups(session, [in_use.id if in_use else None])
    frame = service.enough_labels(training.site_id)
    labels, groups, species = examples.columns(frame.fill_null(""), "truth", "group", "species")
    key = examples.store(frame, set_aside(labels, groups, species, seen))
    with run.transaction() as session:
        training = session.get_one(Training, training.id)
        training.examples_key = key
    return training


def compare(version: ModelVersion, against: ModelVersion | None, progress: Progress) -> tuple[Card, Card]:
    with reading() as session:
        seen = examples.learned_groups(session, [version.id, against.id if against else None])
        frame = examples.labelled(session, version.site_id).filter(~pl.col("group").is_in(seen))
    untouched, cards = examples.load(frame), []
    for number, one in enumerate((version, against)):
        progress(number / 2, f"Scoring {registry.name_of(version.kind, one)}")
        evaluation = evaluate(predictions.model_of(one).cascade, untouched)
        cards.append(card_of(vars(evaluation), basis_of(untouched.groups, "neither model")))
    return cards[0], cards[1]
