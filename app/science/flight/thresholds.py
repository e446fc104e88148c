"""From a classifier's answers on unseen groups to calibrated probabilities, and a threshold that keeps its recall."""

import numpy as np
from scipy.special import expit, log_expit

MARGIN_SIGMAS = 1.0
HIGHEST_THRESHOLD = 0.25  # where classes are easy to tell, recall goes past its target: a miss costs three false alarms
PRIOR_STRENGTH = 4.0  # worth a few dozen labels; it also keeps the weights finite when the classes never overlap


def calibrate(odds: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """Platt scaling of one or more columns of log-odds: a weight for each, never negative, and an intercept."""
    from scipy.optimize import minimize

    columns = odds.shape[1]
    design = np.column_stack([odds, np.ones(len(y))]) * np.where(y, 1, -1)[:, None]
    plain = np.append(np.full(columns, 1 / columns), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margin, departure = design @ weights, weights - plain
        value = PRIOR_STRENGTH * departure @ departure / 2 - log_expit(margin).sum()
        return value, PRIOR_STRENGTH * departure - expit(-margin) @ design

    *weights, intercept = minimize(loss, plain, jac=True, bounds=[(0, None)] * columns + [(None, None)]).x
    return np.array(weights), float(intercept)


def threshold_for(recall: float, probability: np.ndarray) -> float:
    """The threshold that should keep `recall` of new positives, given the probabilities of some from unseen groups.

    The share allowed to fall below it is Wilson's lower bound on the miss rate: fewer tracks, more margin.
    """
    count, miss = len(probability), 1 - recall
    doubt = MARGIN_SIGMAS**2 / count
    allowed = (miss + doubt / 2 - np.sqrt(doubt * miss * recall + doubt**2 / 4)) / (1 + doubt)
    # A new track is as likely to fall in any gap between these, including the one between zero and the lowest.
    threshold = np.interp(allowed * (count + 1), np.arange(count + 1), np.sort([0, *probability]))
    return min(HIGHEST_THRESHOLD, float(threshold))
