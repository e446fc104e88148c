"""Turbines or runways from a table: our columns, the US Wind Turbine Database's or OurAirports'."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from app.errors import BadInput
from app.formats.cells import numbers, texts
from app.formats.flags import flags
from app.formats.headers import key
from app.formats.table import Table, listed, read_table
from app.science.conflict.zones import CORRIDOR_M, DEFAULT_LEAD_S, MAX_ASSETS, MAX_DISTANCE_M, Asset, Runway, Turbine
from app.science.geodesy import GROUND_RANGE_M, Origin

NEARBY_M = 10_000  # the public databases list whole countries, of which only this much is the site

NAME = ("name", "turbine", "runway", "asset", "turbine_id", "turbine_name", "case_id", "id")
HUB = ("hub_height_m", "hub", "t_hh")
ROTOR = ("rotor_diameter_m", "rotor", "diameter", "t_rd")
LEAD = ("lead_s", "lead_time")
GROUND = ("ground_m", "ground_elevation", "ground_level", "elevation", "base_elevation")
# A place's columns: east, north, latitude, longitude.
Place = tuple[tuple[str, ...], ...]
TOWER: Place = (
    ("x", "east"),
    ("y", "north"),
    ("latitude", "lat", "ylat"),
    ("longitude", "lon", "long", "lng", "xlong"),
)
ENDS: list[Place] = [
    (
        (f"x{n}",),
        (f"y{n}",),
        (f"latitude{n}", f"lat{n}", f"{end}_latitude_deg"),
        (f"longitude{n}", f"lon{n}", f"{end}_longitude_deg"),
    )
    for n, end in ((1, "le"), (2, "he"))
]


def read_assets(path: Path, origin: Origin | None, name: str | None = None) -> list[Asset]:
    """The columns tell turbines from runways. `origin` is needed for latitudes, and for ground levels above the sea."""
    expect = [*NAME, *HUB, *ROTOR, *(alias for place in (TOWER, *ENDS) for aliases in place for alias in aliases)]
    table = read_table(path, name, expect)
    if not len(table):
        raise BadInput(f"{table.name} lists no turbines or runways.")
    if table.find(*ENDS[0][0], *ENDS[0][2]):
        return _runways(table, origin)
    if table.find(*HUB, *ROTOR):
        return _turbines(table, origin)
    raise BadInput(
        f"{table.name} needs the columns name, x, y, hub_height_m and rotor_diameter_m for turbines, or name, x1, y1, "
        f"x2 and y2 for runways. Its columns are: {listed(table.columns)}."
    )


def _turbines(table: Table, origin: Origin | None) -> list[Asset]:
    if table.find("case_id"):
        table = table.filter(pl.Series(_distances_m(table, TOWER, origin) <= NEARBY_M))
    names = texts(table, table.require(*NAME)).required().strict()
    sizes = (numbers(table, table.require(*aliases), "m").required().strict() for aliases in (HUB, ROTOR))
    lead_s = _optional(table, LEAD, "s", DEFAULT_LEAD_S)
    return _built(table, Turbine, names, *_local(table, TOWER, origin), *sizes, _ground_m(table, origin), lead_s)


def _runways(table: Table, origin: Origin | None) -> list[Asset]:
    if table.find("airport_ident") and table.find("le_ident"):
        table = _nearest_airport(table, origin)
        low, high = (texts(table, table.require(f"{end}_ident")) for end in ("le", "he"))
        # A spreadsheet drops the zero from 09.
        names = low.required().strict().str.zfill(2) + ("/" + high.strict().str.zfill(2)).fill_null("")
    else:
        names = texts(table, table.require(*NAME)).required().strict()
    return _built(
        table,
        Runway,
        names,
        *(axis for end in ENDS for axis in _local(table, end, origin)),
        _optional(table, ["width_m"], "m", Runway.width_m),
        _ground_m(table, origin),
        _optional(table, ["corridor_m", "corridor_length"], "m", CORRIDOR_M),
        _optional(table, LEAD, "s", DEFAULT_LEAD_S),
    )


def _nearest_airport(table: Table, origin: Origin | None) -> Table:
    """Its open runways. A helipad, which has no second end, is not one."""
    if closed := table.find("closed"):
        table = table.filter(~flags(table, closed).strict().fill_null(False))
    table = table.filter(~texts(table, table.require("le_ident")).values.str.starts_with("H").fill_null(False))
    nearest = int(np.nanargmin(_distances_m(table, ENDS[0], origin)))
    airport = [key(ident or "") for ident in texts(table, table.require("airport_ident")).values]
    return table.filter(pl.Series(airport) == airport[nearest])


def _distances_m(table: Table, place: Place, origin: Origin | None) -> np.ndarray:
    """From the origin, NaN for a row without a position. At least one row is nearby."""
    distance_m = np.hypot(*_local(table, place, origin, required=False))
    if not (distance_m <= NEARBY_M).any():
        raise BadInput(f"{table.name} lists nothing within {NEARBY_M / 1000:g} km of the site's origin.")
    return distance_m


def _local(table: Table, place: Place, origin: Origin | None, required: bool = True) -> Sequence[np.ndarray]:
    def read(aliases: tuple[str, ...], unit: str, limit: float) -> np.ndarray:
        parsed = numbers(table, table.require(*aliases), unit)
        return (parsed.required().within(-limit, limit) if required else parsed).strict().to_numpy()

    east, north, latitude, longitude = place
    # Beside a latitude, x and y may well be on a national grid.
    if table.find(*latitude) and (origin or not table.find(*east)):
        return _needed(table, origin, "latitudes").to_local(read(latitude, "deg", 90), read(longitude, "deg", 180))
    return read(east, "m", MAX_DISTANCE_M), read(north, "m", MAX_DISTANCE_M)


def _ground_m(table: Table, origin: Origin | None) -> pl.Series:
    """Above the site's ground level, which stands in where the file gives none. A runway's is the mean of its ends'."""
    columns = [
        column for aliases in (GROUND, ["le_elevation_ft"], ["he_elevation_ft"]) if (column := table.find(*aliases))
    ]
    given = [numbers(table, column, "m").within(*GROUND_RANGE_M).strict() for column in columns]
    if all(column.is_null().all() for column in given):
        return pl.repeat(0.0, len(table), eager=True)
    return (pl.DataFrame(given).mean_horizontal() - _needed(table, origin, "ground elevations").ground_m).fill_null(0)


def _needed(table: Table, origin: Origin | None, what: str) -> Origin:
    if origin is None:
        raise BadInput(f"{table.name} gives {what}, so the site's origin is needed: --origin LAT,LON,GROUND_M.")
    return origin


def _optional(table: Table, aliases: Sequence[str], unit: str, default: float) -> pl.Series:
    column = table.find(*aliases)
    return numbers(table, column, unit).strict().fill_null(default) if column else pl.Series([default] * len(table))


def _built(table: Table, kind: Callable[..., Asset], names: pl.Series, *columns: pl.Series | np.ndarray) -> list[Asset]:
    """`columns` are in the order of the kind's fields."""
    if len(table) > MAX_ASSETS:
        raise BadInput(f"{table.name} lists {len(table):,} assets, and a site can have {MAX_ASSETS:,}.")
    assets: dict[str, Asset] = {}
    for row, (name, *values) in enumerate(zip(names, *columns, strict=True)):
        if name.casefold() in assets:
            raise table.error(row, f"{name} is listed twice")
        try:
            assets[name.casefold()] = kind(name, *map(float, values))
        except BadInput as error:
            raise table.error(row, str(error).rstrip(".")) from error
    return list(assets.values())
