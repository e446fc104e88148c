"""Copies what engines have decided from the live store into the main database, and reads it back for a successor.

Writing an entry twice does no harm, so anyone may do it at any time, and a crash halfway loses nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import polars as pl
from sqlalchemy import Row, bindparam, func, select, update
from sqlalchemy.orm import Session

from app.alerts.live import samples, store
from app.alerts.live.lifecycle import Change, OpenAlert
from app.alerts.live.picture import Tile
from app.alerts.live.setup import RETURNED_S
from app.alerts.live.watch import MAX_RETURNED, Watch, is_alarm
from app.alerts.tables import Alert, AlertEvent, AlertTrack, Delivery, Kind, Tally, new_key
from app.db import is_sqlite, now, reading, writing
from app.schema import ADVISORY_LOCK
from app.science.conflict.filtering import steadied
from app.science.conflict.open_tracks import OpenTracks
from app.science.flight.tracks import Tracks
from app.sites.tables import Sensor
from app.tracks import intake

HOUR_S = 3600
REPORTS_AT_ONCE = 500
TABLES = {table.__tablename__: table for table in (Alert, AlertEvent, AlertTrack, Delivery, Tally)}
ALERT_COLUMNS = ("number", "kind", "subject_id", "subject", "text", "decision", "level", "peak", "held", "rises")

Entry = tuple[str, dict[str, Any]]  # a table's name and a row for it, with its `_at` columns in seconds


def entries_for(site_id: int, change: Change, tracks: OpenTracks, now_s: float) -> Iterator[Entry]:
    alert, rising = change.alert, change.what in ("raised", "rose")
    facts = alert.cause.facts() if rising and alert.cause else None
    if change.what != "joined":
        times = {"raised_at": alert.raised_s, "rose_at": alert.rose_s, "cleared_at": None if alert.level else now_s}
        yield Alert.__tablename__, {name: getattr(alert, name) for name in ALERT_COLUMNS} | times
        event = {"number": alert.number, "what": change.what, "level": alert.level, "text": change.text}
        yield AlertEvent.__tablename__, event | {"key": new_key(), "decision": facts, "at": now_s}
    deciding = {facts["track"]: alert.level} if facts and alert.level == alert.peak else {}
    for (sensor_id, name), level in (dict.fromkeys(change.tracks, 0) | deciding).items():
        if track := tracks.get((sensor_id, name)):
            link = {"number": alert.number, "sensor_id": sensor_id, "name": name, "level": level}
            key = f"{site_id}:{alert.number}:{sensor_id}:{name}"
            yield AlertTrack.__tablename__, link | {"key": key, "seen_s": float(track.recent[-1, 0])}


@dataclass
class Counter:
    """Adds up, for each asset and hour, the time covered, the time stopped and the stops."""

    counted_s: float
    stopped: set[int]
    covered: set[int] = field(default_factory=set)
    row: dict[str, Any] = field(default_factory=dict)

    def count(self, tiles: Sequence[Tile], now_s: float, silence_s: float) -> list[Entry]:
        """Gives the last hour's tally when a new hour begins."""
        ended = self.row and self.row["started_at"] // HOUR_S != now_s // HOUR_S
        entries = [self.entry()] if ended else []
        if ended or not self.row:
            self.row = {"key": new_key(), "started_at": now_s, "assets": defaultdict(lambda: [0.0, 0.0, 0])}
        elapsed_s = max(now_s - self.counted_s, 0)
        for tile in tiles:
            totals = self.row["assets"][tile.id]
            totals[0] += elapsed_s * (tile.id in self.covered and elapsed_s <= silence_s)
            totals[1] += elapsed_s * (tile.id in self.stopped)
            totals[2] += tile.status == "stop" and tile.id not in self.stopped
        self.covered = {tile.id for tile in tiles if tile.covered}
        self.stopped = {tile.id for tile in tiles if tile.status == "stop"}
        self.counted_s = now_s
        return entries

    def entry(self) -> Entry:
        return Tally.__tablename__, self.row | {"ended_at": self.counted_s}


def apply(session: Session, site_id: int) -> Sequence[Row]:
    """Writes the site's journal within the caller's transaction, and gives the rows that it wrote."""
    if not is_sqlite():  # where writers take turns anyway
        session.execute(select(func.pg_advisory_xact_lock(ADVISORY_LOCK, site_id)))
    journal = store.oldest(store.journal, site_id)
    newest: dict[str, dict[object, dict[str, Any]]] = defaultdict(dict)
    for name, values in (entry for row in journal for entry in row.entries):
        times = {k: datetime.fromtimestamp(v, UTC) for k, v in values.items() if k.split("_")[-1] == "at" and v}
        newest[name][values.get("key") or values["number"]] = values | times | {"site_id": site_id}
    for name, by_key in newest.items():
        rows, adding = list(by_key.values()), store.upsert(TABLES[name])
        identity = ["key"] if "key" in rows[0] else ["site_id", "number"]
        changes = {column: adding.excluded[column] for column in rows[0] if column not in identity}
        session.connection().execute(adding.on_conflict_do_update(index_elements=identity, set_=changes), rows)
    return journal


def record(site_id: int) -> None:
    if store.oldest(store.journal, site_id, 1):
        with writing() as session:
            written = apply(session, site_id)
        store.remove(store.journal, written)


def report(site_id: int) -> None:
    """Turns finished tracks into ordinary reports, and ties them to the alerts that they were part of."""
    waiting = store.oldest(store.finished, site_id, REPORTS_AT_ONCE)
    for sensor_id in {row.sensor_id for row in waiting}:
        rows = [row for row in waiting if row.sensor_id == sensor_id]
        tracks = steadied(Tracks.concatenate([batch.tracks for row in rows if (batch := samples.batch_of([row]))]))
        names = [row.names[0] for row in rows]
        prepared = intake.prepare(site_id, tracks, pl.DataFrame({"track_id": names}))
        with writing() as session:
            apply(session, site_id)
            added = intake.add(session, prepared, sensor_id if session.get(Sensor, sensor_id) else None)
            same = AlertTrack.name == bindparam("own"), AlertTrack.seen_s.between(bindparam("start"), bindparam("end"))
            tie = update(AlertTrack).filter_by(site_id=site_id, sensor_id=sensor_id).where(*same)
            each = zip(added.ids, names, tracks.start_s.tolist(), tracks.end_s.tolist(), strict=True)
            values = [dict(zip(("track_id", "own", "start", "end"), row, strict=True)) for row in each]
            session.connection().execute(tie, values)
    store.remove(store.finished, waiting)


def restored(site_id: int, now_s: float) -> Watch:
    """The alerts as the last engine left them."""
    record(site_id)
    at_site, recently = select(Alert).filter_by(site_id=site_id), now() - timedelta(seconds=RETURNED_S)
    with reading() as session:
        last = session.scalar(select(func.max(Alert.number)).filter_by(site_id=site_id)) or 0
        alerts = [revived(session, row, now_s) for row in session.scalars(at_site.filter_by(cleared_at=None)).all()]
        unheard = at_site.where(Alert.cleared_at > recently, Alert.acknowledged_rise < Alert.rises)
        ended = session.scalars(unheard.order_by(Alert.cleared_at)).all()[-MAX_RETURNED:]
        returned = [(row.cleared_at.timestamp(), revived(session, row, now_s)) for row in ended if row.cleared_at]
    return Watch(now_s, last + 1, alerts, [(ended_s, alert) for ended_s, alert in returned if is_alarm(alert)])


def revived(session: Session, row: Alert, now_s: float) -> OpenAlert:
    links = select(AlertTrack.sensor_id, AlertTrack.name).filter_by(site_id=row.site_id, number=row.number)
    return OpenAlert(
        **{name: getattr(row, name) for name in ALERT_COLUMNS},
        raised_s=row.raised_at.timestamp(),
        rose_s=row.rose_at.timestamp(),
        backed_s=dict.fromkeys(range(1, row.level + 1), now_s),
        tracks=frozenset((link.sensor_id, link.name) for link in session.execute(links) if row.kind == Kind.BIRD),
    )
