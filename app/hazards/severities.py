"""How damaging a strike with each species is."""

from app.formats.species import BIRD
from app.science.risk.matrix import Severity, severity
from app.species.builtin import national_strikes
from app.species.names import Names


def severity_of(name: str, names: Names) -> Severity | None:
    """The site's own figure comes before the FAA's."""
    species = names.find(name)
    if species and species.damage_percent is not None:
        return Severity(species.damage_percent, species.source("damage_percent"))
    national = next(filter(None, map(national_strikes, species.spellings if species else [name])), None)
    return severity(national, species.mass_kg if species and species.kind == BIRD else None)
