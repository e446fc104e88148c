"""One yes-or-no decision about a track."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from app.science.flight.committee import Committee
from app.science.selection.classifiers import Classifier

EXAMPLES = 16  # of each class; enough to say what is typical, and to explain a track in milliseconds
CERTAINTY = 1e-6  # the nearest to 0 or 1 that a classifier is believed


@dataclass(frozen=True)
class Stage:
    features: tuple[str, ...]
    classifier: Classifier | Committee
    threshold: float  # yes at this probability or above
    calibration: tuple[float, float] = (1.0, 0.0)  # slope and intercept on the classifier's log-odds
    examples: np.ndarray = field(default_factory=lambda: np.empty((2, 0, 0)))  # see `examples_of`

    def probability(self, names: Sequence[str], matrix: np.ndarray) -> np.ndarray:
        """The probability of yes for each row of `matrix`, whose columns are `names`."""
        raw = self.classifier.probability(matrix[:, [names.index(name) for name in self.features]])
        slope, intercept = self.calibration
        # Left exact without a calibration: a forest's votes can equal its threshold.
        return raw if (slope, intercept) == (1, 0) else expit(slope * log_odds(raw) + intercept)


def log_odds(probability: np.ndarray) -> np.ndarray:
    return logit(np.clip(probability, CERTAINTY, 1 - CERTAINTY))


def examples_of(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Training rows (no then yes, `EXAMPLES`, features) to compare a track with. Without them nothing is explained."""
    rng = np.random.default_rng(0)
    return np.array([x[np.resize(rng.permutation(np.flatnonzero(y == answer)), EXAMPLES)] for answer in (0, 1)])
