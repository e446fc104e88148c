"""What a feature subset is worth: a classifier's answers on rows that it did not learn from, and their fitness."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.science.selection import classifiers, forest
from app.science.selection.splits import Split, halves, quarter

Judge = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""Takes column numbers; gives the truth and the probability for the rows that it judges. Safe across threads."""

HALVINGS = 4


@dataclass(frozen=True)
class Goal:
    """The accuracy and recall to reach, in percent, when a probability of `threshold` or more means yes."""

    accuracy: float
    recall: float
    threshold: float


@dataclass(frozen=True)
class Merit:
    fitness: float
    accuracy: float
    recall: float


@dataclass(frozen=True)
class ForestSize:
    trees: int  # for each split
    rows: int | None  # the most that a tree learns from
    leaf_share: float  # a node with a smaller share of those rows is not split


SCREENING = ForestSize(trees=4, rows=1000, leaf_share=0.02)
RESCORING = ForestSize(trees=100 // HALVINGS, rows=None, leaf_share=0.0)  # 100 votes a row, as in the paper's forest
FULL = ForestSize(trees=100, rows=None, leaf_share=0.0)


def fitness(accuracy: float, recall: float, goal: Goal) -> float:
    """Equations 3 to 5 of the paper: points above each goal count once, and points below cost steeply."""
    margins = 100 * accuracy - goal.accuracy, 100 * recall - goal.recall
    return float(sum(margin if margin >= 0 else -1.3 * abs(margin) ** 1.5 for margin in margins))


def merit(truth: np.ndarray, probability: np.ndarray, goal: Goal) -> Merit:
    answer = probability >= goal.threshold
    accuracy, recall = float(np.mean(answer == truth)), float(np.mean(answer[truth]))
    return Merit(fitness(accuracy, recall, goal), accuracy, recall)


def split_judge(kind: str, x: np.ndarray, y: np.ndarray, split: Split, seed: int) -> Judge:
    """The classifier at full size, on one split."""
    learning, judged = split
    if kind == "forest":
        return _forest_judge(x, y, [split], FULL, seed)

    def judge(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fitted = classifiers.fit(kind, x[np.ix_(learning, columns)], y[learning], seed)
        return y[judged], fitted.probability(x[np.ix_(judged, columns)])

    return judge


def search_judges(kind: str, x: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> tuple[Judge, Judge]:
    """The judge of every chromosome, and the judge of the finalists.

    The forest is cheap enough to judge every row, by trees from the other half of the groups, which leaves a search
    less luck to exploit than the paper's single split does.
    """
    if kind != "forest":
        judge = split_judge(kind, x, y, quarter(y, groups, seed), seed)
        return judge, judge
    screening = _forest_judge(x, y, halves(y, groups, HALVINGS, seed), SCREENING, seed)
    return screening, _forest_judge(x, y, halves(y, groups, HALVINGS, seed + 1), RESCORING, seed)


def _forest_judge(x: np.ndarray, y: np.ndarray, splits: Sequence[Split], size: ForestSize, seed: int) -> Judge:
    codes, random = forest.encode(x, y), np.random.default_rng(seed)
    # Every subset meets the same samples, so that their differences are not the luck of the draw.
    draws = [(_samples(learning, size, random), judged.astype(np.uint32)) for learning, judged in splits]
    times_judged = np.bincount(np.concatenate([judged for _, judged in splits]), minlength=len(y))
    rows = np.flatnonzero(times_judged)

    def judge(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes = np.zeros(len(y))
        for number, (samples, judged) in enumerate(draws):
            votes[judged] += forest.vote(codes, columns, samples, judged, size.leaf_share, seed + number)
        return y[rows], votes[rows] / times_judged[rows]

    return judge


def _samples(learning: np.ndarray, size: ForestSize, random: np.random.Generator) -> np.ndarray:
    rows = min(len(learning), size.rows or len(learning))
    return np.sort(random.choice(learning, (size.trees, rows))).astype(np.uint32)
