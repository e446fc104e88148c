"""Splits that keep each group (a bird, a flock, a day) on one side, since its tracks are near copies."""

import numpy as np

Split = tuple[np.ndarray, np.ndarray]
"""The rows to learn from, and the rows to judge."""


def fold_numbers(y: np.ndarray, groups: np.ndarray, folds: int, seed: int = 0) -> np.ndarray:
    """A fold for each row. A class that is in two groups is in two folds, so no fold's removal takes all of it."""
    group = np.unique(groups, return_inverse=True)[1]
    positive_share = np.bincount(group, y) / np.bincount(group)
    # Deal in turn the groups that are all positive, then the mixed, then those all negative.
    purity = np.ceil(positive_share) + np.floor(positive_share)
    order = np.lexsort((np.random.default_rng(seed).random(len(purity)), -purity))
    return (np.argsort(order) % folds)[group]


def split_off(judged: np.ndarray) -> Split:
    return np.flatnonzero(~judged), np.flatnonzero(judged)


def quarter(y: np.ndarray, groups: np.ndarray, seed: int) -> Split:
    """The paper's split: learn from three quarters, judge the rest."""
    return split_off(fold_numbers(y, groups, 4, seed) == 0)


def halves(y: np.ndarray, groups: np.ndarray, repeats: int, seed: int) -> list[Split]:
    """Random halves, each way round, so that every row is judged `repeats` times."""
    sides = [fold_numbers(y, groups, 2, seed * repeats + repeat) for repeat in range(repeats)]
    return [split_off(side == judged) for side in sides for judged in (0, 1)]
