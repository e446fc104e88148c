"""Runs the trials of a grid on labelled crops, and estimates how long they will take."""

import time
from collections.abc import Iterator, Sequence

import numpy as np

from app.errors import BadInput
from app.progress import Progress, part, silent
from app.science.selection.scores import kappa
from app.science.vision.boxes import UNKNOWN
from app.science.vision.plans import Recipe, Result, Trial, runs
from app.science.vision.recipes import BATCH, PaperModel, blank_network, classify_paper, epochs, start
from app.science.vision.species import Crops, classify, train_species
from app.science.vision.tensors import place

SETUP_S = 3.0  # loading a run's weights, or the whole of a small run of the default model


def split(crops: Crops, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows to train on, about `share` of each species, and rows to test on. No animal is on both sides."""
    species, animal = np.array(crops.species), np.unique(crops.animals, return_inverse=True)[1]
    turn = np.random.default_rng(0).permutation(animal.max() + 1)[animal]
    training = np.zeros(len(species), bool)
    for name in np.unique(species):
        turns = np.sort(turn[species == name])
        if turns[0] == turns[-1]:
            raise BadInput(f"Every crop of {name} shows the same animal. It takes one to train on and one to test.")
        training |= np.isin(turn, np.setdiff1d(turns[: max(round(share * len(turns)), 1)], turns[-1]))
    return np.flatnonzero(training), np.flatnonzero(~training)


def run_trials(crops: Crops, trials: Sequence[Trial], progress: Progress = silent) -> Iterator[Result]:
    """Each result as soon as it is known, so that the caller can keep it and resume with the trials that are left."""
    planned = runs(trials)
    for done, run in enumerate(planned):
        step = part(progress, done / len(planned), (done + 1) / len(planned))
        yield from _run(crops, run, _titled(step, str(run[-1])))


def estimate_s(crops: Crops, trials: Sequence[Trial]) -> float:
    """Seconds that these trials will take here, from the pace of one batch through each network."""
    pace = {name: _pace_s(name, crops) for name in {trial.recipe.network for trial in trials if trial.recipe}}
    total = SETUP_S * len(runs(trials))
    for run in runs(trials):
        training, testing = split(crops, run[-1].share)
        if recipe := run[-1].recipe:
            learn_s, judge_s = pace[recipe.network]
            total += recipe.epochs * len(training) * learn_s + len(run) * len(testing) * judge_s
    return total


def _titled(progress: Progress, title: str) -> Progress:
    return lambda share, message: progress(share, title)


def _run(crops: Crops, run: list[Trial], progress: Progress) -> Iterator[Result]:
    training, testing = split(crops, run[-1].share)
    learnt, judged = crops.rows(training), crops.rows(testing)
    if (recipe := run[-1].recipe) is None:
        began = time.perf_counter()
        default = train_species(learnt, progress)
        spent_s = time.perf_counter() - began
        yield _result(run[-1], spent_s, crops, testing, classify(default, judged.images, judged.sizes)[0])
        return
    model, wanted = start(recipe, learnt.species), {trial.recipe.epochs: trial for trial in run if trial.recipe}
    spent_s, began = 0.0, time.perf_counter()
    for epoch in epochs(model, learnt.images, learnt.species, progress):
        if epoch in wanted:
            spent_s += time.perf_counter() - began
            yield _result(wanted[epoch], spent_s, crops, testing, classify_paper(model, judged.images)[0])
            began = time.perf_counter()


def _result(trial: Trial, seconds: float, crops: Crops, testing: np.ndarray, answers: list[str]) -> Result:
    classes, truth, said = sorted(set(crops.species)), np.array(crops.species)[testing], np.array(answers)
    confusion = [[int(((truth == row) & (said == column)).sum()) for column in [*classes, UNKNOWN]] for row in classes]
    mistakes = list(zip(testing[said != truth].tolist(), said[said != truth].tolist(), strict=True))
    return Result(str(trial), seconds, float(np.mean(said == truth)), kappa(truth, said), classes, confusion, mistakes)


def _pace_s(network: str, crops: Crops) -> tuple[float, float]:
    """Seconds to learn from one crop, and to judge one."""
    classes, batch = sorted(set(crops.species)), crops.rows(np.arange(BATCH) % len(crops.images))
    model = PaperModel(Recipe(network, epochs=3), blank_network(network, len(classes)), classes)
    place(model.network)
    marks = [time.perf_counter() for _ in epochs(model, batch.images, batch.species)]  # the first warms up
    classify_paper(model, batch.images)
    return (marks[-1] - marks[0]) / 2 / BATCH, (time.perf_counter() - marks[-1]) / BATCH
