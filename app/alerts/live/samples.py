"""Samples as the live store keeps them: a track name for each, and a row of numbers."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any, cast

import numpy as np

from app.alerts.live.lifecycle import TrackKey
from app.science.conflict.open_tracks import Batch
from app.science.flight.tracks import Tracks, offsets_of

TIME, POSITION, SIZE, AREA, SIGMA, SENSOR = 0, slice(1, 4), 4, 5, 6, slice(7, 10)
COLUMNS = 10


def packed(sensor_id: int, names: list[str], rows: np.ndarray) -> dict[str, Any]:
    return {"sensor_id": sensor_id, "names": names, "rows": rows.astype("<f8").tobytes()}


def rows_of(tracks: Tracks) -> np.ndarray:
    measures = tracks.size_px, tracks.area_m2, tracks.range_sigma_m
    return np.column_stack([tracks.time_s, tracks.position_m, *measures, tracks.sensor_m[tracks.owner]])


def each_packed(batch: Batch) -> list[dict[str, Any]]:
    parts = np.split(rows_of(batch.tracks), batch.tracks.offsets[1:-1])
    keys = cast(list[TrackKey], batch.keys)
    return [packed(sensor_id, [name] * len(rows), rows) for (sensor_id, name), rows in zip(keys, parts, strict=False)]


def batch_of(stored: Sequence[Any], starts_s: Mapping[TrackKey, float] | None = None) -> Batch | None:
    """Each track's samples from these rows of the store. With `starts_s`, only those tracks', from those times on."""
    keys = [(row.sensor_id, name) for row in stored for name in row.names or ()]
    rows = np.frombuffer(b"".join(row.rows or b"" for row in stored), "<f8").reshape(-1, COLUMNS)
    if starts_s is not None:
        wanted = rows[:, TIME] >= [starts_s.get(key, np.inf) for key in keys]
        keys, rows = list(compress(keys, wanted)), rows[wanted]
    if not keys:
        return None
    numbers: dict[TrackKey, int] = {}
    owner = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
    rows, offsets = rows[np.argsort(owner, kind="stable")], offsets_of(np.bincount(owner))
    columns = (rows[:, column].copy() for column in (TIME, POSITION, SIZE, AREA, SIGMA))
    return Batch(list(numbers), Tracks(offsets, rows[offsets[:-1], SENSOR], *columns))
