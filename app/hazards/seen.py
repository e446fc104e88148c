"""What the site's surveys, tracks, alerts and dispersal log hold of each species."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl
import shapely
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from app.alerts.tables import Alert, AlertTrack, Kind
from app.formats.strikes import UNKNOWN_SPECIES
from app.hazards.period import Period
from app.hazards.tables import Dispersal
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, CLUTTER, OTHER_BIRD
from app.species.names import Names
from app.surveys.results import runways
from app.surveys.tables import IS_ANIMAL, IS_COUNTED, Review, Sighting, Survey
from app.tracks.tables import Track

BY_RUNWAY_M = 150  # from the pavement: about the half-width of a precision runway's strip
NOT_WILDLIFE = (AIRCRAFT, CLUTTER)
IS_WILDLIFE = ~pl.col("label").is_in(NOT_WILDLIFE)
UNNAMED = {BIG_RAPTOR: "Unknown big raptor", OTHER_BIRD: "Unknown bird"}
TRACK_SPECIES = func.coalesce(
    Track.species,
    case(UNNAMED, value=Track.label, else_=UNKNOWN_SPECIES),
).label("named")
SIGHTED = pl.Schema(
    {
        "survey_id": pl.Int64(),
        "flown_at": pl.Datetime("us", "UTC"),
        "species": pl.String(),
        "confirmed": pl.Boolean(),
        "latitude": pl.Float64(),
        "longitude": pl.Float64(),
    }
)
ANIMAL_COUNTS = {
    "confirmed": (pl.col("placed") & pl.col("confirmed")).sum(),
    "unreviewed": (pl.col("placed") & ~pl.col("confirmed")).sum(),
    "unplaced": (~pl.col("placed")).sum(),
}


class Alerted(NamedTuple):
    species: str
    alerts: int
    last_at: datetime


def surveyed(session: Session, period: Period, names: Names) -> pl.DataFrame:
    """A row for each animal on a survey's map, and for each sighting that could not be placed.

    To `SIGHTED` it adds `placed`, `x_m`, `y_m` and `by_runway`.
    """
    columns = Survey.id, Survey.flown_at, Sighting.species, Sighting.state == Review.CONFIRMED
    query = select(*columns, Sighting.latitude, Sighting.longitude).join_from(Survey, Sighting)
    rows = session.execute(
        query.where(period.holds(Survey.flown_at), IS_COUNTED, IS_ANIMAL | Sighting.animal_id.is_(None))
    )
    frame = pl.DataFrame(list(map(tuple, rows)), SIGHTED, orient="row")
    placed, (x_m, y_m) = frame["latitude"].is_not_null().to_numpy(), np.full((2, len(frame)), np.nan)
    x_m[placed], y_m[placed] = period.site.origin.to_local(*frame.filter(placed)["latitude", "longitude"].to_numpy().T)
    strips = shapely.union_all(list(runways(session, period.site.id).values())).buffer(BY_RUNWAY_M)
    unified = {name: names.unified(name) for name in frame["species"].unique().sort()}
    return frame.with_columns(
        pl.col("species").replace(unified),
        placed=placed,
        x_m=x_m,
        y_m=y_m,
        by_runway=shapely.contains_xy(strips, x_m, y_m),
    )


def alerted(session: Session, period: Period, asset_ids: list[int] | None = None) -> list[Alerted]:
    """An alert counts for each species among its tracks, and as unknown while it has no stored track."""
    its_tracks = (AlertTrack.site_id == Alert.site_id) & (AlertTrack.number == Alert.number)
    query = (
        select(TRACK_SPECIES, func.count(Alert.id.distinct()), func.max(Alert.raised_at))
        .select_from(Alert)
        .outerjoin(AlertTrack, its_tracks & AlertTrack.track_id.is_not(None))
        .outerjoin(Track, Track.id == AlertTrack.track_id)
        .where(period.holds(Alert.raised_at), Alert.kind == Kind.BIRD)
        .where(Track.id.is_(None) | Track.label.not_in(NOT_WILDLIFE))
        .group_by(TRACK_SPECIES)
    )
    if asset_ids is not None:
        query = query.where(Alert.subject_id.in_(asset_ids))
    return [Alerted(*row) for row in session.execute(query)]


def by_species(session: Session, period: Period, animals: pl.DataFrame) -> Iterator[tuple[str, str, int]]:
    """Species, the field of `Seen`, and a count to add to it. `animals` is what `surveyed` gave."""
    counts = animals.group_by("species").agg(pl.sum("by_runway"), surveys=pl.n_unique("survey_id"), **ANIMAL_COUNTS)
    yield from counts.unpivot(index="species").iter_rows()
    for species, label, count in (
        period.tracks().filter(IS_WILDLIFE).group_by("species", "label").len().collect().rows()
    ):
        yield species or UNNAMED.get(label, UNKNOWN_SPECIES), "tracks", count
    for species, count, _ in alerted(session, period):
        yield species, "alerts", count
    actions = select(Dispersal.species, func.count()).where(period.holds(Dispersal.at)).group_by(Dispersal.species)
    for species, count in session.execute(actions):
        yield species, "dispersals", count
