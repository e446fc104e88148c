"""Simulated sightings with stated errors, to check that the test keeps the true species as often as it promises."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.science.fuzzy.distance import Method
from app.science.fuzzy.shortlist import Reference, identify
from app.science.fuzzy.traits import TRAITS, Trait, Value

WRONG_WORD_SHARE = 0.1  # a plumage named one step off, or a bird out of its habits


@dataclass(frozen=True)
class Trial:
    kept: float  # share of sightings whose species stays plausible
    first: float  # share where it ranks first
    lengths: np.ndarray  # of each shortlist


def trial(reference: Reference, errors: Mapping[str, float], method: Method, sightings: int, seed: int = 0) -> Trial:
    """`errors` names the traits observed, each with its standard error as a share of the species' mean."""
    rng = np.random.default_rng(seed)
    outcomes = []
    for name in rng.choice(list(reference), sightings):
        truth = reference[name]
        seen = {trait: _sight(TRAITS[trait], truth[trait], errors[trait], rng) for trait in errors if trait in truth}
        plausible = identify(seen, reference, method).plausible
        outcomes.append((name in plausible, plausible[:1] == [name], len(plausible)))
    kept, first, lengths = np.array(outcomes).T
    return Trial(float(kept.mean()), float(first.mean()), lengths)


def _sight(trait: Trait, truth: Value, error: float, rng: np.random.Generator) -> Value:
    if not trait.units:
        return _name(trait, truth, rng)
    # The individual varies by the reference's whole deviation, as the paper assumes: a third lie outside its range.
    low, high = np.log(truth.extent) if trait.logarithmic else truth.extent
    deviation = error if trait.logarithmic else error * (low + high) / 2
    reading = rng.normal((low + high) / 2, (high - low) / 2) + rng.normal(0, deviation)
    ends = np.array([reading - deviation, reading + deviation])
    return Value.between(*(np.exp(ends) if trait.logarithmic else ends).tolist())


def _name(trait: Trait, truth: Value, rng: np.random.Generator) -> Value:
    words = list(trait.words.items())
    fitting = [n for n, (_, band) in enumerate(words) if any(a <= sum(band) / 2 <= b for a, b in truth.ranges)]
    slip = rng.choice([-1, 1]) * (rng.random() < WRONG_WORD_SHARE)
    word, band = words[np.clip(rng.choice(fitting) + slip, 0, len(words) - 1)]
    return Value((band,), word)
