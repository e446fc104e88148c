"""The species and the national strike counts that come with the product."""

import csv
import functools
from collections.abc import Mapping
from importlib.resources import files

from app.formats.species import Species, species_of
from app.species.names import spelling


@functools.cache
def built_in() -> Mapping[str, Species]:
    """By name: the four that drone surveys start with, then the other birds alphabetically."""
    return {row["species"]: species_of(row) for row in _rows("reference.csv")}


def is_big_raptor(species: Species) -> bool:
    """Its class, which is the same at every site whatever the site's targets. An added species goes by its flag."""
    return built_in().get(species.name, species).target


def national_strikes(species: str) -> tuple[int, int] | None:
    """How many strikes the FAA has on record for a species or group, and how many of them did damage."""
    return _national_strikes().get(spelling(species))


@functools.cache
def _national_strikes() -> dict[str, tuple[int, int]]:
    return {spelling(r["species"]): (int(r["strikes"]), int(r["damaging"])) for r in _rows("national_damage.csv")}


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader((files("app.species") / name).read_text(encoding="utf-8").splitlines()))
