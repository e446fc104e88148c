"""Recording, importing and listing strikes."""

import uuid
from dataclasses import fields, replace
from typing import Any

from sqlalchemy import Row, Select, delete, insert, select, update
from sqlalchemy.orm import Session

from app import storage
from app.db import reading, writing
from app.errors import BadInput
from app.formats.strikes import UNKNOWN_SPECIES, StrikeRecord, read_strikes
from app.hazards.period import today
from app.hazards.schemas import StrikeFileIn, StrikeFilter, StrikeIn
from app.hazards.tables import Strike, StrikeImport
from app.science.risk.triggers import trigger
from app.sites.tables import Site
from app.species.names import Names
from app.species.service import site_names

FACTS = tuple(field.name for field in fields(StrikeRecord))
KEPT_PROBLEMS = 200


def save(session: Session, site: Site, strike: Strike | None, wanted: StrikeIn, by: str) -> Strike:
    if wanted.day > today(site):
        raise BadInput(f"{wanted.day} is in the future.")
    strike = strike or Strike(site_id=site.id, key=uuid.uuid4().hex)
    for name, value in row_of(wanted, site_names(session, site.id)).items():
        setattr(strike, name, value)
    strike.entered_by = by
    session.add(strike)
    session.flush()
    return strike


def row_of(record: StrikeRecord | StrikeIn, names: Names) -> dict[str, Any]:
    verdict = trigger(record.air_carrier, record.number_struck, record.damage, record.ingested).verdict
    return vars(record) | {"species": names.canonical(record.species), "assessment": verdict}


def import_file(site: Site, file_key: str, wanted: StrikeFileIn, by: str) -> StrikeImport:
    """Adds the strikes that are new. One that the FAA has revised is updated, unless a person here corrected it."""
    found = read_strikes(storage.path(file_key), wanted.name, wanted.airport, wanted.date_order)
    if not found.strikes:
        why = "Line {}: {}.".format(*found.rejected[0]) if found.rejected else ""
        raise BadInput(f"{wanted.name} has no strikes that can be read. {why}".strip())
    with reading() as session:
        names = site_names(session, site.id)
    rows = {key: row_of(record, names) for key, record in found.strikes.items()}
    with writing() as session:
        session.get_one(Site, site.id, with_for_update={"key_share": True})  # one import of a site at a time
        stored = {row.key: row for row in session.execute(select(Strike.__table__).filter_by(site_id=site.id))}
        new = [key for key in rows if key not in stored]
        revised = [row for key in rows if key in stored and (row := _revision(stored[key], rows[key], names))]
        record = StrikeImport(
            site_id=site.id,
            name=wanted.name,
            file_key=file_key,
            airport=found.airport,
            added=len(new),
            updated=len(revised),
            repeated=len(rows) - len(new) - len(revised),
            elsewhere=found.elsewhere,
            rejected=len(found.rejected),
            doubtful=len(found.doubts),
            problems=(found.rejected + found.doubts)[:KEPT_PROBLEMS],
            created_by=by,
        )
        session.add(record)
        session.flush()
        if new:
            owner = {"site_id": site.id, "import_id": record.id}
            session.execute(
                insert(Strike),
                [rows[key] | owner | {"key": key} for key in new],
                execution_options={"render_nulls": True},
            )
        session.execute(update(Strike), revised)
    return record


def _revision(stored: Row[Any], read: dict[str, Any], names: Names) -> dict[str, Any] | None:
    """The row as the file now has it, if that differs. A file with fewer columns erases nothing."""
    known = StrikeRecord(**{fact: getattr(stored, fact) for fact in FACTS})
    merged = replace(known, **{fact: read[fact] for fact in FACTS if read[fact] not in (None, "", UNKNOWN_SPECIES)})
    return None if stored.entered_by or merged == known else row_of(merged, names) | {"id": stored.id}


def withdraw(session: Session, record: StrikeImport) -> None:
    session.execute(delete(Strike).filter_by(import_id=record.id))
    session.delete(record)


def imports(site_id: int) -> Select[StrikeImport]:
    return select(StrikeImport).filter_by(site_id=site_id).order_by(StrikeImport.id.desc())


def listing(session: Session, site_id: int, wanted: StrikeFilter) -> Select[Strike]:
    query = select(Strike).filter_by(site_id=site_id).order_by(Strike.day.desc(), Strike.id.desc())
    if wanted.start:
        query = query.where(Strike.day >= wanted.start)
    if wanted.end:
        query = query.where(Strike.day <= wanted.end)
    if wanted.assessment:
        query = query.filter_by(assessment=wanted.assessment)
    if wanted.species:  # a name may have become a synonym since it was stored
        names = site_names(session, site_id)
        stored = session.scalars(select(Strike.species).filter_by(site_id=site_id).distinct())
        asked = names.unified(wanted.species)
        query = query.where(Strike.species.in_([name for name in stored if names.unified(name) == asked]))
    return query
