from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from app.accounts.access import Member, Ornithologist
from app.accounts.tables import Role
from app.assets import service as assets
from app.db import owned
from app.formats.limits import MAX_BYTES
from app.sites import service as sites
from app.tracks import samples, uploads
from app.tracks.tables import Track, Upload
from app.web import Db, Id, Paging, paged
from frontend import menu
from frontend.figures import tracks as figures
from frontend.shell import render

PLOTTED_TRACKS, SHOWN_REJECTIONS = 150, 100

router = APIRouter(prefix="/sites/{site_id}/uploads")
menu.add("Tracks", 23, "Upload", "uploads", Role.ORNITHOLOGIST)


@router.get("")
def uploads_page(request: Request, access: Ornithologist, db: Db, window: Paging) -> Response:
    page = paged(db, uploads.listing(access.site.id), window)
    sensors = {sensor.id: sensor.name for sensor in sites.sensors(db, access.site.id)}
    return render(request, "tracks/uploads.html", access, page=page, sensors=sensors, max_bytes=MAX_BYTES)


@router.get("/{upload_id}")
def upload_page(request: Request, access: Member, db: Db, upload_id: Id) -> Response:
    upload = owned(db, Upload, upload_id, access.site.id)
    rows = db.scalars(select(Track).filter_by(upload_id=upload.id).order_by(Track.draw).limit(PLOTTED_TRACKS)).all()
    tracks, labels = samples.load(rows), [row.predicted for row in rows]
    return render(
        request,
        "tracks/upload.html",
        access,
        upload=upload,
        rows=rows,
        plan=rows and figures.plan(tracks, labels, assets.zones(db, access.site.id)),
        heights=rows and figures.heights(tracks, labels),
        rejected=uploads.rejected_rows(upload).head(SHOWN_REJECTIONS).collect().rows(),
        sensors={sensor.id: sensor.name for sensor in sites.sensors(db, access.site.id)},
    )
