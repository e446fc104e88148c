"""Classifiers for a track that is still being flown, trained on the few seconds that they will be given."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from app.progress import Progress, silent
from app.science.conflict.open_tracks import WINDOW_S
from app.science.flight.features import FAMILIES, measure
from app.science.flight.stage import Stage, log_odds
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD, Tracks
from app.science.selection.classifiers import fit
from app.science.selection.splits import fold_numbers

KNOWN_AFTER_S = 3  # the least flight that says anything of its class
# Every model is calibrated to these shares, so that a site where raptors are rare misses no more of them.
BIRD_SHARE, RAPTOR_SHARE = 0.8, 0.25
PREFIXES_PER_TRACK, MAX_PREFIXES, PREFIXES_AT_ONCE = 20, 45_000, 2000
MIN_TRACKS, MIN_GROUPS, FOLDS = 20, 2, 3

BIRD = "live_bird"
RAPTOR = ("live_raptor_trees", "live_raptor_network")  # they err on different tracks, so their mean beats both
TREES = {"max_features": 0.25, "max_bins": 63, "min_samples_leaf": 100, "l2_regularization": 5, "early_stopping": False}
LEARNERS: dict[str, tuple[str, dict]] = {
    BIRD: ("boosting", TREES | {"max_iter": 40, "max_depth": 4, "learning_rate": 0.2}),
    RAPTOR[0]: ("boosting", TREES | {"max_iter": 120, "max_depth": 4, "learning_rate": 0.1}),
    RAPTOR[1]: ("network", {"hidden_layer_sizes": (32,), "alpha": 0.3, "max_iter": 12, "learning_rate_init": 0.003}),
}
FEATURES = tuple(name for name in FAMILIES["kinematic"] if name != "size_at_100m")  # that one depends on the camera


def train_live(tracks: Tracks, labels: np.ndarray, groups: np.ndarray, progress: Progress = silent) -> dict[str, Stage]:
    """The stages that these labels can teach, by name."""
    progress(0, "Measuring the first seconds of tracks")
    labels, groups = np.asarray(labels, object), np.asarray(groups)
    bird = np.isin(labels, (BIG_RAPTOR, OTHER_BIRD))
    source, lengths, skipped = _prefixes(tracks, bird | (labels == AIRCRAFT))
    parts = np.array_split(np.arange(len(source)), len(source) // PREFIXES_AT_ONCE + 1)
    x = np.vstack([measure(tracks.take(source[n], lengths[n], skipped[n]), FEATURES) for n in parts])
    usable = _judgeable(FEATURES, x)
    stages = {}
    for n, name in enumerate(LEARNERS):
        rows = usable if name == BIRD else usable & bird[source]
        y, share = (bird, BIRD_SHARE) if name == BIRD else (labels == BIG_RAPTOR, RAPTOR_SHARE)
        taught = np.unique(source[rows])
        sides = [groups[taught][y[taught] == side] for side in (False, True)]
        if all(len(side) >= MIN_TRACKS and len(set(side)) >= MIN_GROUPS for side in sides):
            progress((n + 1) / (len(LEARNERS) + 1), "Learning from the first seconds of tracks")
            stages[name] = _fit(name, x[rows], y[source[rows]], groups[source[rows]], share)
    return stages


def classify_so_far(stages: Mapping[str, Stage], tracks: Tracks) -> np.ndarray:
    """(tracks, 2): P(bird), and P(big raptor) given a bird. NaN for a track too short or sparse, or with no model."""
    found = np.full((len(tracks), 2), np.nan)
    if len(tracks) and can_classify(stages):
        names = tuple(dict.fromkeys(feature for name in LEARNERS for feature in stages[name].features))
        x = measure(tracks, names)
        known = _judgeable(names, x)
        found[known, 0] = stages[BIRD].probability(names, x[known])
        found[known, 1] = np.mean([stages[name].probability(names, x[known]) for name in RAPTOR], axis=0)
    return found


def can_classify(stages: Mapping[str, Stage]) -> bool:
    return stages.keys() >= LEARNERS.keys()


def _judgeable(names: tuple[str, ...], x: np.ndarray) -> np.ndarray:
    return np.rint(x[:, names.index("observed")]) >= KNOWN_AFTER_S


def _prefixes(tracks: Tracks, labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stretches of the labelled tracks: the track that each is from, its samples, and the samples before it.

    A sensor may pick a bird up anywhere, so any stretch could have been a prefix. Short ones are drawn most often.
    """
    random = np.random.default_rng(0)
    source = np.repeat(np.flatnonzero(labelled), PREFIXES_PER_TRACK)
    source = np.sort(random.permutation(source)[:MAX_PREFIXES])
    period_s = (tracks.end_s - tracks.start_s)[source] / np.maximum(tracks.lengths[source] - 1, 1)
    span_s = np.floor(KNOWN_AFTER_S * (WINDOW_S / KNOWN_AFTER_S) ** random.random(len(source)))
    lengths = np.minimum(np.ceil(span_s / np.maximum(period_s, 1e-3)).astype(np.int64) + 1, tracks.lengths[source])
    return source, lengths, random.integers(tracks.lengths[source] - lengths + 1)


def _fit(name: str, x: np.ndarray, y: np.ndarray, groups: np.ndarray, share: float) -> Stage:
    kind, options = LEARNERS[name]
    weight = np.where(y, share / y.mean(), (1 - share) / (1 - y.mean()))
    stage = Stage(FEATURES, fit(kind, x, y, 0, weight, **options), share)
    if name == BIRD:  # it makes too few mistakes to be calibrated by them
        return stage
    # Calibrated on groups that it had not seen, so that a model which knows little does not sound sure.
    from sklearn.linear_model import LogisticRegression

    fold, unseen = fold_numbers(y, groups, FOLDS), np.empty(len(y))
    for n in np.unique(fold):
        rest = fold != n
        unseen[~rest] = log_odds(fit(kind, x[rest], y[rest], 0, weight[rest], **options).probability(x[~rest]))
    platt = LogisticRegression().fit(unseen[:, None], y, weight)
    slope, intercept = float(platt.coef_[0, 0]), float(platt.intercept_[0])
    return replace(stage, calibration=(slope, intercept) if slope > 0 else (0.0, float(log_odds(np.array(share)))))
