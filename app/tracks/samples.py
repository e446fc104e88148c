"""Tracks' samples. Those that arrive together share one stored .npy file, and each track's row names its slice.

Kept out of the database, millions of samples never hold the write lock that live alerts need.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app import storage
from app.science.flight.tracks import Tracks, offsets_of
from app.tracks.tables import Track

# Single precision holds a position 100 km out to a centimetre, but would blur a time by minutes.
SAMPLE = np.dtype(
    [("time_s", "<f8"), ("position_m", "<f4", 3), ("size_px", "<f4"), ("area_m2", "<f4"), ("range_sigma_m", "<f4")]
)
FIELDS = SAMPLE.names or ()
CHUNK_SAMPLES = 1 << 15  # fits the processor's cache
COLUMNS = (
    Track.samples_key,
    Track.samples_offset,
    Track.sample_count,
    Track.sensor_x_m,
    Track.sensor_y_m,
    Track.sensor_z_m,
)
"""What `load` reads of each row, for a query that wants no more."""


def store(tracks: Tracks) -> str:
    count = len(tracks.time_s)
    with storage.incoming() as new:
        np.lib.format.write_array_header_1_0(new, {"descr": SAMPLE.descr, "fortran_order": False, "shape": (count,)})
        for first in range(0, count, CHUNK_SAMPLES):
            chunk = np.empty(min(CHUNK_SAMPLES, count - first), SAMPLE)
            for field in FIELDS:
                chunk[field] = getattr(tracks, field)[first : first + CHUNK_SAMPLES]
            new.write(chunk.data)
        return new.keep().key


def load(rows: Sequence[Any]) -> Tracks:
    """The samples of these `Track` rows, in their order."""
    offsets = offsets_of(np.array([row.sample_count for row in rows], np.int64))
    raw = np.empty(offsets[-1] * SAMPLE.itemsize, np.uint8)  # bytes copy faster than records
    key, stored = None, raw
    for number in sorted(range(len(rows)), key=lambda number: rows[number].samples_key):
        row = rows[number]
        if row.samples_key != key:
            key, stored = row.samples_key, np.asarray(np.load(storage.path(row.samples_key), "r")).view(np.uint8)
        source, target, size = (
            int(n) * SAMPLE.itemsize for n in (row.samples_offset, offsets[number], row.sample_count)
        )
        raw[target : target + size] = stored[source : source + size]
    sensor_m = np.array([(row.sensor_x_m, row.sensor_y_m, row.sensor_z_m) for row in rows]).reshape(-1, 3)
    return Tracks(offsets, sensor_m, *(raw.view(SAMPLE)[field].astype(float) for field in FIELDS))
