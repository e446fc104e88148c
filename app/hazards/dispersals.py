"""The log of what was done to move wildlife away."""

from datetime import timedelta

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from app.db import now
from app.errors import BadInput
from app.hazards.schemas import DispersalIn
from app.hazards.tables import Dispersal
from app.sites.tables import Site
from app.species.service import site_names

CLOCK_ERROR = timedelta(hours=1)
FIRST_YEAR = 1900


def log(session: Session, site: Site, wanted: DispersalIn, by: str) -> Dispersal:
    at = wanted.at or now()
    at = at if at.tzinfo else at.replace(tzinfo=site.zone)
    if at.year < FIRST_YEAR or at > now() + CLOCK_ERROR:
        raise BadInput(f"{at:%Y-%m-%d %H:%M} is in the future, or before {FIRST_YEAR}.")
    settled = {"at": at, "species": site_names(session, site.id).canonical(wanted.species)}
    entry = Dispersal(**vars(wanted) | settled, site_id=site.id, entered_by=by)
    session.add(entry)
    session.flush()
    return entry


def listing(site_id: int) -> Select[Dispersal]:
    return select(Dispersal).filter_by(site_id=site_id).order_by(Dispersal.at.desc(), Dispersal.id.desc())
