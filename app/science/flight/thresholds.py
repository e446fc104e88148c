"""From a classifier's answers on unseen groups to calibrated probabilities, and a threshold that keeps its recall."""

import numpy as np
from scipy.special import expit, log_expit

MARGIN_SIGMAS = 1.0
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


def threshold_for(recall: float, probability: np.ndarray, groups: np.ndarray) -> float:
    """The threshold that should keep `recall` of new positives, given those of unseen groups; at most one half.

    The share of them allowed to fall below it is Wilson's lower bound on the miss rate. The fewer the tracks, and the
    more that the misses gather in a few groups, the lower it is.
    """
    count, miss = len(probability), 1 - recall
    group = np.unique(groups, return_inverse=True)[1]
    missed = probability <= np.quantile(probability, miss)
    clustering = np.sum(np.bincount(group, missed - missed.mean()) ** 2) / (count * missed.var() or 1)
    doubt = MARGIN_SIGMAS**2 * max(clustering, 1) / count
    allowed = (miss + doubt / 2 - np.sqrt(doubt * miss * recall + doubt**2 / 4)) / (1 + doubt)
    # A new track is as likely to fall in any gap between these, including the one between zero and the lowest.
    return min(0.5, float(np.interp(allowed * (count + 1), np.arange(count + 1), np.sort([0, *probability]))))
