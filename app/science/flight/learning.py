"""Training the cascade, with calibration and thresholds taken from groups that the classifier had not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from scipy.special import expit

from app.errors import BadInput
from app.progress import Progress, part, silent
from app.science.flight.cascade import COVERAGE, Cascade, reasons
from app.science.flight.features import features
from app.science.flight.model_files import starter
from app.science.flight.stage import Stage, examples_of, log_odds
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD, Tracks
from app.science.selection.classifiers import fit
from app.science.selection.scores import scores
from app.science.selection.splits import fold_numbers

BIRD_RECALL, RAPTOR_RECALL = 0.993, 0.935
MIN_TRACKS, MIN_GROUPS = 20, 2
FOLDS = 5
BOOSTING: dict[str, Any] = {
    "max_iter": 150,
    "max_depth": 4,
    "max_features": 0.25,
    "max_bins": 63,
    "early_stopping": False,
}


def train(
    tracks: Tracks,
    labels: Sequence[str | None] | np.ndarray,
    groups: Sequence[str | None] | np.ndarray | None = None,
    progress: Progress = silent,
) -> Cascade:
    labels, groups = np.array(labels, object), groups_or_days(tracks, groups)
    names, x = features(tracks)
    usable = (reasons(names, x) == "") & np.isin(labels, (AIRCRAFT, CLUTTER, BIG_RAPTOR, OTHER_BIRD))
    x, labels, groups = x[usable], labels[usable], groups[usable]
    bird = np.isin(labels, (BIG_RAPTOR, OTHER_BIRD))
    if lacking := [need for label in (BIG_RAPTOR, OTHER_BIRD) if (need := _need(label, groups[labels == label]))]:
        raise BadInput(f"Too few labels to train on. Label {' and '.join(lacking)}.")
    keep = [n for n, name in enumerate(names) if name not in COVERAGE[:2] and name != "size_at_100m"]
    names, x = tuple(names[n] for n in keep), x[:, keep]
    info: dict[str, Any] = {
        "simulated": False,
        "tracks": dict(Counter(labels)),
        "groups": len(set(groups)),
        "scores": {},
    }
    stages = {}
    for name, rows, y, recall, share in (
        ("bird", slice(None), bird, BIRD_RECALL, (0, 0.5)),
        ("raptor", bird, labels[bird] == BIG_RAPTOR, RAPTOR_RECALL, (0.5, 1)),
    ):
        if _need(AIRCRAFT, groups[rows][~y]):
            stages[name] = starter().bird
            continue
        stages[name], unseen = fit_stage(names, x[rows], y, groups[rows], recall, part(progress, *share))
        info["scores"][name] = asdict(scores(y, unseen >= stages[name].threshold, groups[rows]))
    return Cascade(stages["bird"], stages["raptor"], info)


def groups_or_days(tracks: Tracks, groups: Sequence[str | None] | np.ndarray | None) -> np.ndarray:
    """Each track's group, or its UTC day where it has none."""
    days = tracks.start_s.astype("datetime64[s]").astype("datetime64[D]").astype(str)
    return days if groups is None else np.array([group or day for group, day in zip(groups, days, strict=True)], str)


def _need(label: str, groups: np.ndarray) -> str:
    if len(groups) < MIN_TRACKS:
        return f"{MIN_TRACKS - len(groups)} more {label} tracks"
    return f"{label} tracks from another day or group" if len(set(groups)) < MIN_GROUPS else ""


def fit_stage(
    names: tuple[str, ...], x: np.ndarray, y: np.ndarray, groups: np.ndarray, recall: float, progress: Progress = silent
) -> tuple[Stage, np.ndarray]:
    """A stage that should keep `recall` on new groups, and each row's probability from a fit without its group."""
    from sklearn.linear_model import LogisticRegression

    fold, unseen = fold_numbers(y, groups, FOLDS), np.empty(len(y))
    for n in np.unique(fold):
        progress(n / (FOLDS + 1), "Testing on unseen groups")
        unseen[fold == n] = log_odds(fit("boosting", x[fold != n], y[fold != n], **BOOSTING).probability(x[fold == n]))
    platt = LogisticRegression().fit(unseen[:, None], y)
    slope, intercept = platt.coef_[0, 0], platt.intercept_[0]
    unseen = expit(slope * unseen + intercept)
    stage = Stage(names, fit("boosting", x, y, **BOOSTING), 0.5, (slope, intercept), examples_of(x, y))
    return replace(stage, threshold=min(0.5, np.quantile(unseen[y], 1 - recall))), unseen
