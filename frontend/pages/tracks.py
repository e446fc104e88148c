from typing import Annotated, Any, get_args
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy.orm import Session

from app.accounts.access import Access, Member, Ornithologist
from app.accounts.tables import Role
from app.assets import service as assets
from app.db import owned
from app.sites import service as sites
from app.species.service import site_species
from app.tracks import service
from app.tracks.overview import overview
from app.tracks.schemas import GivenLabel, QueueWanted, TrackFilter, TrackListing
from app.tracks.tables import Track
from app.web import Db, Id
from frontend import menu
from frontend.figures import tracks as figures
from frontend.shell import render

router = APIRouter(prefix="/sites/{site_id}")
menu.add("Tracks", 20, "Overview", "overview")
menu.add("Tracks", 21, "Review", "review", Role.ORNITHOLOGIST)
menu.add("Tracks", 22, "Reports", "tracks")


def shared(session: Session, access: Access, wanted: TrackFilter) -> dict[str, Any]:
    """What the filter form and the label controls need."""
    return {
        "wanted": wanted,
        "filters": urlencode(wanted.model_dump(include=set(TrackFilter.model_fields), exclude_none=True)),
        "labels": get_args(GivenLabel),
        "sensors": {sensor.id: sensor.name for sensor in sites.sensors(session, access.site.id)},
        "species": [one.name for one in site_species(session, access.site.id)],
    }


@router.get("/overview")
def overview_page(request: Request, access: Member, db: Db, wanted: Annotated[TrackFilter, Query()]) -> Response:
    counts, zones = overview(service.matching(db, access.site.id, wanted)), assets.zones(db, access.site.id)
    values = shared(db, access, wanted)
    return render(request, "tracks/overview.html", access, counts=counts, zones=zones, figures=figures, **values)


@router.get("/tracks")
def reports_page(request: Request, access: Member, db: Db, wanted: Annotated[TrackListing, Query()]) -> Response:
    page = service.listing(db, access.site.id, wanted)
    return render(request, "tracks/list.html", access, page=page, **shared(db, access, wanted))


@router.get("/review")
def review_page(request: Request, access: Ornithologist, db: Db, wanted: Annotated[QueueWanted, Query()]) -> Response:
    return review(request, access, db, wanted, None)


@router.get("/tracks/{track_id}")
def report_page(request: Request, access: Member, db: Db, track_id: Id) -> Response:
    return review(request, access, db, QueueWanted(), owned(db, Track, track_id, access.site.id))


def review(request: Request, access: Access, session: Session, wanted: QueueWanted, track: Track | None) -> Response:
    outlines = [zone.outline_m().round(1).tolist() for zone in assets.zones(session, access.site.id)]
    return render(
        request, "tracks/review.html", access, track=track, outlines=outlines, **shared(session, access, wanted)
    )
