"""When, how high and where wildlife was recorded in a period."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date

import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.hazards import alerted
from app.hazards.period import Period
from app.hazards.seen import IS_WILDLIFE, NOT_WILDLIFE
from app.hazards.tables import Dispersal, Strike
from app.science.flight.tracks import BIG_RAPTOR, OTHER_BIRD, UNCLASSIFIED
from app.science.risk.triggers import DAMAGING
from app.tracks.overview import BAND_M, TOP_M, density
from app.tracks.schemas import Overview


@dataclass(frozen=True)
class Activity:
    """Counts of one kind of record, by the site's day and hour, and by the foot of each height band in metres."""

    by_day: Counter[date] = field(default_factory=Counter)
    by_hour: Counter[int] = field(default_factory=Counter)
    by_height: Counter[int] = field(default_factory=Counter)

    @property
    def total(self) -> int:
        return self.by_day.total()

    @property
    def timed(self) -> int:
        return self.by_hour.total()

    @property
    def with_height(self) -> int:
        return self.by_height.total()


@dataclass(frozen=True)
class Density:
    cell_m: float
    counts: dict[tuple[int, int], int]  # by the cell's place east and north of the origin, in cells


def of_tracks(overview: Overview) -> dict[str, Activity]:
    """By class. A track that nobody could class may be a bird, so it is shown too."""
    found = {label: Activity() for label in (BIG_RAPTOR, OTHER_BIRD, UNCLASSIFIED)}

    def of(label: str) -> Activity:
        return Activity() if label in NOT_WILDLIFE else found.get(label, found[UNCLASSIFIED])

    for day in overview.by_day:
        of(day.label).by_day[date.fromisoformat(str(day.at))] += day.count
    for hour in overview.by_hour:
        of(hour.label).by_hour[int(hour.at)] += hour.count
    for band in overview.by_height:
        of(band.label).by_height[max(int(band.at), 0)] += band.count
    return found


def of_strikes(session: Session, period: Period) -> dict[str, Activity]:
    """Those with damage, and the others."""
    found = {"damaging": Activity(), "other": Activity()}
    query = select(Strike.day, Strike.clock, Strike.height_m, Strike.damage).where(period.holds(Strike.day))
    for day, clock, height_m, damage in session.execute(query):
        activity = found["damaging" if damage in DAMAGING else "other"]
        activity.by_day[day] += 1
        if clock is not None:
            activity.by_hour[clock.hour] += 1
        if height_m is not None:
            activity.by_height[min(int(height_m // BAND_M) * BAND_M, TOP_M)] += 1
    return found


def of_responses(session: Session, period: Period) -> dict[str, Activity]:
    """Wildlife alerts and dispersal actions."""
    day = pl.col("raised_at").dt.convert_time_zone(period.site.timezone).dt.date()
    dispersed = session.scalars(select(Dispersal.at).where(period.holds(Dispersal.at)))
    return {
        "alerts": Activity(Counter(dict(alerted.raised(period).group_by(day).len().collect().rows()))),
        "dispersals": Activity(Counter(at.astimezone(period.site.zone).date() for at in dispersed)),
    }


def track_density(period: Period) -> Density:
    cell_m, cells = density(period.tracks().filter(IS_WILDLIFE))
    return Density(cell_m, {(east, north): count for east, north, count in cells.sort("east", "north").rows()})
