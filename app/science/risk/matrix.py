"""Allan's (2006) matrix: how often a species is struck here, against how often striking it damages an aircraft."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from app.errors import BadInput

WINDOW_YEARS = 5
BANDS = ("very low", "low", "moderate", "high", "very high")
ACTIONS = {1: "No further action", 2: "Review what is being done", 3: "Act to reduce the risk"}  # by level
LEVELS = (  # a row for each severity and a column for each likelihood, both from very low to very high
    (1, 1, 1, 1, 1),
    (1, 1, 1, 2, 2),
    (1, 1, 2, 3, 3),
    (2, 2, 3, 3, 3),
    (2, 3, 3, 3, 3),
)
DAMAGE_PERCENT_PER_KG = 14.0  # Allan's fit of 0.014% a gram
MIN_NATIONAL_STRIKES = 30  # with fewer, one damaging strike moves the share by a whole band


@dataclass(frozen=True)
class Edges:
    """Where each band above the lowest begins. A value on an edge falls in the higher band."""

    strikes_per_year: tuple[float, ...] = (0.3, 1, 3, 10)
    damage_percent: tuple[float, ...] = (2, 6, 10, 20)

    def __post_init__(self) -> None:
        for edges, most in ((self.strikes_per_year, 10_000), (self.damage_percent, 100)):
            if len(edges) != len(BANDS) - 1 or not all(a < b for a, b in pairwise((0, *edges))) or edges[-1] > most:
                raise BadInput(f"Give four band edges in rising order, above 0 and at most {most:,}.")

    def likelihood(self, strikes_per_year: float) -> int:
        return bisect_right(self.strikes_per_year, strikes_per_year)

    def severity(self, damage_percent: float) -> int:
        return bisect_right(self.damage_percent, damage_percent)

    def level(self, strikes_per_year: float, damage_percent: float) -> int:
        return LEVELS[self.severity(damage_percent)][self.likelihood(strikes_per_year)]


@dataclass(frozen=True)
class Severity:
    damage_percent: float
    working: str


def severity(national: tuple[int, int] | None, bird_mass_kg: float | None) -> Severity | None:
    """From the national (strikes, damaging strikes) where they are enough, else from a bird's mass, else unknown."""
    if national and (national[0] >= MIN_NATIONAL_STRIKES or not bird_mass_kg):
        strikes, damaging = national
        return Severity(100 * damaging / strikes, f"{damaging:,} of {strikes:,} FAA reports")
    if bird_mass_kg:
        percent = DAMAGE_PERCENT_PER_KG * bird_mass_kg
        return Severity(min(percent, 100), f"0.014% × {1000 * bird_mass_kg:,.0f} g{', capped' * (percent > 100)}")
    return None


def window_years(last_day: date) -> list[tuple[date, date]]:
    """The first and last day of each of the five years that end on `last_day`, earliest first."""
    after = last_day + timedelta(days=1)
    # Counting from the 1st carries 29 February over into March where a year lacks it.
    starts = [
        date(after.year - back, after.month, 1) + timedelta(days=after.day - 1) for back in range(WINDOW_YEARS, -1, -1)
    ]
    return [(start, following - timedelta(days=1)) for start, following in pairwise(starts)]
