"""Classifiers for a track that is still being flown, trained on the few seconds that they will be given."""

from collections.abc import Mapping

import numpy as np
from scipy.special import logit

from app.progress import Progress, silent
from app.science.conflict.open_tracks import WINDOW_S
from app.science.flight.committee import Committee, fit_member, joined
from app.science.flight.features import FAMILIES, measure
from app.science.flight.kinematic_features import STYLE
from app.science.flight.stage import Stage, log_odds
from app.science.flight.thresholds import calibrate
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD, Tracks
from app.science.flight.variants import without_some_sizes
from app.science.selection.splits import fold_numbers

BIRD, RAPTOR = "live_bird", "live_raptor"
KNOWN_AFTER_S = 3  # the least flight that says anything of its class
# Every model is calibrated to these shares, so that a site where raptors are rare misses no more of them.
BIRD_SHARE, RAPTOR_SHARE = 0.8, 0.25
PREFIXES_PER_TRACK, MAX_PREFIXES, PREFIXES_AT_ONCE = 20, 25_000, 2000
CALIBRATING_EVERY = 5  # a track's prefixes are near copies, and all of them would claim too much evidence
MIN_TRACKS, MIN_GROUPS, FOLDS = 20, 2, 5
# Size in pixels depends on the camera.
FEATURES = tuple(name for name in FAMILIES["kinematic"] if name not in ("size_at_100m", *STYLE))

Stages = Mapping[str, Stage]


def train_live(
    tracks: Tracks, labels: np.ndarray, groups: np.ndarray, progress: Progress = silent, prior: Stages | None = None
) -> dict[str, Stage]:
    """The stages that these labels can teach, by name. Each leans on the `prior` model's as far as that helps."""
    progress(0, "Measuring the first seconds of tracks")
    labels, groups = np.asarray(labels, object), np.asarray(groups)
    source, lengths, skipped = _prefixes(tracks, labels)
    parts = np.array_split(np.arange(len(source)), len(source) // PREFIXES_AT_ONCE + 1)
    x = np.vstack([measure(tracks.take(source[n], lengths[n], skipped[n]), FEATURES) for n in parts])
    x = without_some_sizes(FEATURES, x)
    usable = _judgeable(FEATURES, x)
    x, source = x[usable], source[usable]

    def enough(kinds: list[str]) -> bool:
        taught = np.unique(source[np.isin(labels, kinds)[source]])
        return len(taught) >= MIN_TRACKS and len(set(groups[taught])) >= MIN_GROUPS

    stages = {}
    for done, name, yes, no, share in (
        (0.3, BIRD, [BIG_RAPTOR, OTHER_BIRD], AIRCRAFT, BIRD_SHARE),
        (0.65, RAPTOR, [BIG_RAPTOR], OTHER_BIRD, RAPTOR_SHARE),
    ):
        if enough(yes) and enough([no]):
            progress(done, "Learning from the first seconds of tracks")
            rows = np.isin(labels, [*yes, no, CLUTTER])[source]
            y = np.isin(labels, yes)[source[rows]]
            stages[name] = _fit(x[rows], y, groups[source[rows]], share, (prior or {}).get(name))
    return stages


def classify_so_far(stages: Stages, tracks: Tracks) -> np.ndarray:
    """(tracks, 2): P(bird), and P(big raptor) given a bird. NaN for a track too short or sparse, or with no model."""
    found = np.full((len(tracks), 2), np.nan)
    if can_classify(stages):
        names = tuple(dict.fromkeys(stages[BIRD].features + stages[RAPTOR].features))
        x = measure(tracks, names)
        known = _judgeable(names, x)
        found[known] = np.column_stack([stages[name].probability(names, x[known]) for name in (BIRD, RAPTOR)])
    return found


def can_classify(stages: Stages) -> bool:
    return BIRD in stages and RAPTOR in stages


def _judgeable(names: tuple[str, ...], x: np.ndarray) -> np.ndarray:
    return np.rint(x[:, names.index("observed")]) >= KNOWN_AFTER_S


def _prefixes(tracks: Tracks, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Stretches of the labelled tracks: the track that each is from, its samples, and the samples before it.

    A sensor may pick a bird up anywhere, so any stretch could have been a prefix. Short ones are drawn most often.
    """
    random = np.random.default_rng(0)
    kinds = (np.flatnonzero(labels == label) for label in (AIRCRAFT, CLUTTER, BIG_RAPTOR, OTHER_BIRD))
    # The cap is on each label, so that thousands of gulls do not crowd out a few eagles.
    source = np.sort(np.concatenate([random.permutation(k.repeat(PREFIXES_PER_TRACK))[:MAX_PREFIXES] for k in kinds]))
    period_s = (tracks.end_s - tracks.start_s)[source] / np.maximum(tracks.lengths[source] - 1, 1)
    span_s = np.floor(KNOWN_AFTER_S * (WINDOW_S / KNOWN_AFTER_S) ** random.random(len(source)))
    lengths = np.minimum(np.ceil(span_s / np.maximum(period_s, 1e-3)).astype(np.int64) + 1, tracks.lengths[source])
    return source, lengths, random.integers(tracks.lengths[source] - lengths + 1)


def _fit(x: np.ndarray, y: np.ndarray, groups: np.ndarray, share: float, prior: Stage | None) -> Stage:
    """Calibrated on groups that it had not seen, so that a model which knows little does not sound sure."""
    fold, members, unseen = fold_numbers(y, groups, FOLDS), [], np.empty(len(y))
    for n in np.unique(fold):
        members.append(fit_member(x[fold != n], y[fold != n], n))
        unseen[fold == n] = log_odds(members[-1].probability(x[fold == n]))
    voters, votes = [joined(members, [1 / len(members)] * len(members), 0)], [unseen]
    if prior:
        voters.append(Committee(prior.classifier.arrays))
        votes.append(log_odds(prior.probability(FEATURES, x)))
    weights, intercept = calibrate(np.column_stack(votes)[::CALIBRATING_EVERY], y[::CALIBRATING_EVERY])
    return Stage(FEATURES, joined(voters, list(weights), intercept + logit(share) - logit(y.mean())), share)
