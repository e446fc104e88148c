"""The paper's genetic search for a feature subset, one resumable generation at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from app.progress import Progress, part, silent
from app.science.selection.fitness import Goal, Judge, Merit, merit
from app.science.selection.parallel import side_by_side

FINALISTS = 40  # their rescoring costs about a twentieth of the paper's search


@dataclass(frozen=True)
class Settings:
    """The paper's values. Half the population become parents."""

    population: int = 400
    generations: int = 50
    tournament: int = 5
    mutation: float = 0.025


@dataclass(frozen=True)
class Generation:
    best: Merit
    mean_fitness: float


@dataclass(frozen=True)
class Search:
    """All that is needed to go on. A chromosome is a string with a 1 for each feature kept and a 0 for each dropped."""

    population: list[str] = field(default_factory=list)
    fitness: list[float] = field(default_factory=list)
    finalists: dict[str, float] = field(default_factory=dict)  # the fittest of any generation
    history: list[Generation] = field(default_factory=list)


def evolve(
    judge: Judge, goal: Goal, genes: int, settings: Settings, seed: int, search: Search, progress: Progress = silent
) -> Iterator[Search]:
    """Yield after each generation: the random first one, then those bred. Pass the last one yielded to resume."""
    total = settings.generations + 1
    for number in range(len(search.history), total):
        random = np.random.default_rng([seed, number])  # so that a checkpoint needs no generator state
        flags = offspring(search, settings, random) if number else random.random((settings.population, genes)) < 0.5
        empty = np.flatnonzero(~flags.any(axis=1))
        flags[empty, random.integers(genes, size=len(empty))] = True
        population = ["".join(row) for row in np.where(flags, "1", "0").tolist()]

        message = f"Generation {number} of {settings.generations}"
        merits = _merits(judge, goal, population, part(progress, number / total, (number + 1) / total), message)
        fitness = [merits[chromosome].fitness for chromosome in population]
        known = search.finalists | dict(zip(population, fitness, strict=True))
        fittest = sorted(known, key=lambda chromosome: (-known[chromosome], chromosome))[:FINALISTS]
        generation = Generation(merits[population[np.argmax(fitness)]], float(np.mean(fitness)))
        search = Search(population, fitness, {one: known[one] for one in fittest}, [*search.history, generation])
        yield search


def offspring(search: Search, settings: Settings, random: np.random.Generator) -> np.ndarray:
    """Tournaments, single-point crossover and mutation. No parent survives."""
    flags = np.array([list(chromosome) for chromosome in search.population]) == "1"
    size, genes = flags.shape
    rivals = random.integers(size, size=(size // 2, settings.tournament))
    parents = flags[rivals[np.arange(len(rivals)), np.take(search.fitness, rivals).argmax(axis=1)]]
    mothers, fathers = (parents[(np.arange(size) + step) % len(parents)] for step in (0, 1))
    children = np.where(np.arange(genes) < random.integers(genes, size=(size, 1)), mothers, fathers)
    return children ^ (random.random(children.shape) < settings.mutation)


def winner(judge: Judge, goal: Goal, search: Search, progress: Progress = silent) -> tuple[np.ndarray, Merit]:
    """The columns of the finalist that `judge` finds fittest, and its merit. Of equals, the shorter wins."""
    merits = _merits(judge, goal, list(search.finalists), progress, "Rescoring the finalists")
    best = max(merits, key=lambda chromosome: (merits[chromosome].fitness, chromosome.count("0"), chromosome))
    return columns_of(best), merits[best]


def columns_of(chromosome: str) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(chromosome.encode(), np.uint8) == ord("1"))


def _merits(judge: Judge, goal: Goal, chromosomes: Iterable[str], progress: Progress, message: str) -> dict[str, Merit]:
    distinct = list(dict.fromkeys(chromosomes))
    merits = side_by_side(lambda one: merit(*judge(columns_of(one)), goal), distinct, progress, message)
    return dict(zip(distinct, merits, strict=True))
