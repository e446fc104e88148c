"""Training the cascade, with calibration and thresholds taken from groups that the classifier had not seen."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

import numpy as np
from scipy.special import expit

from app.errors import BadInput
from app.progress import Progress, part, silent
from app.science.conflict.live_model import train_live
from app.science.flight.cascade import COVERAGE, Cascade, reasons
from app.science.flight.committee import Committee, fit_member, joined
from app.science.flight.features import FAMILIES, measure
from app.science.flight.model_files import starter
from app.science.flight.simulator import simulate
from app.science.flight.stage import Stage, examples_of, log_odds
from app.science.flight.thresholds import calibrate, threshold_for
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD, Tracks
from app.science.flight.variants import variants
from app.science.selection.classifiers import Classifier, fit
from app.science.selection.scores import scores
from app.science.selection.splits import fold_numbers

BIRD_RECALL, RAPTOR_RECALL = 0.993, 0.9  # half the paper's missed birds, and its goal for raptors
MIN_TRACKS, MIN_GROUPS = 20, 2  # of a class
FOLDS = 8
STAND_IN_AIRCRAFT = 100
LEARNED_FEATURES = tuple(name for name in FAMILIES["kinematic"] if name not in ("duration", "observed"))

Texts = Sequence[str | None] | np.ndarray
Fitted = TypeVar("Fitted", Classifier, Committee)


@dataclass(frozen=True)
class Lesson:
    """Labelled tracks that can be judged, measured. The rows of `x` are the tracks, and then variants of them."""

    labels: np.ndarray
    groups: np.ndarray
    x: np.ndarray
    source: np.ndarray  # each row's track


def train(
    tracks: Tracks,
    labels: Texts,
    groups: Texts | None = None,
    progress: Progress = silent,
    recalls: tuple[float, float] = (BIRD_RECALL, RAPTOR_RECALL),
) -> Cascade:
    """A site's whole model. Tracks with no label, or labelled unsure, are left out."""
    labels, groups = np.array(labels, object), groups_or_days(tracks, groups)
    model = train_cascade(tracks, labels, groups, part(progress, 0, 0.5), recalls)
    live = train_live(tracks, labels, groups, part(progress, 0.5, 1), model.extras)
    return replace(model, extras=model.extras | live)


def train_cascade(
    tracks: Tracks,
    labels: Texts,
    groups: Texts | None = None,
    progress: Progress = silent,
    recalls: tuple[float, float] = (BIRD_RECALL, RAPTOR_RECALL),
) -> Cascade:
    """The two stages alone, with the starter's live models. Each stage leans on the starter's as far as that helps."""
    progress(0, "Measuring tracks")
    tracks, labels, groups = usable(tracks, np.array(labels, object), groups_or_days(tracks, groups))
    if lacking := [need for label in (BIG_RAPTOR, OTHER_BIRD) if (need := _need(label, groups[labels == label]))]:
        raise BadInput(f"Too few labels to train on. Label {', and '.join(lacking)}.")
    info = described(labels, groups)
    aircraft_known, others_known = (
        not _need(AIRCRAFT, groups[np.isin(labels, kinds)]) for kinds in ([AIRCRAFT], [AIRCRAFT, CLUTTER])
    )
    if not others_known:
        info["notes"].append("Too few aircraft or clutter are labelled, so the first stage is the starter model's.")
    elif not aircraft_known:
        info["notes"].append("Too few aircraft are labelled, so simulated ones helped to teach the first stage.")
        made = simulate(STAND_IN_AIRCRAFT, only=[AIRCRAFT], sensor="stereo" if (tracks.area_m2 > 0).any() else "radar")
        tracks = Tracks.concatenate([tracks, made.tracks])
        tracks, labels, groups = usable(tracks, np.append(labels, made.label), np.append(groups, made.group))

    lesson, prior = lesson_from(tracks, labels, groups), starter()
    bird = prior.bird
    if others_known:
        bird, info["scores"]["bird"] = bird_stage(lesson, recalls[0], prior.bird, part(progress, 0.2, 0.6))
    raptor, info["scores"]["raptor"] = raptor_stage(lesson, recalls[1], prior.raptor, part(progress, 0.6, 1))
    return Cascade(bird, raptor, info, prior.extras)


def groups_or_days(tracks: Tracks, groups: Texts | None) -> np.ndarray:
    """Each track's group, or its UTC day where it has none."""
    days = tracks.start_s.astype("datetime64[s]").astype("datetime64[D]").astype(str)
    return days if groups is None else np.array([group or day for group, day in zip(groups, days, strict=True)], str)


def usable(tracks: Tracks, labels: np.ndarray, groups: np.ndarray) -> tuple[Tracks, np.ndarray, np.ndarray]:
    """Those that have a class, and that a model would judge."""
    keep = np.isin(labels, (AIRCRAFT, CLUTTER, BIG_RAPTOR, OTHER_BIRD))
    keep &= reasons(COVERAGE, measure(tracks, COVERAGE)) == ""
    return tracks.take(keep), labels[keep], groups[keep]


def described(labels: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    counts = Counter(map(str, labels))
    return {
        "simulated": False,
        "tracks": dict(sorted(counts.items())),
        "groups": len(set(groups)),
        "notes": [],
        "scores": {},
    }


def lesson_from(tracks: Tracks, labels: np.ndarray, groups: np.ndarray) -> Lesson:
    varied, source = variants(tracks, LEARNED_FEATURES)
    x = np.vstack([measure(tracks, LEARNED_FEATURES), varied])
    return Lesson(labels, groups, x, np.append(np.arange(len(tracks)), source))


def bird_stage(lesson: Lesson, recall: float, prior: Stage | None, progress: Progress) -> tuple[Stage, dict[str, Any]]:
    bird = np.isin(lesson.labels, (BIG_RAPTOR, OTHER_BIRD))
    return _committee_stage(lesson, np.ones_like(bird), bird, recall, prior, progress)


def raptor_stage(
    lesson: Lesson, recall: float, prior: Stage | None, progress: Progress
) -> tuple[Stage, dict[str, Any]]:
    bird = np.isin(lesson.labels, (BIG_RAPTOR, OTHER_BIRD))
    return _committee_stage(lesson, bird, lesson.labels == BIG_RAPTOR, recall, prior, progress)


def fit_stage(
    names: tuple[str, ...],
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    recall: float,
    progress: Progress = silent,
    kind: str = "boosting",
) -> tuple[Stage, np.ndarray]:
    """A stage of one plain classifier, and each row's probability from a fit without its group."""
    _, odds = _cross_fit(lambda taught, _: fit(kind, x[taught], y[taught]), x, y, groups, progress)
    (slope,), intercept = calibrate(odds[:, None], y)
    unseen = expit(slope * odds + intercept)
    threshold = threshold_for(recall, unseen[y])
    return Stage(names, fit(kind, x, y), threshold, (slope, intercept), examples_of(x, y)), unseen


def _committee_stage(
    lesson: Lesson, among: np.ndarray, y: np.ndarray, recall: float, prior: Stage | None, progress: Progress
) -> tuple[Stage, dict[str, Any]]:
    """A network from each fold of the tracks `among`, joined with the prior's; and how they scored."""
    rows = among[lesson.source]
    every_x, source = lesson.x[rows], (np.cumsum(among) - 1)[lesson.source[rows]]
    x, y, groups = every_x[: among.sum()], y[among], lesson.groups[among]
    members, odds = _cross_fit(
        lambda taught, seed: fit_member(every_x[taught[source]], y[source][taught[source]], seed),
        x,
        y,
        groups,
        progress,
    )
    voters, votes = [joined(members, [1 / len(members)] * len(members), 0)], odds[:, None]
    if prior:
        voters.append(Committee(prior.classifier.arrays))
        votes = np.column_stack([odds, log_odds(prior.probability(LEARNED_FEATURES, x))])
    weights, intercept = calibrate(votes, y)
    unseen = expit(votes @ weights + intercept)
    threshold = threshold_for(recall, unseen[y])
    stage = Stage(LEARNED_FEATURES, joined(voters, list(weights), intercept), threshold, examples=examples_of(x, y))
    return stage, asdict(scores(y, unseen >= threshold, groups))


def _cross_fit(
    fit_one: Callable[[np.ndarray, int], Fitted], x: np.ndarray, y: np.ndarray, groups: np.ndarray, progress: Progress
) -> tuple[list[Fitted], np.ndarray]:
    """A classifier for each fold, taught the rows outside it; and each row's log-odds from the one that missed it."""
    fold, fitted, odds = fold_numbers(y, groups, FOLDS), [], np.empty(len(y))
    for n in range(fold.max() + 1):
        progress(n / FOLDS, "Learning, and testing on unseen groups")
        fitted.append(fit_one(fold != n, n))
        odds[fold == n] = log_odds(fitted[-1].probability(x[fold == n]))
    return fitted, odds


def _need(label: str, groups: np.ndarray) -> str:
    """What is lacking to learn a class whose tracks are in these groups; empty if nothing."""
    spread = f"from at least {MIN_GROUPS} days or groups"
    if len(groups) < MIN_TRACKS:
        return f"{MIN_TRACKS - len(groups)} more as {label}" + f" ({spread})" * (len(set(groups)) < MIN_GROUPS)
    return f"{label} tracks {spread}, so that the model can be tested" if len(set(groups)) < MIN_GROUPS else ""
