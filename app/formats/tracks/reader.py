"""From a file to tracks: open, recognise, parse, order, split, and for stereo triangulate."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from app.errors import BadInput
from app.formats.export import utc_times
from app.formats.sources import Source, open_source, read_bytes
from app.formats.table import refuse_problems
from app.formats.times import AmbiguousTime
from app.formats.tracks import gpx, passes
from app.formats.tracks.labels import describe
from app.formats.tracks.layouts import (
    FIELDS,
    MEASURES,
    Layout,
    Mapping,
    NeedsMapping,
    recognise,
    signature,
)
from app.formats.tracks.samples import Context, Samples, load_columns, pixels_of, read_samples
from app.progress import Progress, part, silent
from app.science.flight import stereo
from app.science.flight.tracks import Tracks


@dataclass(frozen=True)
class TrackFile:
    tracks: Tracks
    info: pl.DataFrame  # a row per track: track_id, label, species, group
    rejected: pl.DataFrame  # line, reason
    layout: Layout
    notes: list[str]  # sentences on whatever else the user should know

    def samples(self) -> pl.DataFrame:
        """The tracks in our own layout, with those optional columns that hold anything."""
        table = sample_table(self.tracks, self.info)
        return table.select(column for column in table if column.count())


def sample_table(tracks: Tracks, info: pl.DataFrame) -> pl.DataFrame:
    """A row for each sample, in our own layout. `info` has a row for each track: its id, and any more columns."""
    position = dict(zip("xyz", tracks.position_m.round(3).T + 0.0, strict=True))  # adding 0 turns -0 into 0
    measures = {name: getattr(tracks, name).round(5) for name in MEASURES}
    measured = pl.DataFrame({"timestamp": utc_times(tracks.time_s)} | position | measures, nan_to_null=True)
    return info[tracks.owner].hstack(measured).select("track_id", *measured.columns, *info.drop("track_id").columns)


def read_tracks(
    path: Path,
    name: str | None,
    context: Context,
    mapping: Mapping | None = None,
    causal: bool = False,
    progress: Progress = silent,
) -> TrackFile:
    """Raises `NeedsMapping` when the user must say more about the layout.

    With `causal`, tracks are as a live feed would have shown them: stereo is not smoothed, and only gaps split a log.
    """
    name = name or path.name
    progress(0, "Reading the file")
    layout, samples = _read(path, name, context, mapping or Mapping())
    if samples.frame.is_empty():
        refuse_problems(name, pl.concat(samples.problems))
        raise BadInput(f"{name} has no rows with a position.")

    progress(0.6, "Sorting samples into tracks")
    samples = passes.in_order(samples, name)
    frame, time_s = samples.frame, samples.frame["time_us"].to_numpy() / 1e6
    offsets = passes.split(frame["track_id"].to_physical().to_numpy(), time_s, cut_logs=not causal)
    info, notes = describe(frame, offsets, passes.pass_ids(frame["track_id"].gather(offsets[:-1])))
    if (logs := frame["track_id"].gather(offsets[:-1]).is_duplicated()).any():
        notes.append(f"Long or broken tracks were split into {logs.sum():,} passes, numbered after a #.")

    def measured(name: str) -> np.ndarray:
        return frame[name].to_numpy(writable=True) if name in frame.columns else np.full(len(frame), np.nan)

    if "module" in frame.columns:
        seen = stereo.Detections(offsets, time_s, frame["module"].to_numpy(), pixels_of(frame), measured("size_px"))
        tracks = stereo.triangulate(context.rig, seen, not causal, part(progress, 0.7, 1))
    else:
        sensor_m = np.tile(np.array(context.sensor_m, float), (len(info), 1))
        position_m = frame.select("x", "y", "z").to_numpy(order="c", writable=True)
        tracks = Tracks(offsets, sensor_m, time_s, position_m, *map(measured, MEASURES))
    rejected = pl.concat(samples.problems).unique("line", keep="first", maintain_order=True).sort("line")
    return TrackFile(tracks, info, rejected, layout, samples.notes + notes)


def track_signature(path: Path, name: str | None = None) -> str:
    """The `Layout.signature` that the file will have, to look up the mapping that was given for its layout."""
    return signature(_open(path, name or path.name, Mapping())[0].columns)


def _open(path: Path, name: str, mapping: Mapping) -> tuple[Source, bool]:
    data = read_bytes(path, name)
    if gpx.is_xml(data):
        return gpx.open_gpx(data, name), True
    source = open_source(
        data, name, [*(alias for names in FIELDS.values() for alias in names), *mapping.columns.values()]
    )
    return source, False


def _read(path: Path, name: str, context: Context, mapping: Mapping) -> tuple[Layout, Samples]:
    source, is_gpx = _open(path, name, mapping)
    layout = recognise(source, mapping, context.zone, is_gpx)
    table = load_columns(source, layout)
    source = replace(source, read=lambda *_: table.rows.clear())  # lets go of the file's bytes
    try:
        samples = read_samples(table, layout, context, mapping)
    except AmbiguousTime as error:
        raise NeedsMapping(str(error), source, layout.columns, [error.option]) from error
    if "x" in layout.columns and "x" not in mapping.columns and _in_degrees(samples.frame):
        advice = f"Map them as such (--map longitude={layout.columns['x']} --map latitude={layout.columns['y']})"
        recognised = {field: column for field, column in layout.columns.items() if field not in ("x", "y")}
        message = f"{name}: x and y look like degrees, not metres. {advice}, or as x and y if they are metres."
        raise NeedsMapping(message, source, recognised, ["latitude", "longitude"])
    return layout, samples


def _in_degrees(frame: pl.DataFrame) -> bool:
    """Mapping programs call longitude X and latitude Y. Nothing flies with steps of a few millimetres."""
    x, y = pl.col("x").head(1000), pl.col("y").head(1000)
    step = (x.diff().abs() + y.diff().abs()).median()
    return bool(frame.select((x.abs().max() <= 180) & (y.abs().max() <= 90) & (step > 0) & (step < 0.005)).item())
