"""Finding tracks: filters, lists and the review queues."""

from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np
import polars as pl
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.science.flight.tracks import UNSURE
from app.species.service import site_names
from app.tracks import catalogue, labels
from app.tracks.schemas import QueueOut, QueueWanted, TrackFilter, TrackListing
from app.tracks.tables import Label, Track
from app.web import Page

AUDIT_EVERY = 5  # one report in this many is drawn at random
STATUSES = {
    "unreviewed": ~pl.col("reviewed"),
    "reviewed": pl.col("reviewed"),
    "corrected": (pl.col("label") != pl.col("predicted")) & (pl.col("label") != UNSURE),
    "disputed": pl.col("disputed"),
}
ORDERS = {  # a column, and whether it ascends or descends
    "newest": ("start_s", -1),
    "oldest": ("start_s", 1),
    "priority": ("priority", -1),
    "random": ("draw", 1),
}
# A simple random sample, all reviewed: the tracks drawn before the first one that still waits.
AUDITED = pl.col("draw") < pl.col("draw").filter(STATUSES["unreviewed"]).min().fill_null(1)


def matching(session: Session, site_id: int, wanted: TrackFilter) -> pl.LazyFrame:
    """The part of the site's catalogue that passes the filter."""
    tests: dict[str, Callable[[Any], Any]] = {
        "label": pl.col("label").eq,
        "predicted": pl.col("predicted").eq,
        "status": STATUSES.get,
        "species": lambda name: pl.col("species") == site_names(session, site_id).canonical(name),
        "name": lambda start: pl.col("name").str.contains(f"(?i)^{pl.escape_regex(start)}"),
        "sensor_id": pl.col("sensor_id").eq,
        "upload_id": pl.col("upload_id").eq,
        "since": pl.col("day").ge,
        "until": pl.col("day").le,
        "above_m": pl.col("height_m").ge,
        "below_m": pl.col("height_m").lt,
    }
    given = wanted.model_dump(include=set(tests), exclude_none=True)
    return catalogue.of(site_id).filter(True, *(tests[name](value) for name, value in given.items()))


def ranked(tracks: pl.LazyFrame, order: str, limit: int, offset: int = 0) -> list[int]:
    """The ids at these places in the order. Only they are sorted, so that a deep page costs what the first does."""
    column, sign = ORDERS[order]
    found = tracks.select(column, "id").collect()
    keys, ids = sign * found[column].to_numpy(), found["id"].to_numpy()
    if offset >= len(ids):
        return []
    ends = [offset, min(offset + limit, len(ids)) - 1]
    low, high = np.partition(keys, ends)[ends]
    near, skipped = np.flatnonzero((keys >= low) & (keys <= high)), offset - np.count_nonzero(keys < low)
    return ids[near[np.lexsort((sign * ids[near], keys[near]))]][skipped : skipped + limit].tolist()


def listing(session: Session, site_id: int, wanted: TrackListing) -> Page[Any]:
    found = matching(session, site_id, wanted)
    ids = ranked(found, wanted.order, wanted.limit, wanted.offset)
    rows = {track.id: track for track in session.scalars(select(Track).where(Track.id.in_(ids)))}
    items = [rows[track_id] for track_id in ids]
    return Page[Any](items=items, total=catalogue.count(found), limit=wanted.limit, offset=wanted.offset)


def queue(session: Session, site_id: int, wanted: QueueWanted, reviewer: str) -> QueueOut:
    """What to review next. The priority queue mixes in random draws, which give an unbiased measure of the model."""
    waiting = matching(session, site_id, wanted)
    if wanted.queue == "second":
        given = select(Label.track_id).where(Label.blind | (Label.by == reviewer), labels.standing())
        waiting = waiting.filter(STATUSES["reviewed"], ~pl.col("id").is_in(session.scalars(given).all()))
    elif wanted.status is None:
        waiting = waiting.filter(STATUSES["unreviewed"])
    ids = ranked(waiting, "random", wanted.limit)
    if wanted.queue == "priority":
        urgent = ranked(waiting, "priority", wanted.limit)
        turns = [urgent[place :: AUDIT_EVERY - 1] for place in range(AUDIT_EVERY - 1)]
        ids = list(dict.fromkeys(track_id for turn in zip_longest(*turns, ids) for track_id in turn if track_id))
    return QueueOut(track_ids=ids[: wanted.limit], total=catalogue.count(waiting))
