"""Species lists: a row for each species, with its names, its traits and the source of each figure."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field

from app.errors import BadInput
from app.science.fuzzy.traits import TRAITS, Traits, find_trait, parse_traits

KINDS = BIRD, MAMMAL, OTHER = "bird", "mammal", "other"
MAX_NAME_CHARS = 100
MAX_CELL_CHARS = 300
MAX_MASS_KG = 10_000
SOURCED = {"mass_kg": "mass_source"} | {name: f"{trait.stem}_source" for name, trait in TRAITS.items()}
COLUMNS = (
    *("species", "scientific_name", "also_called", "kind", "regions", "target", "damage_percent"),
    *(column for figure_and_source in SOURCED.items() for column in figure_and_source),
)


@dataclass(frozen=True)
class Species:
    name: str
    scientific_name: str = ""
    also_called: tuple[str, ...] = ()
    kind: str = BIRD
    regions: tuple[str, ...] = ()
    target: bool = False
    damage_percent: float | None = None  # the share of its strikes that do damage, where a site has its own figure
    mass_kg: float | None = None
    traits: Traits = field(default_factory=dict)
    sources: Mapping[str, str] = field(default_factory=dict)  # by figure: `mass_kg` or a trait's name

    @property
    def spellings(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.name, self.scientific_name, *self.also_called)))
