from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse

from app import storage
from app.accounts.access import Biologist, Member
from app.db import owned, reading
from app.surveys import pictures, review, service
from app.surveys.schemas import (
    Change,
    Edits,
    FrameFilter,
    FrameOut,
    Mark,
    Merge,
    SightingFilter,
    SightingIn,
    SightingOut,
)
from app.surveys.tables import Frame, Sighting, Survey
from app.web import Db, Id, Page, paged

router = APIRouter(prefix="/{survey_id}")
KEEP_A_DAY = {"Cache-Control": "private, max-age=86400"}


def find_frame(access: Member, survey_id: Id, frame_id: Id) -> Frame:
    """In a session of its own, so that a route which decodes an image holds no turn at the database."""
    with reading() as session:
        return service.part_of(session, owned(session, Survey, survey_id, access.site.id), Frame, frame_id)


SeenFrame = Annotated[Frame, Depends(find_frame)]


@router.get("/frames", response_model=Page[FrameOut])
def list_frames(access: Member, db: Db, survey_id: Id, wanted: Annotated[FrameFilter, Query()]) -> Page[Any]:
    return paged(db, service.frames(owned(db, Survey, survey_id, access.site.id), wanted), wanted)


@router.get("/frames/{frame_id}", response_model=FrameOut)
def get_frame(frame: SeenFrame) -> Frame:
    return frame


@router.delete("/frames/{frame_id}", status_code=204)
def delete_frame(access: Biologist, db: Db, survey_id: Id, frame_id: Id) -> None:
    """Takes it out of the survey, with its boxes."""
    survey = service.locked(db, survey_id, access.site.id)
    service.remove_frame(db, survey, service.part_of(db, survey, Frame, frame_id), access.name)


@router.get("/frames/{frame_id}/preview", response_class=FileResponse)
def get_preview(frame: SeenFrame) -> Response:
    return FileResponse(storage.path(frame.preview_key), media_type="image/jpeg", headers=KEEP_A_DAY)


@router.get("/frames/{frame_id}/picture", response_class=Response)
def get_picture(frame: SeenFrame) -> Response:
    """The upright frame at full size, encoded afresh as a JPEG."""
    return Response(pictures.full_size(frame), media_type="image/jpeg", headers=KEEP_A_DAY)


@router.get("/frames/{frame_id}/original", response_class=FileResponse)
def get_original(frame: SeenFrame) -> Response:
    """The file as it was uploaded, for saving."""
    name = PurePosixPath(frame.name).name
    return FileResponse(storage.path(frame.key), media_type="application/octet-stream", filename=name)


@router.put("/frames/{frame_id}/mark")
def mark_frame(access: Biologist, db: Db, survey_id: Id, frame_id: Id, body: Mark) -> Change:
    """`checked` confirms a model's boxes on it and rejects its candidates; `empty` rejects every box."""
    survey = service.locked(db, survey_id, access.site.id)
    return review.mark(db, survey, service.part_of(db, survey, Frame, frame_id), body.mark, access.name)


@router.post("/frames/{frame_id}/sightings", status_code=201)
def draw_box(access: Biologist, db: Db, survey_id: Id, frame_id: Id, body: SightingIn) -> Change:
    survey = service.locked(db, survey_id, access.site.id)
    return review.draw(db, survey, service.part_of(db, survey, Frame, frame_id), body, access.name)


@router.get("/sightings", response_model=Page[SightingOut])
def list_sightings(access: Member, db: Db, survey_id: Id, wanted: Annotated[SightingFilter, Query()]) -> Page[Any]:
    return paged(db, review.listing(owned(db, Survey, survey_id, access.site.id), wanted), wanted)


@router.patch("/sightings")
def edit_sightings(access: Biologist, db: Db, survey_id: Id, body: Edits) -> Change:
    """Moves, names, confirms or rejects boxes. Sending the answer's `undo` as the edits takes it back."""
    return review.edit(db, service.locked(db, survey_id, access.site.id), body.edits, access.name, body.whole_animals)


@router.get("/sightings/{sighting_id}/crop", response_class=Response)
def get_crop(access: Member, survey_id: Id, sighting_id: Id) -> Response:
    with reading() as session:
        sighting = service.part_of(session, owned(session, Survey, survey_id, access.site.id), Sighting, sighting_id)
    return Response(pictures.crop(sighting), media_type="image/jpeg")


@router.post("/sightings/{sighting_id}/split", status_code=204)
def split_sighting(access: Biologist, db: Db, survey_id: Id, sighting_id: Id) -> None:
    """Makes this sighting an animal of its own."""
    review.split(db, service.locked(db, survey_id, access.site.id), sighting_id, access.name)


@router.post("/merges", status_code=204)
def merge_animals(access: Biologist, db: Db, survey_id: Id, body: Merge) -> None:
    """Makes one animal of those that these sightings belong to."""
    review.merge(db, service.locked(db, survey_id, access.site.id), body.sighting_ids, access.name)
