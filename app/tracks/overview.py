"""Counts of tracks by class, day, hour, height and place."""

import math
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Integer, cast, func, select
from sqlalchemy.orm import Session

from app.sites.tables import Site
from app.tracks.schemas import Overview, TrackFilter
from app.tracks.service import matching
from app.tracks.tables import Track

QUARTER_HOUR_S = 900  # every time zone's offset is a multiple of it
BAND_M, TOP_M = 25, 500  # the top band holds everything higher
CELLS_ACROSS = 40
SPREAD = 2.5  # the map reaches this many deviations from the tracks' middle


def overview(session: Session, site: Site, wanted: TrackFilter) -> Overview:
    where = matching(session, site, wanted)

    def counts(**groups: Any) -> pl.DataFrame:
        named = [group.label(f"by_{name}") for name, group in groups.items()]
        rows = session.execute(select(*named, func.count()).where(*where).group_by(*named))
        return pl.DataFrame(list(map(tuple, rows)), [*groups, "count"], orient="row")

    def summed(frame: pl.DataFrame, at: pl.Expr) -> list[dict[str, Any]]:
        return frame.group_by("label", at=at).agg(pl.sum("count")).sort("at", "label").to_dicts() if total else []

    heights = counts(
        label=Track.label, band=steps(Track.height_m, BAND_M), reviewed=Track.reviewed, starter=Track.model_id.is_(None)
    )
    total = sum(heights["count"])
    quarters = counts(label=Track.label, quarter=steps(Track.start_s, QUARTER_HOUR_S))
    local = pl.from_epoch(pl.col("quarter") * QUARTER_HOUR_S).dt.convert_time_zone(site.timezone)
    cell_m = cell_size_m(session, where)
    cells = counts(x=steps(Track.x_m, cell_m), y=steps(Track.y_m, cell_m))
    found = {
        "total": total,
        "reviewed": sum(row["count"] for row in heights.to_dicts() if row["reviewed"]),
        "by_starter": sum(row["count"] for row in heights.to_dicts() if row["starter"]),
        "by_label": {row["label"]: row["count"] for row in summed(heights, pl.lit(0))},
        "by_day": summed(quarters, local.dt.date().cast(pl.String)),
        "by_hour": summed(quarters, local.dt.hour()),
        "by_height": summed(heights, (pl.col("band") * BAND_M).clip(-BAND_M, TOP_M)),
        "band_m": BAND_M,
        "density": [{"x_m": (x + 0.5) * cell_m, "y_m": (y + 0.5) * cell_m, "count": n} for x, y, n in cells.rows()],
        "cell_m": cell_m,
    }
    return Overview.model_validate(found)


def steps(column: Any, size: float) -> ColumnElement[int]:
    return cast(func.floor(column / size), Integer)


def cell_size_m(session: Session, where: list[ColumnElement[bool]]) -> float:
    """A round size that spreads most of the tracks over the map."""
    variances = (func.avg(axis * axis) - func.avg(axis) * func.avg(axis) for axis in (Track.x_m, Track.y_m))
    variance_m2 = max(1, *(value or 0 for value in session.execute(select(*variances).where(*where)).one()))
    ideal_m = max(10, 2 * SPREAD * math.sqrt(variance_m2) / CELLS_ACROSS)
    decade = 10 ** math.floor(math.log10(ideal_m))
    return next(step * decade for step in (1, 2, 5, 10) if step * decade >= ideal_m)
