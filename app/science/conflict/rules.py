"""What a site guards against, and how much risk earns each level."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from app.errors import BadInput
from app.science.conflict.zones import Asset, Turbine
from app.science.flight.tracks import BIG_RAPTOR, OTHER_BIRD

BIRDS = (BIG_RAPTOR, OTHER_BIRD)


class Level(IntEnum):
    CLEAR = 0
    WATCH = 1
    WARN = 2
    STOP = 3  # for a runway: advise holding


@dataclass(frozen=True)
class Rule:
    """Risk, from 0 to 1, is the chance of entering the zone, allowing for the lead, times the track's weight."""

    targets: tuple[str, ...]
    watch: float
    warn: float
    stop: float
    by_size_and_flock: bool = False

    def __post_init__(self) -> None:
        if not self.targets or not set(self.targets) <= set(BIRDS):
            raise BadInput(f"The targets must be {BIG_RAPTOR}, {OTHER_BIRD} or both.")
        if not 0 < self.watch <= self.warn <= self.stop <= 1:
            raise BadInput("The risks for watch, warn and stop must rise in that order, above 0 and up to 1.")

    def level(self, risk: np.ndarray | float) -> np.ndarray:
        return np.searchsorted([self.watch, self.warn, self.stop], risk, side="right")


@dataclass(frozen=True)
class Rules:
    """The stop for turbines comes from cross-validation (docs/methods/alerts.md). Runways have had no such data."""

    turbine: Rule = Rule((BIG_RAPTOR,), watch=0.0002, warn=0.0007, stop=0.002)
    runway: Rule = Rule(BIRDS, watch=0.04, warn=0.15, stop=0.35, by_size_and_flock=True)

    def of(self, asset: Asset) -> Rule:
        return self.turbine if isinstance(asset, Turbine) else self.runway
