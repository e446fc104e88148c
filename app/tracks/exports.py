"""Tracks as CSV and GeoJSON, streamed a chunk at a time with no session held in between."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import to_json
from sqlalchemy import select

from app.db import reading
from app.formats.export import csv_chunks, utc_times
from app.formats.tracks.reader import sample_table
from app.registry.tables import ModelVersion
from app.sites.tables import Sensor, Site
from app.tracks import labels, samples
from app.tracks.schemas import TrackFilter
from app.tracks.service import matching
from app.tracks.tables import MODEL, STARTER, Label, Track

ROWS_AT_ONCE, PATHS_AT_ONCE = 5000, 500
DEGREE_DIGITS = 7  # about a centimetre


def newest(column: Any) -> Any:
    """From the newest label that gave the track its class, and that has a value in this column."""
    deciding = (Label.track_id == Track.id, Label.label == Track.label, ~Label.blind, labels.standing())
    query = (
        select(column).where(*deciding, column.is_not(None)).order_by(Label.upload_id.is_(None).desc(), Label.id.desc())
    )
    return query.limit(1).correlate(Track).scalar_subquery()


COLUMNS = {
    "id": (Track.id, pl.Int64),
    "track_id": (Track.name, pl.String),
    "started_at": (Track.start_s, pl.Float64),
    "duration_s": (Track.duration_s, pl.Float64),
    "sensor": (Sensor.name, pl.String),
    "label": (Track.label, pl.String),
    "label_source": (Track.source, pl.String),
    "labelled_by": (newest(Label.by), pl.String),
    "species": (Track.species, pl.String),
    "note": (newest(Label.note), pl.String),
    "predicted": (Track.predicted, pl.String),
    "p_bird": (Track.p_bird, pl.Float64),
    "p_raptor": (Track.p_raptor, pl.Float64),
    "model": (ModelVersion.number, pl.Int64),
    "group": (Track.group, pl.String),
    "x_m": (Track.x_m, pl.Float64),
    "y_m": (Track.y_m, pl.Float64),
    "height_m": (Track.height_m, pl.Float64),
    "speed_m_s": (Track.speed_m_s, pl.Float64),
    "climb_m_s": (Track.climb_m_s, pl.Float64),
}


def chunks(site: Site, wanted: TrackFilter, size: int) -> Iterator[tuple[pl.DataFrame, list]]:
    """Tables of reports, each with the rows from which its samples can be loaded. There is at least one."""
    columns = (column.label(f"out_{name}") for name, (column, _) in COLUMNS.items())
    query = select(*columns, *samples.COLUMNS).select_from(Track).outerjoin(Track.sensor).outerjoin(Track.model)
    schema = {name: dtype for name, (_, dtype) in COLUMNS.items()}
    with reading() as session:
        ids = matching(session, site.id, wanted).select("id").collect()["id"].sort()
    for first in range(0, max(len(ids), 1), size):
        with reading() as session:
            chunk = query.where(Track.id.in_(ids[first : first + size].to_list())).order_by(Track.id)
            rows = list(session.execute(chunk))
        yield presented(site, pl.DataFrame([row[: len(schema)] for row in rows], schema, orient="row")), rows


def presented(site: Site, reports: pl.DataFrame) -> pl.DataFrame:
    latitude, longitude = site.origin.to_geographic(reports["x_m"].to_numpy(), reports["y_m"].to_numpy())
    return reports.with_columns(
        pl.col("p_bird", "p_raptor").round(4),
        pl.col("duration_s", "x_m", "y_m", "height_m", "speed_m_s", "climb_m_s").round(2),
        started_at=utc_times(reports["started_at"]),
        model=pl.format("model {}", "model").fill_null(STARTER),
        latitude=latitude.round(DEGREE_DIGITS),
        longitude=longitude.round(DEGREE_DIGITS),
        simulated=site.simulated,
    )


def reports_csv(site: Site, wanted: TrackFilter) -> Iterator[bytes]:
    return csv_chunks(reports for reports, _ in chunks(site, wanted, ROWS_AT_ONCE))


def samples_csv(site: Site, wanted: TrackFilter) -> Iterator[bytes]:
    """A row for each sample, in the layout that uploads and `wingward tracks train` read."""
    # A model's guess is left out, or the next model would learn from it as if a person had said it.
    told = "track_id", pl.when(pl.col("label_source") != MODEL).then("label"), "species", "group", "simulated"
    parts = chunks(site, wanted, PATHS_AT_ONCE)
    return csv_chunks(sample_table(samples.load(rows), reports.select(told)) for reports, rows in parts)


def geojson(site: Site, wanted: TrackFilter) -> Iterator[bytes]:
    """A line for each track. Heights are above sea level."""
    yield b'{"type":"FeatureCollection","features":['
    for number, (reports, rows) in enumerate(chunks(site, wanted, PATHS_AT_ONCE)):
        tracks = samples.load(rows)
        east_m, north_m, up_m = tracks.position_m.T
        latitude, longitude = np.round(site.origin.to_geographic(east_m, north_m), DEGREE_DIGITS)
        lines = np.split(np.column_stack([longitude, latitude, (up_m + site.ground_m).round(2)]), tracks.offsets[1:-1])
        features = [feature(properties, line) for properties, line in zip(reports.to_dicts(), lines, strict=False)]
        yield b"," * bool(number and features) + to_json(features)[1:-1]
    yield b"]}"


def feature(properties: dict[str, object], line: np.ndarray) -> dict[str, object]:
    kind, coordinates = ("LineString", line) if len(line) > 1 else ("Point", line[0])
    geometry = {"type": kind, "coordinates": coordinates.tolist()}
    return {"type": "Feature", "id": properties["id"], "geometry": geometry, "properties": properties}
