"""Simulated flights as the files that a sensor would send."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from app.formats.export import utc_times
from app.science.flight.simulator import SIMULATED, simulate
from app.science.flight.simulator.stereo_rig import ring
from app.science.flight.stereo import Module

TRACKS_AT_ONCE = 1000
BATCHES_PER_SEED = 1000


def simulated_rows(
    count: int, seed: int, sensor: str, rig: Sequence[Module] = (), **options: Any
) -> Iterator[pl.DataFrame]:
    """Labelled rows for `csv_chunks`: raw pixels for stereo, else our own layout. `options` are those of `simulate`."""
    for batch, first in enumerate(range(0, count, TRACKS_AT_ONCE)):
        made = simulate(min(TRACKS_AT_ONCE, count - first), seed * BATCHES_PER_SEED + batch, sensor, rig=rig, **options)
        tracks = made.tracks
        if seen := made.detections:
            pixels = seen.pixels.astype(np.int32).T
            measured = {
                "module": pl.Series([module.name for module in rig or ring()]).gather(seen.module),
                **dict(zip(("x_top", "y_top", "x_bottom", "y_bottom"), pixels, strict=True)),
                "size_px": seen.size_px.astype(np.int64),
            }
        else:
            measured = dict(zip("xyz", tracks.position_m.round(2).T, strict=True))
        ids = pl.Series([f"{SIMULATED}{seed}-{first + n + 1:05}" for n in range(len(tracks))], dtype=pl.String)
        about = pl.DataFrame({"label": made.label, "species": made.species, "group": made.group})[tracks.owner]
        yield pl.DataFrame(
            {"track_id": ids.gather(tracks.owner), "timestamp": utc_times(tracks.time_s)} | measured
        ).hstack(about)


def rig_rows(rig: Sequence[Module]) -> pl.DataFrame:
    return pl.DataFrame([asdict(module) for module in rig]).rename({"name": "module"})
