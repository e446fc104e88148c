"""Finding tracks: filters, lists and the review queues."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from itertools import zip_longest
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, select
from sqlalchemy.orm import Session, aliased

from app.science.flight.tracks import UNSURE
from app.sites.tables import Site
from app.species.service import site_names
from app.tracks import labels
from app.tracks.schemas import QueueOut, QueueWanted, TrackFilter, TrackListing
from app.tracks.tables import Label, Track

AUDIT_EVERY = 5  # one report in this many is drawn at random
STATUSES = {
    "unreviewed": Track.reviewed == False,  # noqa: E712 - SQLite uses an index for "=", but not for NOT
    "reviewed": Track.reviewed == True,  # noqa: E712
    "corrected": Track.label.not_in([Track.predicted, UNSURE]),
    "disputed": Track.disputed.is_(True),
}
ORDERS = {
    "newest": (Track.start_s.desc(), Track.id.desc()),
    "oldest": (Track.start_s, Track.id),
    "priority": (Track.priority.desc(), Track.id.desc()),
}


def matching(session: Session, site: Site, wanted: TrackFilter) -> list[ColumnElement[bool]]:
    def midnight_s(day: date) -> float:
        return datetime.combine(day, time(), site.zone).timestamp()

    tests: dict[str, Callable[[Any], Any]] = {
        "label": lambda label: Track.label == label,
        "predicted": lambda label: Track.predicted == label,
        "status": STATUSES.get,
        "species": lambda name: Track.species == site_names(session, site.id).canonical(name),
        "name": lambda start: Track.name.istartswith(start, autoescape=True),
        "sensor_id": lambda sensor_id: Track.sensor_id == sensor_id,
        "upload_id": lambda upload_id: Track.upload_id == upload_id,
        "since": lambda day: Track.start_s >= midnight_s(day),
        "until": lambda day: Track.start_s < midnight_s(day + timedelta(days=1)),
        "above_m": lambda height_m: Track.height_m >= height_m,
        "below_m": lambda height_m: Track.height_m < height_m,
    }
    given = wanted.model_dump(include=set(tests), exclude_none=True)
    return [Track.site_id == site.id, *(tests[name](value) for name, value in given.items())]


def listing(session: Session, site: Site, wanted: TrackListing) -> Select[Track]:
    return select(Track).where(*matching(session, site, wanted)).order_by(*ORDERS[wanted.order])


def queue(session: Session, site: Site, wanted: QueueWanted, reviewer: str) -> QueueOut:
    """What to review next. The priority queue mixes in random draws, which give an unbiased measure of the model."""
    waiting = matching(session, site, wanted)
    if wanted.queue == "second":
        waiting += [STATUSES["reviewed"], lacks_second_opinion(reviewer)]
    elif wanted.status is None:
        waiting += [STATUSES["unreviewed"]]
    found = select(Track.id).where(*waiting).limit(wanted.limit)
    ids = list(session.scalars(found.order_by(Track.draw)))
    if wanted.queue == "priority":
        urgent = list(session.scalars(found.order_by(*ORDERS["priority"])))
        turns = [urgent[place :: AUDIT_EVERY - 1] for place in range(AUDIT_EVERY - 1)]
        ids = list(dict.fromkeys(track_id for turn in zip_longest(*turns, ids) for track_id in turn if track_id))
    return QueueOut(track_ids=ids[: wanted.limit], total=session.scalar(select(func.count()).where(*waiting)) or 0)


def lacks_second_opinion(reviewer: str) -> ColumnElement[bool]:
    return ~exists().where(Label.track_id == Track.id, Label.blind | (Label.by == reviewer), labels.standing())


def audited(site_id: int) -> ColumnElement[bool]:
    """A simple random sample, all reviewed: the tracks drawn before the first one that still waits."""
    other = aliased(Track)
    first_waiting = select(func.min(other.draw)).filter_by(site_id=site_id, reviewed=False).scalar_subquery()
    return (Track.site_id == site_id) & (Track.draw < func.coalesce(first_waiting, 1))
