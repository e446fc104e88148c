"""Pictures cut from a frame's original on demand. The original itself is never shown."""

import threading

import numpy as np
from PIL import Image
from sqlalchemy import Select, exists, select

from app import storage
from app.db import reading, writing
from app.errors import NotFound
from app.formats.images import encode_jpeg, read_image
from app.progress import Progress
from app.surveys import service
from app.surveys.tables import Crop, Frame, Sighting

CROP_PX = 144
CROP_MARGIN = 1.6  # times the box's longer side: enough ground to judge it by
UNCUT = ~exists().where(Crop.sighting_id == Sighting.id)

_decoding = threading.Lock()  # a decoded frame takes up to a gigabyte, so a process holds one at a time


def full_size(frame: Frame) -> bytes:
    with _decoding:
        return encode_jpeg(read_image(storage.path(frame.key), name=frame.name), quality=90)


def crop(sighting: Sighting) -> bytes:
    stored = select(Crop.jpeg).where(Crop.sighting_id == sighting.id)
    for _ in range(2):
        with reading() as session:
            if jpeg := session.scalar(stored):
                return jpeg
        cut_crops(sighting.frame_id)
    raise NotFound("This box has just been moved or replaced.")


def frames_to_cut(survey_id: int) -> Select[int]:
    return select(Sighting.frame_id).where(Sighting.survey_id == survey_id, UNCUT).distinct()


def cut_survey(survey_id: int, progress: Progress) -> None:
    with reading() as session:
        frame_ids = session.scalars(frames_to_cut(survey_id)).all()
    for done, frame_id in enumerate(frame_ids):
        progress(done / len(frame_ids), "Cutting crops")
        cut_crops(frame_id)


def cut_crops(frame_id: int) -> None:
    """Stores every crop that a frame lacks, from one decoding."""
    uncut = select(Sighting).where(Sighting.frame_id == frame_id, UNCUT)
    with _decoding:
        with reading() as session:
            sightings, frame = session.scalars(uncut).all(), session.get(Frame, frame_id)
        if not (sightings and frame):
            return
        pixels = read_image(storage.path(frame.key), name=frame.name)
        cut = {one.sides: _cut(pixels, one.sides) for one in sightings}
        with writing() as session:
            service.locked(session, frame.survey_id, frame.site_id)
            still = [one for one in session.scalars(uncut) if one.sides in cut]
            session.add_all(Crop(sighting_id=one.id, jpeg=cut[one.sides]) for one in still)


def _cut(pixels: np.ndarray, sides: tuple[float, float, float, float]) -> bytes:
    """A square with the box at its centre, black where it leaves the frame."""
    xmin, ymin, xmax, ymax = sides
    side = max(round(CROP_MARGIN * max(xmax - xmin, ymax - ymin)), 8)
    left, top, step = round((xmin + xmax - side) / 2), round((ymin + ymax - side) / 2), max(side // (4 * CROP_PX), 1)
    inside = Image.fromarray(pixels[max(top, 0) : top + side : step, max(left, 0) : left + side : step])
    square = Image.new("RGB", (side // step, side // step))
    square.paste(inside, (max(-left, 0) // step, max(-top, 0) // step))
    return encode_jpeg(np.asarray(square.resize((CROP_PX, CROP_PX), Image.Resampling.BICUBIC)))
