"""The paper's correlation filter: keep the n features most correlated with the class, and sweep n and the threshold."""

from dataclasses import dataclass, replace

import numpy as np

from app.progress import Progress, silent
from app.science.selection.fitness import Goal, Merit, fitness, merit, split_judge
from app.science.selection.parallel import side_by_side
from app.science.selection.splits import quarter

SPLITS = 5
THRESHOLDS = [step / 40 for step in range(41)]  # holds the paper's 0.125 and 0.4


@dataclass(frozen=True)
class Sweep:
    """Accuracy and recall by number of features (rows, from 1) and threshold (columns), averaged over the splits."""

    thresholds: list[float]
    accuracy: list[list[float]]
    recall: list[list[float]]

    def best(self, goal: Goal) -> tuple[int, Merit]:
        """The fittest number of features at the goal's threshold; of equals, the fewest."""
        column = self.thresholds.index(goal.threshold)
        pairs = [
            (accuracy[column], recall[column]) for accuracy, recall in zip(self.accuracy, self.recall, strict=True)
        ]
        merits = [Merit(fitness(*pair, goal), *pair) for pair in pairs]
        best = max(merits, key=lambda one: one.fitness)
        return merits.index(best) + 1, best


def correlations(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's coefficient of each column with the class, where it was measured; 0 where either is constant."""
    coefficients = np.zeros(x.shape[1])
    for number, column in enumerate(x.T):
        measured = ~np.isnan(column)
        if measured.any() and np.ptp(column[measured]) > 0 and 0 < y[measured].mean() < 1:
            coefficients[number] = np.corrcoef(column[measured], y[measured])[0, 1]
    return coefficients


def ranking(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.argsort(-np.abs(correlations(x, y)), kind="stable")


def sweep(
    kind: str, x: np.ndarray, y: np.ndarray, groups: np.ndarray, goal: Goal, seed: int, progress: Progress = silent
) -> Sweep:
    """Each split ranks the features on its own learning rows."""
    thresholds = sorted({*THRESHOLDS, goal.threshold})
    splits = [quarter(y, groups, seed * SPLITS + number) for number in range(SPLITS)]
    trials = [(split_judge(kind, x, y, split, seed), ranking(x[split[0]], y[split[0]])) for split in splits]

    def surface(count: int) -> np.ndarray:
        judged = [judge(order[:count]) for judge, order in trials]
        merits = [[merit(*one, replace(goal, threshold=level)) for level in thresholds] for one in judged]
        return np.mean([[(one.accuracy, one.recall) for one in row] for row in merits], axis=0)

    surfaces = np.array(side_by_side(surface, range(1, x.shape[1] + 1), progress, "Trying the correlation filter"))
    surfaces = surfaces.round(6)  # keeps a checkpoint small
    return Sweep(thresholds, surfaces[..., 0].tolist(), surfaces[..., 1].tolist())
