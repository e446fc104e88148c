"""Puts samples in order, and cuts logs into passes that can be judged and reviewed."""

from dataclasses import replace

import numpy as np
import polars as pl

from app.errors import BadInput
from app.formats.times import SECOND_US
from app.formats.tracks.layouts import DESCRIPTIONS
from app.formats.tracks.samples import Samples

GAP_S = 10  # a bird can turn full circle in this time, so the path across it is unknown
GAP_STEPS = 5  # a gap is also this many times the step next to it
SPARSE_GAP_S = 6 * 3600  # between fixes that are all more than GAP_S apart
LONGEST_PASS_S = 300  # an unbroken track beyond this is a log
PASS_S = 60  # about as long as a bird stays in a sensor's view
LEAST_PASS_SAMPLES = 30
MOST_SPARSE_SAMPLES = 500


def in_order(samples: Samples, name: str) -> Samples:
    """Sorted by track and strictly rising time."""
    frame = samples.frame
    tracks, time_us = _tracks_and_times(frame)
    if (tracks[1:] < tracks[:-1]).any():
        frame = frame[np.argsort(tracks, kind="stable")]
        tracks, time_us = _tracks_and_times(frame)
    if ((tracks[1:] != tracks[:-1]) | (time_us[1:] > time_us[:-1])).all():
        return replace(samples, frame=frame)

    frame = frame[np.lexsort((time_us, tracks))]
    values = [column for column in frame.columns if column not in ("line", *DESCRIPTIONS)]
    frame = _first_of_each(frame, values, "repeats line {}", samples)
    shared = _repeats(frame)
    if shared.mean() > 1 / 3 and (frame["time_us"] % SECOND_US == 0).all():
        if (frame["time_us"] % (60 * SECOND_US) == 0).all() and len(frame) > 3:
            raise BadInput(f"{name} has times without seconds. A spreadsheet may have dropped them: use the original.")
        samples.notes.append("Several samples share each second, so they were spread evenly over it.")
        frame = _spread(frame)
    frame = _first_of_each(frame, ["track_id", "time_us"], "has the same track and time as line {}", samples)
    return replace(samples, frame=frame)


def _tracks_and_times(frame: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return frame["track_id"].to_physical().to_numpy(), frame["time_us"].to_numpy()


def _repeats(frame: pl.DataFrame) -> np.ndarray:
    """Which samples of a sorted frame have the track and time of the one before."""
    tracks, time_us = _tracks_and_times(frame)
    return np.append(False, (tracks[1:] == tracks[:-1]) & (time_us[1:] == time_us[:-1]))


def _first_of_each(frame: pl.DataFrame, alike: list[str], reason: str, samples: Samples) -> pl.DataFrame:
    repeats = _repeats(frame)
    rivals = frame.with_row_index().filter(repeats | np.roll(repeats, -1))
    later = rivals.with_columns(first=pl.col("line").first().over(alike)).filter(~pl.struct(alike).is_first_distinct())
    samples.problems.append(later.select("line", reason=pl.format(reason, "first")))
    return frame.filter(~pl.int_range(pl.len()).is_in(later["index"].implode()))


def _spread(frame: pl.DataFrame) -> pl.DataFrame:
    """A track's first second may have been joined late, so its samples go at the end of it."""
    second = "track_id", "time_us"
    counted = frame.with_columns(count=pl.len().over(second), place=pl.int_range(pl.len()).over(second))
    first = pl.col("time_us") == pl.col("time_us").first().over("track_id")
    at_end = first | (pl.col("time_us") == pl.col("time_us").last().over("track_id"))
    usual = pl.col("count").median().over("track_id").round()
    rate = pl.when(at_end).then(pl.max_horizontal("count", usual)).otherwise("count")
    place = pl.col("place") + pl.when(first).then(rate - pl.col("count")).otherwise(0)
    return counted.with_columns(pl.col("time_us") + (place * SECOND_US / rate).cast(pl.Int64)).drop("count", "place")


def split(tracks: np.ndarray, time_s: np.ndarray, cut_logs: bool) -> np.ndarray:
    """The offsets of passes among ordered samples."""
    steps_s = np.diff(time_s, prepend=-np.inf, append=np.inf)  # before each sample, and after the last
    steps_s[1:-1][tracks[1:] != tracks[:-1]] = np.inf
    long = np.flatnonzero(steps_s[:-1] > GAP_S)
    beside_s = np.minimum(steps_s[long - 1], steps_s[long + 1])
    gap_s = np.maximum(GAP_STEPS * beside_s, np.where(beside_s <= GAP_S, GAP_S, SPARSE_GAP_S))
    offsets = np.append(long[steps_s[long] >= gap_s], len(time_s))
    if not cut_logs:
        return offsets

    lengths, duration_s = np.diff(offsets), time_s[offsets[1:] - 1] - time_s[offsets[:-1]]
    dense = np.where(duration_s > LONGEST_PASS_S, np.minimum(duration_s // PASS_S, lengths // LEAST_PASS_SAMPLES), 1)
    parts = np.where(duration_s <= GAP_S * lengths, dense.clip(1), np.ceil(lengths / MOST_SPARSE_SAMPLES)).astype(int)
    whole = np.repeat(np.arange(len(parts)), parts)
    part = np.arange(len(whole)) - (np.cumsum(parts) - parts)[whole]
    return np.append(offsets[whole] + part * lengths[whole] // parts[whole], len(time_s))


def pass_ids(track_ids: pl.Series) -> pl.Series:
    """A track in one piece keeps its id. The passes of a split one are id#01, id#02 and so on."""
    frame, mark = track_ids.cast(pl.String).alias("id").to_frame(), "#"
    count = pl.len().over("id")
    number = (pl.int_range(pl.len()).over("id") + 1).cast(pl.String).str.zfill(count.cast(pl.String).str.len_chars())
    while True:
        ids = frame.select(pl.when(count > 1).then(pl.col("id") + mark + number).otherwise("id")).to_series()
        if ids.is_unique().all():
            return ids
        mark += "#"
