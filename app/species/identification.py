"""Shortlists among a site's species, as the API and the pages show them."""

from collections.abc import Iterable, Sequence

from app.errors import BadInput
from app.formats.species import Species
from app.science.fuzzy.distance import Gap, Method
from app.science.fuzzy.shortlist import Identification, identify, sensitivity, separability
from app.science.fuzzy.traits import TRAITS, Traits, parse_traits
from app.species.builtin import is_big_raptor
from app.species.names import reference_of
from app.species.schemas import CandidateOut, ObservedOut, PairOut, ShortlistOut

FITS_Z, NEAR_Z = 1, 2


def observe(texts: Iterable[tuple[str, str]]) -> Traits:
    if not (observed := parse_traits(texts)):
        raise BadInput("Give at least one trait that you saw.")
    return observed


def shortlist(observed: Traits, species: Sequence[Species], method: Method) -> ShortlistOut:
    """Every species that has traits, best first."""
    found = identify(observed, reference_of(species), method)
    return described(found, observed, species, method, found.ranking)


def described(
    found: Identification, observed: Traits, species: Sequence[Species], method: Method, shown: Iterable[str]
) -> ShortlistOut:
    by_name = {one.name: one for one in species}

    def candidate(name: str) -> CandidateOut:
        one, comparison = by_name[name], found.ranking[name]
        scaled = sensitivity(observed, one.traits, method)
        return CandidateOut.model_validate(
            vars(comparison)
            | {"species": name, "scientific_name": one.scientific_name, "target": one.target}
            | {"big_raptor": is_big_raptor(one)}
            | {"fits": {trait: _fit(gap) for trait, gap in comparison.gaps.items()}}
            | {"chi2_by_variance": {f"{factor:g}": other.chi2 for factor, other in scaled.items()}}
            | {"plausible_by_variance": {f"{factor:g}": other.plausible for factor, other in scaled.items()}}
        )

    return ShortlistOut(
        verdict=found.verdict,
        summary=found.summary,
        plausible=len(found.plausible),
        look_next=found.look_next.name if found.look_next else None,
        observed=[
            ObservedOut(trait=name, label=TRAITS[name].label, text=TRAITS[name].describe(value))
            for name, value in observed.items()
            if method.weight(name)
        ],
        candidates=list(map(candidate, shown)),
    )


def pairs(species: Sequence[Species], method: Method) -> list[PairOut]:
    return [
        PairOut.model_validate(vars(found) | {"species": one, "other": other, "separable": not found.plausible})
        for (one, other), found in separability(reference_of(species), method).items()
    ]


def _fit(gap: Gap | None) -> str:
    if gap is None:
        return "unknown"
    if gap.habit and gap.z:
        return "unusual"
    return "fits" if gap.z <= FITS_Z else "near" if gap.z <= NEAR_Z else "off"
