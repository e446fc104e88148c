"""Which strikes call for a wildlife hazard assessment under 14 CFR 139.337(b)(1) to (3)."""

from dataclasses import dataclass
from typing import Literal

Damage = Literal["none", "minor", "uncertain", "substantial", "destroyed"]  # the FAA's N, M, M?, S and D
DAMAGING = ("minor", "uncertain", "substantial", "destroyed")
YES, NO, CANNOT_DETERMINE = "yes", "no", "cannot_determine"

_SUBSTANTIAL = {"none": False, "minor": False, "substantial": True, "destroyed": True}


@dataclass(frozen=True)
class Trigger:
    verdict: str
    events: tuple[str, ...]  # those of the rule's events that the record shows
    missing: tuple[str, ...]  # the facts that would settle it


def trigger(air_carrier: bool | None, number_struck: int | None, damage: str | None, ingested: bool | None) -> Trigger:
    """None stands for a fact that the record lacks, which never counts as a no."""
    checks = (
        ("multiple strikes", "number struck", None if number_struck is None else number_struck > 1),
        ("substantial damage", "level of damage", _SUBSTANTIAL.get(damage or "")),
        ("engine ingestion", "engine ingestion", ingested),
    )
    events = tuple(event for event, _, happened in checks if happened)
    unknown = () if events else tuple(fact for _, fact, happened in checks if happened is None)
    if air_carrier is False or not (events or unknown):
        return Trigger(NO, events, ())
    missing = (*unknown, "kind of operator") if air_carrier is None else unknown
    return Trigger(CANNOT_DETERMINE if missing else YES, events, missing)
