"""How far apart two sets of traits are: the paper's four distances and its χ² test."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import product

from app.errors import BadInput
from app.science.fuzzy.traits import NIGHT, TRAITS, Range, Trait, Traits, Value, trait_named

MANHATTAN, EUCLIDEAN, SQUARED, POWER = DISTANCES = ("manhattan", "euclidean", "squared", "power")  # eq. 2, 8, 9, 10
DEFAULT_SIGNIFICANCE = 0.05
MAX_SIGNIFICANCE = 0.3  # the paper's, which rules out the true species three times in ten
UNUSUAL_Z = 1.5  # ranks a species that is out of its habits as about a third as likely


@dataclass(frozen=True)
class Method:
    """The weights and the distance order the species. Only the plain sum of squares follows χ², so it alone tests."""

    significance: float = DEFAULT_SIGNIFICANCE
    distance: str = SQUARED
    weights: Mapping[str, float] = field(default_factory=dict)  # by trait name; 1 unless given, and 0 drops the trait
    p: float = 2.0
    r: float = 2.0

    def __post_init__(self) -> None:
        if not 0 < self.significance <= MAX_SIGNIFICANCE:
            raise BadInput(f"The significance level must be above 0 and at most {MAX_SIGNIFICANCE}.")
        if self.distance not in DISTANCES:
            raise BadInput(f"The distance must be one of {', '.join(DISTANCES)}.")
        if not all(0 <= weight <= 100 for weight in self.weights.values()):
            raise BadInput("A weight must be between 0 and 100.")
        if not all(0.5 <= exponent <= 10 for exponent in (self.p, self.r)):
            raise BadInput("The exponents p and r must be between 0.5 and 10.")

    def weight(self, trait: str) -> float:
        return self.weights.get(trait, 1.0)


def parse_weights(texts: Iterable[tuple[str, object]]) -> dict[str, float]:
    try:
        return {trait_named(name)[0].name: float(str(weight)) for name, weight in texts}
    except ValueError as error:
        raise BadInput("A weight must be a number.") from error


@dataclass(frozen=True)
class Gap:
    difference: float  # between the means, in the trait's unit
    z: float  # the same in combined deviations: equations 6 and 7
    habit: bool = False  # judged against a set of habits, which ranks a species but takes no part in the test


@dataclass(frozen=True)
class Comparison:
    gaps: Mapping[str, Gap | None]  # by observed trait; None where the reference does not know it
    distance: float
    chi2: float
    df: int
    p_value: float
    plausible: bool


def compare(observed: Traits, reference: Traits, method: Method, variance_factor: float = 1.0) -> Comparison:
    from scipy.special import chdtrc

    gaps = {
        name: gap(TRAITS[name], value, reference.get(name), variance_factor)
        for name, value in observed.items()
        if method.weight(name)
    }
    squares = [found.z**2 for found in gaps.values() if found and not found.habit]
    p_value = float(chdtrc(len(squares), sum(squares))) if squares else 1.0
    # A blank counts as a typical miss. As a perfect fit it would put the least known species first.
    filled = {name: found or Gap(_mean_and_deviation(observed[name].extent)[1], 1.0) for name, found in gaps.items()}
    return Comparison(
        gaps, _distance(filled, method), sum(squares), len(squares), p_value, p_value >= method.significance
    )


def gap(trait: Trait, observed: Value, reference: Value | None, variance_factor: float = 1.0) -> Gap | None:
    """The gap between the nearest of the two values' ranges, or None where they cannot be compared."""
    if reference is None or (observed.ranges == (NIGHT,) and not reference.words):  # the paper's scale has no night
        return None
    pairs = product(observed.ranges, reference.ranges)
    nearest = min((_range_gap(trait, *pair, variance_factor) for pair in pairs), key=lambda found: found.z)
    if trait.behaviour and reference.words:
        return Gap(nearest.difference, UNUSUAL_Z if nearest.z > 1 else 0.0, habit=True)
    return nearest


def _range_gap(trait: Trait, one: Range, other: Range, variance_factor: float) -> Gap:
    difference = abs(sum(one) - sum(other)) / 2
    if trait.logarithmic:
        one, other = ((math.log(low), math.log(high)) for low, high in (one, other))
    (mean, deviation), (other_mean, other_deviation) = _mean_and_deviation(one), _mean_and_deviation(other)
    return Gap(difference, abs(mean - other_mean) / math.hypot(deviation, other_deviation) / math.sqrt(variance_factor))


def _mean_and_deviation(span: Range) -> tuple[float, float]:
    return (span[0] + span[1]) / 2, (span[1] - span[0]) / 2


def _distance(gaps: Mapping[str, Gap], method: Method) -> float:
    if method.distance == MANHATTAN:
        return sum(method.weight(name) * found.difference for name, found in gaps.items())
    p, r = {EUCLIDEAN: (2, 2), SQUARED: (2, 1), POWER: (method.p, method.r)}[method.distance]
    return float(sum(method.weight(name) * found.z**p for name, found in gaps.items()) ** (1 / r))
