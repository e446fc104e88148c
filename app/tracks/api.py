from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from app import storage
from app.accounts.access import Member, Ornithologist
from app.db import owned, writing
from app.tracks import attachments, catalogue, exports, labels, reports, service, uploads_api
from app.tracks.overview import overview
from app.tracks.schemas import (
    AttachmentOut,
    LabelOut,
    LabelsIn,
    Overview,
    QueueOut,
    QueueWanted,
    ReportOut,
    TrackFilter,
    TrackListing,
    TrackOut,
    UndoIn,
)
from app.tracks.tables import Attachment, Label, Track
from app.tracks.uploads_api import Sender
from app.web import FILE_BODY, Db, Id, Name, Page, download

router = APIRouter(prefix="/sites/{site_id}", tags=["tracks"], lifespan=catalogue.lifespan)
router.include_router(uploads_api.router)
Filter = Annotated[TrackFilter, Query()]


@router.get("/tracks", response_model=Page[TrackOut])
def list_tracks(access: Member, db: Db, wanted: Annotated[TrackListing, Query()]) -> Page[Any]:
    return service.listing(db, access.site.id, wanted)


@router.get("/tracks.csv")
def export_reports(access: Member, wanted: Filter) -> Response:
    """A row for each track."""
    return download(exports.reports_csv(access.site, wanted), "reports.csv", "text/csv")


@router.get("/samples.csv")
def export_samples(access: Member, wanted: Filter) -> Response:
    """A row for each sample, with the labels of people and files."""
    return download(exports.samples_csv(access.site, wanted), "samples.csv", "text/csv")


@router.get("/tracks.geojson")
def export_geojson(access: Member, wanted: Filter) -> Response:
    return download(exports.geojson(access.site, wanted), "tracks.geojson", "application/geo+json")


@router.get("/overview")
def get_overview(access: Member, db: Db, wanted: Filter) -> Overview:
    return overview(service.matching(db, access.site.id, wanted))


@router.get("/review")
def get_queue(access: Ornithologist, db: Db, wanted: Annotated[QueueWanted, Query()]) -> QueueOut:
    """The tracks to review next: by `priority`, at random for an `audit`, or for a blind `second` opinion."""
    return service.queue(db, access.site.id, wanted, access.name)


@router.get("/tracks/{track_id}")
def get_report(access: Member, db: Db, track_id: Id) -> ReportOut:
    return reports.report(db, owned(db, Track, track_id, access.site.id))


@router.post("/labels", status_code=201, response_model=list[LabelOut])
def add_labels(access: Ornithologist, db: Db, body: LabelsIn) -> list[Label]:
    return labels.add(db, access.site.id, body, access.name)


@router.post("/labels/undo", status_code=201, response_model=list[LabelOut])
def undo_labels(access: Ornithologist, db: Db, body: UndoIn) -> list[Label]:
    return labels.undo(db, access.site.id, body.label_ids, access.name)


@router.post(
    "/attachments",
    status_code=201,
    response_model=AttachmentOut,
    max_body_size=attachments.MAX_BYTES,
    openapi_extra=FILE_BODY,
)
async def attach(access: Sender, request: Request, track: Name, name: Name, sensor_id: Id | None = None) -> Attachment:
    """Attaches a photo or clip to the newest report whose sensor or file called it `track`."""
    stored = await storage.receive(request.stream())

    def record() -> Attachment:
        with writing() as session:
            found = attachments.newest_named(session, access.site.id, track, access.speaks_for(sensor_id))
            return attachments.attach(session, found, name, stored.key)

    return await run_in_threadpool(record)


@router.get("/tracks/{track_id}/attachments/{attachment_id}")
def get_attachment(access: Member, db: Db, track_id: Id, attachment_id: Id) -> Response:
    found = attachments.find(db, owned(db, Track, track_id, access.site.id), attachment_id)
    return FileResponse(storage.path(found.file_key), media_type=found.media_type)
