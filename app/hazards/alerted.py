"""A site's wildlife alerts as columns in memory, to be joined with the catalogue of its tracks.

Nothing that is kept here changes once it is written, and a site's rows are committed in the order of their ids. So
fetching the newer rows, and again those links that waited for their track, keeps it exact.
"""

import threading
from dataclasses import dataclass, field
from datetime import UTC

import polars as pl
from sqlalchemy import ColumnElement, select

from app.alerts.tables import Alert, AlertTrack, Kind
from app.db import reading
from app.hazards.period import Period
from app.tracks import catalogue
from app.tracks.labels import IDS_AT_ONCE

ALERTS = pl.Schema(
    {"id": pl.Int32(), "number": pl.Int32(), "subject_id": pl.Int32(), "raised_at": pl.Datetime("us", "UTC")}
)
LINKS = pl.Schema({"id": pl.Int32(), "number": pl.Int32(), "track_id": pl.Int32()})


@dataclass
class Copy:
    alerts: pl.DataFrame = field(default_factory=ALERTS.to_frame)
    links: pl.DataFrame = field(default_factory=LINKS.to_frame)
    lock: threading.Lock = field(default_factory=threading.Lock)


copies: dict[int, Copy] = {}


def raised(period: Period) -> pl.LazyFrame:
    """`ALERTS` of those raised in the period."""
    start, end = (moment.astimezone(UTC) for moment in (period.start, period.end))
    return current(period.site.id).alerts.lazy().filter(pl.col("raised_at").is_between(start, end, "left"))


def with_tracks(period: Period) -> pl.DataFrame:
    """As `raised`, with a row for the `label` and `species` of each stored track. Both are null while it has none."""
    links = current(period.site.id).links.drop_nulls("track_id")
    tracks = catalogue.of(period.site.id).select("label", "species", track_id="id")
    stored = links.lazy().join(tracks, on="track_id").drop("id")
    return raised(period).join(stored, on="number", how="left").collect()


def current(site_id: int) -> Copy:
    copy = copies.setdefault(site_id, Copy())
    with copy.lock, reading() as session:

        def fetch(table: type[Alert | AlertTrack], schema: pl.Schema, *which: ColumnElement[bool]) -> pl.DataFrame:
            query = select(*(getattr(table, name) for name in schema)).where(table.site_id == site_id, *which)
            return catalogue.fetched(session, query, schema)

        newer = fetch(Alert, ALERTS, Alert.kind == Kind.BIRD, Alert.id > (copy.alerts["id"].max() or 0))
        copy.alerts = pl.concat([copy.alerts, newer], rechunk=True)
        waiting = copy.links.filter(pl.col("track_id").is_null()).select("id").iter_slices(IDS_AT_ONCE)
        wanted = [
            AlertTrack.id > (copy.links["id"].max() or 0),
            *(AlertTrack.id.in_(ids.to_list()) for (ids,) in waiting),
        ]
        parts = [copy.links.drop_nulls("track_id"), *(fetch(AlertTrack, LINKS, which) for which in wanted)]
        copy.links = pl.concat(parts, rechunk=True)
    return copy
