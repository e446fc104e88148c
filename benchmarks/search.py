"""The paper's genetic search against PyGAD with scikit-learn's default forest, both on all cores.

Speed: ours runs in full. The baseline would take hours, so a sample of its evaluations is timed and scaled up.
Quality: both run a small search to its end, and scikit-learn's forest scores their subsets on untouched groups.
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import astuple, dataclass, replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pygad
from sklearn.ensemble import RandomForestClassifier

from app.progress import silent
from app.science.flight.features import features
from app.science.flight.simulator import simulate
from app.science.flight.tracks import BIG_RAPTOR, OTHER_BIRD
from app.science.selection.fitness import Goal, Merit, merit
from app.science.selection.genetic import Settings, columns_of
from app.science.selection.methods import Notebook, Problem, select
from app.science.selection.parallel import CORES
from app.science.selection.splits import quarter

TARGET = 100
RAPTORS, OTHERS = 1325, 7423  # the paper's 8,748 birds
GOAL = Goal(accuracy=75, recall=90, threshold=0.125)
TIMED_EVALUATIONS = 15 * CORES
SMALL, SMALL_ROWS, SEEDS = Settings(population=20, generations=7), 800, 8


@dataclass(frozen=True)
class Birds:
    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray

    def take(self, rows: np.ndarray) -> "Birds":
        return Birds(self.x[rows], self.y[rows], self.groups[rows])


def simulated_birds() -> Birds:
    parts = [
        simulate(count, seed, sensor="stereo", duration_s=(8, 20), only=[label])
        for seed, (count, label) in enumerate([(RAPTORS, BIG_RAPTOR), (OTHERS, OTHER_BIRD)])
    ]
    # Zeros for empty distance bands, since scikit-learn is slower with missing values.
    x = np.nan_to_num(np.concatenate([features(part.tracks, "paper")[1] for part in parts]))
    y = np.concatenate([part.label for part in parts]) == BIG_RAPTOR
    return Birds(x, y, np.concatenate([part.group for part in parts]))


def forest_merit(learning: Birds, judged: Birds, columns: np.ndarray) -> Merit:
    forest = RandomForestClassifier(random_state=0).fit(learning.x[:, columns], learning.y)
    return merit(judged.y, forest.predict_proba(judged.x[:, columns])[:, 1], GOAL)


def ours(birds: Birds, settings: Settings, seed: int, notebook: Notebook) -> np.ndarray:
    problem = Problem("raptor", birds.x, birds.y, birds.groups, "forest", GOAL, settings, seed)
    return select(problem, "genetic", notebook, silent)[0]


def paper_judge(birds: Birds, seed: int) -> Callable[[np.ndarray], Merit]:
    learning, judged = quarter(birds.y, birds.groups, seed)
    return partial(forest_merit, birds.take(learning), birds.take(judged))


def theirs(birds: Birds, settings: Settings, seed: int, pool: ProcessPoolExecutor) -> np.ndarray:
    """Each generation goes to a standing pool of processes, which suits it better than threads in the forest do."""
    judge = paper_judge(birds, seed)
    known: dict[tuple[int, ...], float] = {}

    def fitness(_: pygad.GA, chromosomes: np.ndarray, numbers: list[int]) -> list[float]:
        subsets = [tuple(np.flatnonzero(chromosome)) for chromosome in chromosomes]
        new = list(set(subsets).difference(known))
        known.update(zip(new, (one.fitness for one in pool.map(judge, map(np.array, new))), strict=True))
        return [known[subset] for subset in subsets]

    pygad.GA(
        fitness_func=fitness,
        fitness_batch_size=settings.population,
        num_generations=settings.generations,
        sol_per_pop=settings.population,
        num_parents_mating=settings.population // 2,
        num_genes=birds.x.shape[1],
        gene_type=int,
        gene_space=[0, 1],
        parent_selection_type="tournament",
        K_tournament=settings.tournament,
        crossover_type="single_point",
        mutation_probability=settings.mutation,
        keep_parents=0,
        keep_elitism=0,
        random_seed=seed,
        suppress_warnings=True,
    ).run()
    return np.array(max(sorted(known), key=known.__getitem__))


def speed(birds: Birds, pool: ProcessPoolExecutor) -> float:
    met: list[str] = []
    notebook = Notebook(save=lambda pages: met.extend(pages["raptor"].search.population))
    start = time.perf_counter()
    ours(birds, Settings(), 0, notebook)
    ours_s = time.perf_counter() - start

    distinct = list(dict.fromkeys(met))
    sample = [columns_of(distinct[at]) for at in np.linspace(0, len(distinct) - 1, TIMED_EVALUATIONS, dtype=int)]
    start = time.perf_counter()
    list(pool.map(paper_judge(birds, 0), sample))
    sample_s = time.perf_counter() - start
    theirs_s = sample_s * len(distinct) / len(sample)

    print(f"Speed: 400 × 50 on {len(birds.y):,} × {birds.x.shape[1]} (simulated stereo tracks), {CORES} cores")
    print(f"  Wingward, measured in full with binning and rescoring: {ours_s:.1f} s, {len(distinct):,} subsets")
    print(f"  scikit-learn, measured on {len(sample)} of those subsets, spread over the search: {sample_s:.1f} s")
    print(f"  scikit-learn, extrapolated to all of them, with nothing added for PyGAD: {theirs_s / 3600:.1f} h")
    return theirs_s / ours_s


def quality(birds: Birds, pool: ProcessPoolExecutor) -> float:
    """By how much the mean fitness of our subsets exceeds that of theirs."""
    found = []
    for seed in range(SEEDS):
        names = np.unique(birds.groups)
        drawn = np.random.default_rng(seed).choice(names, len(names) * SMALL_ROWS // len(birds.y), replace=False)
        seen = np.isin(birds.groups, drawn)
        learning, untouched = birds.take(seen), birds.take(~seen)
        subsets = ours(learning, SMALL, seed, Notebook()), theirs(learning, SMALL, seed, pool)
        found.append([astuple(one) for one in pool.map(partial(forest_merit, learning, untouched), subsets)])

    merits = np.array(found)
    print(f"Quality: {SMALL.population} × {SMALL.generations} on about {SMALL_ROWS} of those tracks, {SEEDS} seeds,")
    print("  each subset scored by scikit-learn's forest on all the other groups")
    for name, (fitness, accuracy, recall) in zip(("Wingward", "PyGAD"), merits.mean(axis=0), strict=True):
        print(f"  {name}: fitness {fitness:.1f}, accuracy {accuracy:.1%}, recall {recall:.1%}")
    lead = merits[:, 0, 0] - merits[:, 1, 0]
    print(f"  Difference in fitness: {lead.mean():+.1f} (standard error {lead.std(ddof=1) / np.sqrt(SEEDS):.1f})")
    return lead.mean()


def run(data: Path | None) -> bool:
    """`data` is not used: no public set of tracks has the paper's size."""
    birds = simulated_birds()
    ours(birds, replace(SMALL, generations=0), 0, Notebook())  # compiles, as only the first search ever does
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        lead = quality(birds, pool)
        ratio = speed(birds, pool)
    verdict = "no worse" if lead >= 0 else "worse"
    print(f"{ratio:.0f}× faster than PyGAD with scikit-learn (target {TARGET}×), with subsets that score {verdict}")
    return ratio >= TARGET and lead >= 0
