"""Receiving a survey's files. A client offers them, then sends each from the byte that the answer names."""

import os
import re
import shutil
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from anyio.to_thread import run_sync
from sqlalchemy import Select, delete, func, select
from sqlalchemy.orm import Session
from starlette.requests import ClientDisconnect

from app.db import owned, reading, writing
from app.errors import Conflict, TooLarge
from app.formats.annotations import ANNOTATION_SUFFIXES, MAX_ANNOTATION_BYTES
from app.formats.images import IMAGE_SUFFIXES, MAX_IMAGE_BYTES
from app.settings import data_dir
from app.surveys import service
from app.surveys.schemas import Offer
from app.surveys.tables import IS_UNREAD, Survey, SurveyFile, Verdict

FRAME, ARCHIVE, ANNOTATIONS, OTHER = "frame", "archive", "annotations", "other"
KINDS = {".zip": ARCHIVE} | dict.fromkeys(IMAGE_SUFFIXES, FRAME) | dict.fromkeys(ANNOTATION_SUFFIXES, ANNOTATIONS)
MAX_ARCHIVE_BYTES = 128 << 30  # a full card
MAX_BYTES = {FRAME: MAX_IMAGE_BYTES, ARCHIVE: MAX_ARCHIVE_BYTES, ANNOTATIONS: MAX_ANNOTATION_BYTES}
MAX_FILES = 30_000
SPARE_DISK_BYTES = 512 << 20  # left free, so that alerts can still be stored


def folder(survey_id: int) -> Path:
    return data_dir("uploads", str(survey_id))


def part_path(file: SurveyFile) -> Path:
    """Where a file's bytes gather until it is read."""
    return folder(file.survey_id) / str(file.id)


def tidy_name(name: str) -> str:
    """A relative path that is safe to show, and to write into an exported archive."""
    printable = "".join(letter for letter in name if letter.isprintable())
    return "/".join(part.strip() for part in re.split(r"[/\\:]", printable) if part.strip(". ")) or "unnamed"


def new_file(survey: Survey, name: str, size_bytes: int) -> SurveyFile:
    """A file's row, refused already if its name and size are enough to tell."""
    kind = KINDS.get(PurePosixPath(name).suffix.lower(), OTHER)
    reason = ""
    if kind == OTHER:
        reason = "It is not a JPEG, PNG or TIFF image, a ZIP or a file of annotations."
    elif size_bytes > MAX_BYTES[kind]:
        reason = f"It is over the limit of {MAX_BYTES[kind] >> 20:,} MB."
    verdict = Verdict.REFUSED if reason else Verdict.ARRIVING if size_bytes else Verdict.WAITING
    owner = {"site_id": survey.site_id, "survey_id": survey.id}
    return SurveyFile(**owner, name=name, kind=kind, size_bytes=size_bytes, verdict=verdict, reason=reason)


def check_room(session: Session, survey: Survey, files: int, size_bytes: int) -> None:
    held = session.scalar(select(func.count()).where(SurveyFile.survey_id == survey.id)) or 0
    if held + files > MAX_FILES:
        raise TooLarge(f"A survey holds at most {MAX_FILES:,} files. Start another for the rest.")
    if size_bytes > (free := shutil.disk_usage(data_dir()).free - SPARE_DISK_BYTES):
        raise TooLarge(f"This needs {size_bytes >> 20:,} MB, and the server's disk has {max(free, 0) >> 20:,} MB free.")


def offer(session: Session, survey: Survey, offers: list[Offer], by: str) -> list[SurveyFile]:
    """A row for each offer. One that was offered before gets its old row, unless that was refused."""
    names = [tidy_name(offered.name) for offered in offers]
    earlier = select(SurveyFile).where(SurveyFile.survey_id == survey.id, SurveyFile.name.in_(names))
    known = {(file.name, file.size_bytes, file.stamp): file for file in session.scalars(earlier) if file.stamp}
    files, new = [], []
    for name, offered in zip(names, offers, strict=True):
        file = known.pop((name, offered.size_bytes, offered.stamp or ""), None)
        if file is None or file.verdict == Verdict.REFUSED:
            if file:
                session.delete(file)
            file = new_file(survey, name, offered.size_bytes)
            file.stamp = offered.stamp
            new.append(file)
        files.append(file)
    check_room(session, survey, len(new), sum(file.size_bytes for file in new if file.verdict == Verdict.ARRIVING))
    session.add_all(new)
    survey.revision += bool(new)
    service.advance(session, survey, by)
    return files


async def receive(
    site_id: int, survey_id: int, file_id: int, offset: int, chunks: AsyncIterator[bytes], by: str
) -> SurveyFile:
    """Writes a body at `offset`. What arrives before a connection breaks is kept, and bytes sent twice do no harm."""

    def find() -> SurveyFile:
        with reading() as session:
            return service.part_of(session, owned(session, Survey, survey_id, site_id), SurveyFile, file_id)

    def keep(received_bytes: int) -> SurveyFile:
        with writing() as session:
            survey = service.locked(session, survey_id, site_id)
            return record(session, survey, service.part_of(session, survey, SurveyFile, file_id), received_bytes, by)

    file = await run_sync(find)
    if file.verdict != Verdict.ARRIVING:
        return file
    if offset > file.received_bytes:
        raise Conflict(f"Only {file.received_bytes} bytes of {file.name} have arrived. Send it from there.")
    part_path(file).touch()
    with part_path(file).open("r+b") as part:
        part.seek(offset)
        with suppress(ClientDisconnect):
            async for chunk in chunks:
                if part.tell() + len(chunk) > file.size_bytes:
                    raise TooLarge(f"{file.name} is longer than the {file.size_bytes} bytes that were offered.")
                part.write(chunk)
        part.flush()
        await run_sync(os.fsync, part.fileno())
        return await run_sync(keep, part.tell())


def record(session: Session, survey: Survey, file: SurveyFile, received_bytes: int, by: str) -> SurveyFile:
    file.received_bytes = max(file.received_bytes, received_bytes)
    if file.verdict == Verdict.ARRIVING and file.received_bytes == file.size_bytes:
        file.verdict = Verdict.WAITING
        service.advance(session, survey, by)
    return file


def settle(session: Session, file: SurveyFile, verdict: Verdict, reason: str = "") -> None:
    service.locked(session, file.survey_id, file.site_id)
    row = session.get_one(SurveyFile, file.id)
    row.verdict, row.reason = verdict, reason.replace("\0", "")[:1000]


def listing(survey: Survey, verdict: Verdict | None) -> Select[SurveyFile]:
    query = select(SurveyFile).where(SurveyFile.survey_id == survey.id)
    query = query.order_by(SurveyFile.verdict != Verdict.REFUSED, SurveyFile.name, SurveyFile.id)
    return query.where(SurveyFile.verdict == verdict) if verdict else query


def drop_unfinished(session: Session, survey: Survey, by: str) -> None:
    """Goes on without the files that never arrived whole, or whose job failed or was cancelled."""
    stuck = [job.id for job in service.unfinished_jobs(session, survey) if job.finished_at]
    unread = IS_UNREAD & SurveyFile.job_id.in_(stuck)
    unfinished = (SurveyFile.survey_id == survey.id) & ((SurveyFile.verdict == Verdict.ARRIVING) | unread)
    for file in session.scalars(select(SurveyFile).where(unfinished)):
        part_path(file).unlink(missing_ok=True)
    session.execute(delete(SurveyFile).where(unfinished))
    service.advance(session, survey, by)
