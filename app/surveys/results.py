"""What a survey found: counts and density by species, distance to the runways, and change since the last."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.assets.service import zones
from app.db import owned
from app.science.conflict.zones import Runway
from app.science.geodesy import Origin
from app.sites.tables import Site
from app.species.service import STARTING_SPECIES, site_species
from app.surveys import service
from app.surveys.schemas import Results, SurveyOut, Tally
from app.surveys.tables import IS_ANIMAL, IS_CANDIDATE, IS_COUNTED, UNNAMED, Basis, Frame, Sighting, Survey

M2_PER_HA = 10_000
M_PER_DEGREE = 111_000  # of latitude
MERGE_REACH_M, MERGE_CHOICES = 100, 12  # what a reviewer is offered to merge an animal with


@dataclass(frozen=True)
class Animal:
    id: int
    species: str
    state: str
    latitude: float | None
    longitude: float | None
    sightings: int
    frame_id: int
    frame: str
    runway: str | None
    runway_m: float | None


def species_in_use(session: Session, site_id: int) -> list[str]:
    """The species that this site's surveys look for, in an order that is the same on every page."""
    first = [species.name for species in site_species(session, site_id)[:STARTING_SPECIES]]
    seen = select(Sighting.species).where(Sighting.site_id == site_id, IS_COUNTED, Sighting.species != UNNAMED)
    found = session.scalars(seen.group_by(Sighting.species).order_by(func.min(Sighting.id)))
    return list(dict.fromkeys([*first, *found]))


def area_ha(survey: Survey) -> float:
    return sum(area["area_m2"] for area in survey.areas) / M2_PER_HA


def runways(session: Session, site_id: int) -> dict[str, shapely.Polygon]:
    """Each runway's pavement, in the site's metres."""

    def pavement(runway: Runway) -> shapely.Polygon:
        centre_line = shapely.LineString([(runway.x1_m, runway.y1_m), (runway.x2_m, runway.y2_m)])
        return centre_line.buffer(runway.width_m / 2, cap_style="flat")

    return {zone.name: pavement(zone) for zone in zones(session, site_id) if isinstance(zone, Runway)}


def animals(session: Session, survey: Survey) -> list[Animal]:
    """Those on the map, each at its best sighting."""
    own = Sighting.survey_id == survey.id
    counting = select(Sighting.animal_id, func.count()).where(own).group_by(Sighting.animal_id)
    times_seen = dict(session.execute(counting).all())
    columns = Sighting.id, Sighting.species, Sighting.state, Sighting.latitude, Sighting.longitude
    query = select(*columns, Frame.id, Frame.name).join(Frame).where(own, IS_ANIMAL, IS_COUNTED)
    rows = session.execute(query.order_by(Sighting.id)).all()
    nearest: list[tuple[str | None, float | None]] = [(None, None)] * len(rows)
    if rows and (pavements := runways(session, survey.site_id)):
        origin, names = session.get_one(Site, survey.site_id).origin, list(pavements)
        places = shapely.points(*origin.to_local(*np.transpose([row[3:5] for row in rows])))
        distances_m = shapely.distance(places[:, None], list(pavements.values()))
        nearest = [(names[each.argmin()], round(float(each.min()), 1)) for each in distances_m]
    return [
        Animal(*row[:5], times_seen.get(row[0], 1), *row[5:], *runway)
        for row, runway in zip(rows, nearest, strict=True)
    ]


def could_be(session: Session, animal: Sighting, frame_ids: Collection[int]) -> list[tuple[Sighting, float]]:
    """The nearest animals that never share a frame with this one, and so may be it, with their distance in metres."""
    together = select(Sighting.animal_id).where(Sighting.frame_id.in_(frame_ids), Sighting.animal_id.is_not(None))
    near = func.abs(Sighting.latitude - animal.latitude) < MERGE_REACH_M / M_PER_DEGREE
    query = select(Sighting).where(
        Sighting.survey_id == animal.survey_id, IS_ANIMAL, near, Sighting.id.not_in(together)
    )
    others, origin = session.scalars(query).all(), Origin(animal.latitude or 0, animal.longitude or 0)
    distances_m = np.hypot(*origin.to_local(*np.reshape([(one.latitude, one.longitude) for one in others], (-1, 2)).T))
    return [
        (others[row], distances_m[row])
        for row in distances_m.argsort()[:MERGE_CHOICES]
        if distances_m[row] < MERGE_REACH_M
    ]


def tallies(session: Session, survey: Survey) -> dict[str, Tally]:
    """By species, for those that the survey has. Runways and change are left to `results`."""
    placed, found = Sighting.animal_id.is_not(None), dict[str, Tally]()
    kinds = Sighting.species, Sighting.state, placed
    counted = select(*kinds, func.count()).where(Sighting.survey_id == survey.id, IS_COUNTED, IS_ANIMAL | ~placed)
    for species, state, on_map, count in session.execute(counted.group_by(*kinds)):
        tally = found.setdefault(species, Tally(species=species))
        setattr(tally, state if on_map else f"unplaced_{state}_sightings", count)
    return found


def compared_with(session: Session, survey: Survey, chosen_id: int | None = None) -> Survey | None:
    """The one chosen, or else the last that was flown before it and is on the map."""
    if chosen_id is not None:
        return owned(session, Survey, chosen_id, survey.site_id)
    earlier = service.listing(survey.site_id).where(Survey.flown_at < survey.flown_at)
    return next((other for other in session.scalars(earlier.limit(50)) if other.areas), None)


def _was_searched(session: Session, survey: Survey) -> bool:
    """Whether it is on the map and anyone has looked at it. Frames alone say nothing of the animals."""
    checked = exists().where(Frame.survey_id == survey.id, Frame.checked_by.is_not(None))
    boxed = exists().where(Sighting.survey_id == survey.id, IS_COUNTED)
    return bool(survey.areas and session.scalar(select(checked | boxed)))


def _add_change(rows: list[Tally], hectares: float, before: dict[str, Tally], hectares_before: float) -> None:
    """While either survey has animals to review, a fall in the confirmed count would be a false all-clear."""
    for row in rows:
        then = before.get(row.species, Tally(species=row.species))
        if not (row.unreviewed or then.unreviewed):
            row.confirmed_change = row.confirmed - then.confirmed
            row.confirmed_per_ha_change = row.confirmed / hectares - then.confirmed / hectares_before


def results(session: Session, survey: Survey, against: Survey | None, on_map: Sequence[Animal]) -> Results:
    own, hectares = tallies(session, survey), area_ha(survey)
    names = dict.fromkeys([*species_in_use(session, survey.site_id), *own])
    rows = [own.get(name, Tally(species=name)) for name in names]
    for row in rows:
        distances_m = [one.runway_m for one in on_map if one.species == row.species and one.runway_m is not None]
        row.nearest_runway_m = min(distances_m, default=None)
        if hectares:
            row.confirmed_per_ha, row.unreviewed_per_ha = row.confirmed / hectares, row.unreviewed / hectares
    if against and _was_searched(session, survey) and _was_searched(session, against):
        _add_change(rows, hectares, tallies(session, against), area_ha(against))

    frames = select(Frame.basis, func.count(), func.count(Frame.checked_by)).where(Frame.survey_id == survey.id)
    by_basis = session.execute(frames.group_by(Frame.basis)).all()
    return Results(
        survey=SurveyOut.model_validate(survey),
        compared_with=SurveyOut.model_validate(against) if against else None,
        frames=sum(count for _, count, _ in by_basis),
        frames_checked=sum(checked for _, _, checked in by_basis),
        frames_by_basis=dict.fromkeys(Basis, 0) | {Basis(basis): count for basis, count, _ in by_basis if basis},
        area_ha=hectares,
        candidates=session.scalar(select(func.count()).where(Sighting.survey_id == survey.id, IS_CANDIDATE)) or 0,
        species=rows,
    )
