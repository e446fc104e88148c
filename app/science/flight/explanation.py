"""What a reviewer is told about a track: a few figures for lists, and the measurements that decided its class."""

from dataclasses import dataclass

import numpy as np

from app.science.flight.cascade import Cascade, decide
from app.science.flight.features import SAMPLES_AT_ONCE, measure
from app.science.flight.motion import Motion
from app.science.flight.stage import Stage, log_odds
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD, UNCLASSIFIED, Tracks
from app.science.flight.wording import wording

BIRD = "bird"
SHOWN = 4
MIN_WEIGHT = 0.1  # in log-odds: about a tenth on the odds
CLASS_WORDS = {
    AIRCRAFT: "an aircraft or clutter",
    BIRD: "a bird",
    OTHER_BIRD: "another bird",
    BIG_RAPTOR: "a big raptor",
}


@dataclass(frozen=True)
class Evidence:
    measurement: str  # in plain words
    value: float
    unit: str
    towards: str  # aircraft or bird; other_bird or big_raptor
    weight: float  # how far it, with measurements like it, moved the log-odds that way
    text: str  # all of this as a sentence


@dataclass(frozen=True)
class Explanation:
    """The weightiest evidence first. A stage that took no part in the verdict has none."""

    bird: list[Evidence]
    raptor: list[Evidence]


@dataclass(frozen=True)
class Summary:
    """One entry for each track; NaN where a track is too short or sparse to tell."""

    duration_s: np.ndarray
    speed_m_s: np.ndarray  # mean, over the ground
    climb_m_s: np.ndarray  # mean
    height_m: np.ndarray  # mean


def summarise(tracks: Tracks) -> Summary:
    speed, climb, height = np.empty((3, len(tracks)))
    for rows, part in tracks.in_parts(SAMPLES_AT_ONCE):
        motion = Motion.of(part)
        velocity = motion.change(motion.position_m, 1)
        speed[rows], climb[rows] = motion.mean(np.hypot(*velocity[:2])), motion.mean(velocity[2])
        height[rows] = motion.mean(motion.position_m[2])
    return Summary(tracks.end_s - tracks.start_s, speed, climb, height)


def explain(model: Cascade, track: Tracks) -> Explanation:
    """Why the model classed this one track as it did."""
    row = measure(track, model.features, model.band_edges_m)
    label = decide(model, model.features, row).label[0]
    measured = dict(zip(model.features, row[0], strict=True))
    return Explanation(
        bird=[] if label == UNCLASSIFIED else _evidence(model, model.bird, measured, (AIRCRAFT, BIRD)),
        raptor=[]
        if label in (UNCLASSIFIED, AIRCRAFT)
        else _evidence(model, model.raptor, measured, (OTHER_BIRD, BIG_RAPTOR)),
    )


def _evidence(model: Cascade, stage: Stage, measured: dict[str, float], classes: tuple[str, str]) -> list[Evidence]:
    if not stage.examples.size:
        return []
    row = np.array([measured[name] for name in stage.features])
    weights = np.where(np.isnan(row), 0, _shapley(stage, row))
    words = [wording(name, model.band_edges_m) for name in stage.features]
    topics = np.array([said.topic for said in words])
    found = []
    for topic in np.unique(topics):
        weight = weights[topics == topic].sum()
        if abs(weight) < MIN_WEIGHT:
            continue
        best = np.argmax(np.sign(weight) * weights * (topics == topic))
        said, towards = words[best], classes[int(weight > 0)]
        text = f"{said.words.capitalize()} of {_amount(row[best], said.unit)} points to {CLASS_WORDS[towards]}."
        if not np.isnan(examples := stage.examples[:, :, best]).all(axis=1).any():
            no, yes = (_amount(value, said.unit) for value in np.nanmedian(examples, axis=1))
            text += f" Typical: {yes} for {CLASS_WORDS[classes[1]]}, {no} for {CLASS_WORDS[classes[0]]}."
        found.append(Evidence(said.words, float(row[best]), said.unit, towards, float(abs(weight)), text))
    return sorted(found, key=lambda evidence: -evidence.weight)[:SHOWN]


def _shapley(stage: Stage, row: np.ndarray) -> np.ndarray:
    """Each feature's mean effect on the log-odds, as each example is turned into `row` one feature at a time."""
    examples = np.where(np.isnan(row), np.nan, stage.examples.reshape(-1, len(row)))
    turn = np.random.default_rng(0).random(examples.shape).argsort(axis=1)
    blends = np.where(turn[:, None] < np.arange(len(row) + 1)[:, None], row, examples[:, None])
    odds = log_odds(stage.probability(stage.features, blends.reshape(-1, len(row)))).reshape(len(examples), -1)
    return np.take_along_axis(np.diff(odds), turn, axis=1).mean(axis=0)


def _amount(value: float, unit: str) -> str:
    number = f"{value:.0f}" if abs(value) >= 10 else f"{value:.2g}"
    return f"{number} {unit}".strip()
