"""The jobs of a species experiment."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np
from sqlalchemy.orm import undefer

from app import storage
from app.db import reading
from app.detection import experiments, lessons
from app.detection.tables import Experiment
from app.errors import BadInput
from app.formats.crops import read_crop
from app.formats.images import encode_jpeg
from app.jobs.run import Run
from app.progress import Progress, part
from app.science.vision.boxes import UNKNOWN, cut
from app.science.vision.grid import estimate_s, run_trials
from app.science.vision.naming import sizes_of
from app.science.vision.plans import runs
from app.science.vision.species import Crops

CROPS_A_SPECIES = 100  # as in the paper


def prepare(run: Run) -> None:
    with reading() as session:
        trials = experiments.trials_left(session.get_one(Experiment, run.job.params["experiment_id"]))
        examples = lessons.reviewed(session, run.job.site_id)
    stored = _store_crops(examples, part(run.progress, 0, 0.8))
    run.progress(0.8, "Timing the networks")
    seconds = estimate_s(_read_crops(stored), trials)
    with run.finishing() as session:
        experiment = session.get_one(Experiment, run.job.params["experiment_id"])
        experiment.crops, experiment.estimate_s = stored, seconds


def run_next(run: Run) -> None:
    """One training run, so that other training gets its turn during the days that a grid may take."""
    experiment_id = run.job.params["experiment_id"]
    with reading() as session:
        experiment = session.get_one(Experiment, experiment_id, options=[undefer("*")])
    for trials in runs(experiments.trials_left(experiment))[:1]:
        for result in run_trials(_read_crops(experiment.crops), trials, run.progress):
            with run.transaction() as session:
                held = session.get_one(Experiment, experiment_id)
                held.results = held.results | {result.trial: asdict(result)}
    with run.finishing() as session:
        if experiments.trials_left(held := session.get_one(Experiment, experiment_id)):
            experiments.queue(session, held, experiments.RUN, run.job.created_by)


def _store_crops(examples: list[lessons.Example], progress: Progress) -> list[dict[str, Any]]:
    """A random sample of each species that has been seen as two animals or more: one to learn and one to test."""
    by_species, animals, chosen = defaultdict(list), defaultdict(set), defaultdict(list)
    for number, example in enumerate(examples):
        for row, (species, animal) in enumerate(zip(example.frame.species, example.frame.animals, strict=True)):
            by_species[species].append((number, row))
            animals[species].add(animal)
    if len(usable := [species for species in by_species if species != UNKNOWN and len(animals[species]) > 1]) < 2:
        raise BadInput("This takes at least two confirmed animals of each of two species.")
    for species in usable:
        for number, row in np.random.default_rng(0).permutation(by_species[species])[:CROPS_A_SPECIES]:
            chosen[number].append(row)
    stored = []
    for done, (number, rows) in enumerate(chosen.items()):
        progress(done / len(chosen), "Cutting crops")
        frame = examples[number].frame
        for row, crop in zip(rows, cut(frame.read(), frame.boxes[rows]), strict=True):
            labels = {"species": frame.species[row], "animal": frame.animals[row], "scale_m_px": frame.metres_per_px}
            stored.append({"key": storage.put_bytes(encode_jpeg(crop, quality=95)).key} | labels)
    return stored


def _read_crops(stored: list[dict[str, Any]]) -> Crops:
    images, sides = zip(*(read_crop(storage.path(crop["key"])) for crop in stored), strict=True)
    sizes = np.vstack([sizes_of([side], crop["scale_m_px"]) for side, crop in zip(sides, stored, strict=True)])
    return Crops(images, sizes, [crop["species"] for crop in stored], [crop["animal"] for crop in stored])
