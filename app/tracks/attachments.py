"""Photos and clips that a sensor or a person attaches to a track."""

import filetype
from sqlalchemy import select
from sqlalchemy.orm import Session

from app import storage
from app.errors import BadInput, NotFound, TooLarge
from app.tracks.tables import Attachment, Track

MAX_BYTES = 200 << 20
MAX_PER_TRACK = 50
MEDIA_TYPES = ("image/jpeg", "image/png", "image/webp", "video/mp4", "video/webm")  # none can hold a script


def newest_named(session: Session, site_id: int, name: str, sensor_id: int | None) -> Track:
    """Sensors know a track only by their own id for it, which they may use again another day."""
    query = select(Track).filter_by(site_id=site_id, name=name).order_by(Track.start_s.desc()).limit(1)
    if track := session.scalar(query.filter_by(sensor_id=sensor_id) if sensor_id else query):
        return track
    raise NotFound(
        f"No report has the track id {name!r}. Attach files after its upload is read, or its track has ended."
    )


def attach(session: Session, track: Track, name: str, file_key: str) -> Attachment:
    media_type = filetype.guess_mime(storage.path(file_key))
    if media_type not in MEDIA_TYPES:
        raise BadInput(f"{name} is not a JPEG, PNG or WebP photo, or an MP4 or WebM clip.")
    attached = {one.file_key: one for one in session.scalars(select(Attachment).filter_by(track_id=track.id))}
    if file_key not in attached:
        if len(attached) >= MAX_PER_TRACK:
            raise TooLarge(f"A track holds at most {MAX_PER_TRACK} attachments.")
        attached[file_key] = Attachment(track_id=track.id, name=name, media_type=media_type, file_key=file_key)
        session.add(attached[file_key])
        session.flush()
    return attached[file_key]


def find(session: Session, track: Track, attachment_id: int) -> Attachment:
    if found := session.scalar(select(Attachment).filter_by(id=attachment_id, track_id=track.id)):
        return found
    raise NotFound(f"This track has no attachment number {attachment_id}.")
