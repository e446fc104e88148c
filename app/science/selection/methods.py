"""The three ways to choose one stage's features, with the work done so far kept for resuming."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from app.progress import Progress, part
from app.science.selection import correlation, genetic
from app.science.selection.fitness import Goal, Merit, search_judges

Method = Literal["all", "filter", "genetic"]


@dataclass(frozen=True)
class Problem:
    name: str
    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray
    classifier: str
    goal: Goal
    settings: genetic.Settings
    seed: int

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.classifier, self.goal, self.settings, self.seed)).encode())
        for array in (self.x, self.y, np.unique(self.groups, return_inverse=True)[1]):
            digest.update(array.tobytes())
        return digest.hexdigest()


@dataclass
class Work:
    """What has been worked out for the problem with this fingerprint."""

    fingerprint: str
    sweep: correlation.Sweep | None = None
    search: genetic.Search = field(default_factory=genetic.Search)


@dataclass(frozen=True)
class Notebook:
    """Work by problem name. `save` is called after each sweep and generation."""

    pages: dict[str, Work] = field(default_factory=dict)
    save: Callable[[dict[str, Work]], None] = lambda pages: None

    def work_on(self, problem: Problem) -> Work:
        """The problem's page, which starts afresh if its data or settings have changed."""
        fingerprint = problem.fingerprint
        if problem.name not in self.pages or self.pages[problem.name].fingerprint != fingerprint:
            self.pages[problem.name] = Work(fingerprint)
        return self.pages[problem.name]


def select(problem: Problem, method: Method, notebook: Notebook, progress: Progress) -> tuple[np.ndarray, Merit | None]:
    """The columns to keep, and the method's own, optimistic, opinion of them."""
    data = problem.classifier, problem.x, problem.y, problem.groups
    goal, seed, genes, work = problem.goal, problem.seed, problem.x.shape[1], notebook.work_on(problem)
    if method == "all":
        return np.arange(genes), None
    if method == "filter":
        work.sweep = work.sweep or correlation.sweep(*data, goal, seed, progress)
        notebook.save(notebook.pages)
        count, own = work.sweep.best(goal)
        return np.sort(correlation.ranking(problem.x, problem.y)[:count]), own
    screen, rescore = search_judges(*data, seed)
    for search in genetic.evolve(screen, goal, genes, problem.settings, seed, work.search, part(progress, 0, 0.95)):
        work.search = search
        notebook.save(notebook.pages)
    return genetic.winner(rescore, goal, work.search, part(progress, 0.95, 1))
