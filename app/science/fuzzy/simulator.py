"""Simulated sightings with stated errors, to check that the test keeps the true species as often as it promises."""

from collections.abc import Mapping

import numpy as np

from app.science.fuzzy.shortlist import Reference
from app.science.fuzzy.traits import TRAITS, Trait, Traits, Value

WRONG_WORD_SHARE = 0.1  # a plumage named one step off, or a bird out of its habits


def sightings(reference: Reference, errors: Mapping[str, float], count: int, seed: int = 0) -> list[tuple[str, Traits]]:
    """Random species, each with what was seen of it.

    `errors` names the traits observed, each with its standard error as a share of the species' mean.
    """
    rng = np.random.default_rng(seed)

    def seen(truth: Traits) -> Traits:
        return {name: _sight(TRAITS[name], truth[name], error, rng) for name, error in errors.items() if name in truth}

    return [(str(species), seen(reference[species])) for species in rng.choice(list(reference), count)]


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
