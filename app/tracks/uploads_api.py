from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool

from app import storage
from app.accounts.access import Access, Member, Needs, Ornithologist
from app.accounts.tables import Role
from app.db import owned, writing
from app.formats.export import csv_chunks
from app.formats.limits import MAX_BYTES
from app.tracks import uploads
from app.tracks.schemas import Accepted, RereadIn, UploadOut
from app.tracks.tables import Upload
from app.web import FILE_BODY, Db, Id, Name, Page, Paging, download, paged

router = APIRouter(prefix="/uploads")
Sender = Annotated[Access, Depends(Needs(Role.ORNITHOLOGIST, Role.SENSOR))]


@router.post("", status_code=202, max_body_size=MAX_BYTES, openapi_extra=FILE_BODY)
async def upload_file(access: Sender, request: Request, name: Name, sensor_id: Id | None = None) -> Accepted:
    """Takes one track file as the body, and reads it in the background."""
    sensor_id = access.speaks_for(sensor_id)
    stored = await storage.receive(request.stream())

    def record() -> Accepted:
        with writing() as session:
            upload, duplicate = uploads.accept(session, access.site.id, stored, name, sensor_id, access.name)
            return Accepted(upload=UploadOut.model_validate(upload), duplicate=duplicate)

    return await run_in_threadpool(record)


@router.get("", response_model=Page[UploadOut])
def list_uploads(access: Member, db: Db, window: Paging) -> Page[Any]:
    return paged(db, uploads.listing(access.site.id), window)


@router.get("/{upload_id}", response_model=UploadOut)
def get_upload(access: Member, db: Db, upload_id: Id) -> Upload:
    return owned(db, Upload, upload_id, access.site.id)


@router.get("/{upload_id}/rejected.csv")
def export_rejected(access: Member, db: Db, upload_id: Id) -> Response:
    """Each rejected row's line and reason."""
    rows = uploads.rejected_rows(owned(db, Upload, upload_id, access.site.id)).collect()
    return download(csv_chunks([rows]), "rejected.csv", "text/csv")


@router.post("/{upload_id}/reread", status_code=202, response_model=UploadOut)
def reread_upload(access: Ornithologist, db: Db, upload_id: Id, body: RereadIn) -> Upload:
    """Says which column is which, or which sensor made the file. An earlier reading is withdrawn."""
    return uploads.reread(db, owned(db, Upload, upload_id, access.site.id), body, access.name)


@router.post("/{upload_id}/withdraw", response_model=UploadOut)
def withdraw_upload(access: Ornithologist, db: Db, upload_id: Id) -> Upload:
    return uploads.withdraw(db, owned(db, Upload, upload_id, access.site.id), access.name)


@router.post("/{upload_id}/restore", response_model=UploadOut)
def restore_upload(access: Ornithologist, db: Db, upload_id: Id) -> Upload:
    return uploads.restore(db, owned(db, Upload, upload_id, access.site.id))
