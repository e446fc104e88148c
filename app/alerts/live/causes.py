"""Turns the assessments of single tracks into causes for alerts: one for each flock and asset."""

import math
from collections import defaultdict
from typing import Any, cast

import numpy as np

from app.alerts.live.lifecycle import Cause, TrackKey
from app.alerts.live.setup import Setup
from app.alerts.tables import Kind
from app.science.conflict.rules import Rule
from app.science.conflict.step import Assessments
from app.science.flight.tracks import BIG_RAPTOR, OTHER_BIRD, UNCLASSIFIED

KEEP_SHARE = 0.5  # of the risk that earns a level, which is enough to keep it
STALE_S = 40.0  # the default lead time: a bird last seen longer ago has done whatever it was about to
NAMES = {BIG_RAPTOR: "Big raptor", OTHER_BIRD: "Bird", UNCLASSIFIED: "Unidentified track"}


def threats(seen: Assessments, setup: Setup, now_s: float) -> list[Cause]:
    keeps = np.zeros(seen.risk.shape, int)
    for column, asset in enumerate(setup.assets):
        keeps[:, column] = setup.guard.rules.of(asset.zone).level(seen.risk[:, column] / KEEP_SHARE)
    keeps[now_s - seen.time_s > STALE_S] = 0
    flock, mates = seen.flock.tolist(), defaultdict(set)
    for key, number in zip(cast(list[TrackKey], seen.keys), flock, strict=True):
        mates[number].add(key)

    rows, columns = np.nonzero(keeps)
    order = np.argsort(seen.risk[rows, columns], kind="stable")
    pairs = zip(rows[order].tolist(), columns[order].tolist(), strict=True)
    worst = {(flock[row], column): row for row, column in pairs}
    return [
        Cause(
            Kind.BIRD,
            setup.assets[column].id,
            setup.assets[column].zone.name,
            describe(seen.label[row], len(mates[number]), setup.guard.rules.of(setup.assets[column].zone)),
            int(seen.level[row, column]),
            int(keeps[row, column]),
            frozenset(mates[number]),
            facts(seen, row, column) | setup.assets[column].basis,
        )
        for (number, column), row in worst.items()
    ]


def describe(label: str, birds: int, rule: Rule) -> str:
    """A track that is probably no target can still be too much of a risk, and is named for what it might be."""
    if label not in (*rule.targets, UNCLASSIFIED):
        one = "Possible big raptor" if rule.targets == (BIG_RAPTOR,) else "Possible bird"
    else:
        one = NAMES[label]
    if birds == 1:
        return one
    return f"Flock of {birds}, with a {one.lower()}" if "raptor" in one else f"Flock of {birds}"


def facts(seen: Assessments, row: int, column: int) -> dict[str, Any]:
    measures = {
        "p_bird": seen.p_bird.item(row),
        "p_raptor": seen.p_raptor.item(row),
        "risk": seen.risk.item(row, column),
        "p_entry": seen.p_entry.item(row, column),
        "entry_s": seen.entry_s.item(row, column),
        "seen_s": seen.time_s.item(row),
    }
    known = {name: value if math.isfinite(value) else None for name, value in measures.items()}
    return known | {"track": seen.keys[row], "label": seen.label[row], "birds": seen.flock_size.item(row)}
