"""Labelled tracks: whether there are enough to learn from, and which to leave untouched for scoring."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.errors import BadInput
from app.science.flight.cascade import COVERAGE, reasons
from app.science.flight.features import measure
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD, Tracks

CLASSES = (BIG_RAPTOR, OTHER_BIRD, AIRCRAFT)  # in the order in which they choose their untouched groups
MIN_TRACKS, MIN_GROUPS = 20, 2  # of a class, to learn it and to choose a threshold on unseen groups
UNTOUCHED_SHARE = 0.25  # the paper's
MOST_UNTOUCHED = 0.6  # of a class or species, which one large group could otherwise nearly empty


@dataclass(frozen=True)
class Examples:
    tracks: Tracks
    labels: np.ndarray  # each one of `CLASSES`, or clutter
    groups: np.ndarray

    @classmethod
    def usable(cls, tracks: Tracks, labels: np.ndarray, groups: np.ndarray) -> Self:
        everything = cls(tracks, np.asarray(labels).astype(str), groups)
        return everything.take(everything.can_teach())

    def can_teach(self) -> np.ndarray:
        """Which have a class and can be judged."""
        return (reasons(COVERAGE, measure(self.tracks, COVERAGE)) == "") & np.isin(self.classes, CLASSES)

    @property
    def classes(self) -> np.ndarray:
        return classes_of(self.labels)

    def take(self, which: np.ndarray) -> Self:
        return type(self)(self.tracks.take(which), self.labels[which], self.groups[which])

    def question(self, stage: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows that a stage is asked about, and the right answers."""
        bird = self.classes != AIRCRAFT
        return (np.ones_like(bird), bird) if stage == "bird" else (bird, self.labels[bird] == BIG_RAPTOR)


@dataclass(frozen=True)
class Supply:
    """How many tracks of one class there are, and from how many groups."""

    tracks: int
    groups: int

    @classmethod
    def of(cls, groups: np.ndarray) -> Self:
        return cls(len(groups), len(set(groups)))

    @property
    def enough(self) -> bool:
        return self.tracks >= MIN_TRACKS and self.groups >= MIN_GROUPS

    def need(self, name: str) -> str:
        """What to label, as in "Label ...", to have enough."""
        more = max(MIN_TRACKS - self.tracks, 1)
        tracks = f"{more} more {name} track{'s' if more > 1 else ''}"
        if self.groups >= MIN_GROUPS:
            return tracks
        return f"{tracks} from {'another day or group' if self.groups else f'at least {MIN_GROUPS} days or groups'}"


def demand_enough(supplies: Mapping[str, Supply]) -> None:
    if needs := needs_of(supplies):
        raise BadInput(f"Too few labels to train on. Label {' and '.join(needs)}.")


def needs_of(supplies: Mapping[str, Supply]) -> list[str]:
    """Stage one does not count: without enough aircraft, the starter model's serves."""
    return [supplies[label].need(label.replace("_", " ")) for label in CLASSES[:2] if not supplies[label].enough]


def supplies_of(labels: np.ndarray, groups: np.ndarray) -> dict[str, Supply]:
    return {label: Supply.of(groups[classes_of(labels) == label]) for label in CLASSES}


def classes_of(labels: np.ndarray) -> np.ndarray:
    """Clutter is, like an aircraft, an example of what is not a bird."""
    return np.where(labels == CLUTTER, AIRCRAFT, labels)


def set_aside(labels: np.ndarray, groups: np.ndarray, species: np.ndarray, seen: Collection[str] = ()) -> np.ndarray:
    """Whole groups that hold about a quarter of each class, as far as that leaves enough to learn from.

    The order is fixed by the groups' names, so the same ones stay untouched as labels grow. Groups `seen` by the model
    in use cannot compare it with a new one, so they are taken only for a class that would have none.
    """
    names, group = np.unique(groups, return_inverse=True)
    classes = classes_of(labels)
    kinds = [classes == label for label in CLASSES]
    kinds += [rows for name in set(species) - {""} if Supply.of(group[rows := species == name]).enough]
    counts = np.array([np.bincount(group[rows], minlength=len(names)) for rows in kinds]).T
    total = counts.sum(axis=0)
    left, left_groups = total.copy(), (counts > 0).sum(axis=0)
    # A class that can be learned stays so. A species only keeps its share, or rare ones would claim every day.
    learnable = (left >= MIN_TRACKS) & (left_groups >= MIN_GROUPS)
    whole_class = learnable & (np.arange(len(kinds)) < len(CLASSES))
    least = np.maximum(whole_class * MIN_TRACKS, learnable * (1 - MOST_UNTOUCHED) * total)
    order = sorted(range(len(names)), key=lambda n: (names[n] in seen, hashlib.sha256(names[n].encode()).digest()))
    aside = np.zeros(len(names), bool)
    for kind, wanted in enumerate(UNTOUCHED_SHARE * total[: len(CLASSES)]):
        for n in (n for n in order if counts[n, kind] and not aside[n]):
            held = total[kind] - left[kind]
            # Looking on for a smaller group that fits would set aside the rare species above all.
            if (held and names[n] in seen) or (held > wanted / 2 and held + counts[n, kind] / 2 > wanted):
                break
            after, after_groups = left - counts[n], left_groups - (counts[n] > 0)
            if (after >= least).all() and (after_groups >= whole_class * MIN_GROUPS).all():
                aside[n], left, left_groups = True, after, after_groups
    return aside[group]
