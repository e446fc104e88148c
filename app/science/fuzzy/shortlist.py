"""From an observation to a ranked shortlist, and what the reference can and cannot tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Literal

from app.errors import BadInput
from app.science.fuzzy.distance import Comparison, Method, compare, gap
from app.science.fuzzy.traits import TRAITS, Trait, Traits, Value

Reference = Mapping[str, Traits]
"""Traits by species name."""

Verdict = Literal["one", "shortlist", "cannot_tell", "none_of_these"]
LEADERS = 5  # a longer list than this is no answer
VARIANCE_FACTORS = (0.5, 1.0, 2.0, 4.0)  # the columns of the paper's Table 10
DECISIVE_Z = 3.0  # a wider gap between one pair must not outweigh telling the other pairs apart
MIN_SEPARATION = 0.25  # the least gain in mean z² that is worth a second look
MAX_PAIRED_SPECIES = 300


@dataclass(frozen=True)
class Identification:
    verdict: Verdict
    ranking: Mapping[str, Comparison]  # every species, best first
    look_next: Trait | None  # what would best separate the leaders

    @property
    def plausible(self) -> list[str]:
        return [name for name, comparison in self.ranking.items() if comparison.plausible]

    @property
    def summary(self) -> str:
        names = self.plausible
        if self.verdict == "none_of_these":
            return "None of these. No species on the list fits: check the units, or widen the ranges or the list."
        said = {
            "one": f"Only one species on the list fits: {names[0]}.",
            "shortlist": f"One of {len(names)} species. The best fit is {names[0]}.",
            "cannot_tell": f"Cannot tell: {len(names)} species cannot be ruled out.",
        }[self.verdict]
        return f"{said} {self.look_next.label} would best separate the leaders." if self.look_next else said


def identify(observed: Traits, reference: Reference, method: Method) -> Identification:
    compared = {name: compare(observed, traits, method) for name, traits in reference.items()}
    ranking = dict(sorted(compared.items(), key=lambda item: (not item[1].plausible, item[1].distance, item[0])))
    plausible = {name: comparison for name, comparison in ranking.items() if comparison.plausible}
    leaders = [reference[name] for name in list(plausible)[:LEADERS]]
    return Identification(_verdict(list(plausible.values())), ranking, _best_further_trait(observed, leaders))


def sensitivity(observed: Traits, traits: Traits, method: Method) -> dict[float, Comparison]:
    """The comparison with one species if every variance were multiplied by each factor: a row of Table 10."""
    return {factor: compare(observed, traits, method, factor) for factor in VARIANCE_FACTORS}


def separability(reference: Reference, method: Method) -> dict[tuple[str, str], Comparison]:
    """Every pair of species, compared on the traits known of both. A plausible pair cannot be told apart."""
    if len(reference) > MAX_PAIRED_SPECIES:
        raise BadInput(f"Pairs are compared for at most {MAX_PAIRED_SPECIES} species. Narrow the list first.")
    return {
        (one, other): compare({name: value for name, value in traits.items() if name in others}, others, method)
        for (one, traits), (other, others) in combinations(reference.items(), 2)
    }


def _verdict(plausible: Sequence[Comparison]) -> Verdict:
    if not plausible:
        return "none_of_these"
    # A species may be left standing only because nothing about its body could be compared.
    evidence = any(found and not TRAITS[name].behaviour for name, found in plausible[0].gaps.items())
    if len(plausible) > LEADERS or not evidence:
        return "cannot_tell"
    return "one" if len(plausible) == 1 else "shortlist"


def _best_further_trait(observed: Traits, leaders: Sequence[Traits]) -> Trait | None:
    """The trait whose careful observation would add most to what has been seen of it so far."""
    if len(leaders) < 2:
        return None
    gains = {}
    for name, trait in TRAITS.items():
        if trait.field_error is None or (name in observed and not trait.units):
            continue
        gains[name] = _separation(trait, leaders, trait.field_error)
        if name in observed:
            low, high = observed[name].extent
            gains[name] -= _separation(trait, leaders, (high - low) / (high + low))
    best = max(gains, key=gains.__getitem__)
    return TRAITS[best] if gains[best] >= MIN_SEPARATION else None


def _separation(trait: Trait, leaders: Sequence[Traits], error: float) -> float:
    """Mean z² between a sighting of one leader, made with that relative error, and another leader."""

    def square(seen: Value | None, other: Value | None) -> float:
        if seen and error:
            mean = fmean(seen.extent)
            seen = Value.between(mean * (1 - error), mean * (1 + error))
        found = gap(trait, seen, other) if seen else None
        return min(found.z, DECISIVE_Z) ** 2 if found else 0.0

    return fmean(square(one.get(trait.name), other.get(trait.name)) for one, other in combinations(leaders, 2))
