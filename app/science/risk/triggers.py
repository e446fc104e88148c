"""Which events call for a wildlife hazard assessment under 14 CFR 139.337(b)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Damage = Literal["none", "minor", "uncertain", "substantial", "destroyed"]  # the FAA's N, M, M?, S and D
DAMAGING = ("minor", "uncertain", "substantial", "destroyed")
Assessment = Literal["yes", "no", "cannot_determine"]

# The rule speaks of wildlife "of a size, or in numbers" to cause such an event, and gives no figure. These are ours.
LARGE_DAMAGE_PERCENT = 10
MANY = 10

_SUBSTANTIAL = {"none": False, "minor": False, "substantial": True, "destroyed": True}


@dataclass(frozen=True)
class Trigger:
    verdict: Assessment
    events: tuple[str, ...]  # those of the rule's events that the record shows
    missing: tuple[str, ...]  # the facts that would settle it


def trigger(air_carrier: bool | None, number_struck: int | None, damage: str | None, ingested: bool | None) -> Trigger:
    """Paragraphs (1) to (3). None stands for a fact that the record lacks, which never counts as a no."""
    checks = (
        ("multiple strikes", "number struck", None if number_struck is None else number_struck > 1),
        ("substantial damage", "level of damage", _SUBSTANTIAL.get(damage or "")),
        ("engine ingestion", "engine ingestion", ingested),
    )
    found = _judge(checks, ["kind of operator"] if air_carrier is None else [])
    return Trigger("no", found.events, ()) if air_carrier is False else found


def presence_trigger(damage_percent: float | None, number: int | None, confirmed: bool, at_runway: bool) -> Trigger:
    """Paragraph (4). An animal away from the runways may still be able to reach them, so that is never a no."""
    checks = (
        (
            "large enough to do damage",
            "species",
            None if damage_percent is None else damage_percent >= LARGE_DAMAGE_PERCENT,
        ),
        ("in numbers", "number", None if number is None else number >= MANY),
    )
    further = {"a person's confirmation": confirmed, "proof of access to the movement area": at_runway}
    return _judge(checks, [fact for fact, known in further.items() if not known])


def _judge(checks: Sequence[tuple[str, str, bool | None]], also_missing: Sequence[str]) -> Trigger:
    """Each check is an event, the fact that shows it, and whether it happened. Any one event is enough."""
    events = tuple(event for event, _, happened in checks if happened)
    unknown = () if events else tuple(fact for _, fact, happened in checks if happened is None)
    if not (events or unknown):
        return Trigger("no", (), ())
    missing = (*unknown, *also_missing)
    return Trigger("cannot_determine" if missing else "yes", events, missing)
