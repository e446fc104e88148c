"""The file that describes a stereo rig: a row per module."""

from pathlib import Path

from app.errors import BadInput
from app.formats.cells import numbers, texts
from app.formats.headers import key
from app.formats.table import read_table
from app.science.flight.stereo import Module

MAX_MODULES = 1000
MEASURES = {  # in the order of Module's fields: the unit, then the column's names
    "x": ("m", "east"),
    "y": ("m", "north"),
    "z": ("m", "up"),
    "azimuth_deg": ("deg", "heading", "bearing"),
    "tilt_deg": ("deg", "pitch"),
    "baseline_m": ("m", "base"),
    "width_px": ("px", "image_width"),
    "height_px": ("px", "image_height"),
    "focal_px": ("px", "focal_length"),
}


def read_rig(path: Path, name: str | None = None) -> list[Module]:
    table = read_table(path, name, expect=["module", *MEASURES])
    if not 0 < len(table) <= MAX_MODULES:
        raise BadInput(f"{table.name} must list between 1 and {MAX_MODULES:,} modules.")
    names = texts(table, table.require("module", "module_id", "name")).required().strict()
    measures = [
        numbers(table, table.require(field, *aliases), unit).required().strict()
        for field, (unit, *aliases) in MEASURES.items()
    ]
    rig: dict[str, Module] = {}
    for row, values in enumerate(zip(names, *measures, strict=True)):
        if key(values[0]) in rig:
            raise table.error(row, f"module {values[0]} is listed twice")
        try:
            rig[key(values[0])] = Module(*values)
        except BadInput as error:
            raise table.error(row, str(error).rstrip(".")) from error
    return list(rig.values())
