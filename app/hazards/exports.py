"""Strikes and the dispersal log as CSV. `app.formats.strikes` reads the first back."""

from collections.abc import Iterator, Sequence
from datetime import time
from typing import Any

from sqlalchemy import select

from app.db import OfSite, reading
from app.formats.export import CHUNK_ROWS, csv_rows
from app.hazards.strikes import FACTS
from app.hazards.tables import Dispersal, Strike


def strikes_csv(site_id: int) -> Iterator[bytes]:
    columns = (*FACTS, "assessment")
    return csv_rows((*columns, "wingward_key"), _rows(Strike, site_id, (*columns, "key")))


def dispersals_csv(site_id: int) -> Iterator[bytes]:
    columns = ("at", "method", "species", "count", "place", "outcome", "note", "entered_by")
    return csv_rows(columns, _rows(Dispersal, site_id, columns))


def _rows(table: type[OfSite], site_id: int, columns: Sequence[str]) -> Iterator[list[Any]]:
    query = select(table.id, *(getattr(table, name) for name in columns)).filter_by(site_id=site_id).order_by(table.id)
    last_id = 0
    while True:
        with reading() as session:
            chunk = session.execute(query.where(table.id > last_id).limit(CHUNK_ROWS)).all()
        if not chunk:
            return
        last_id = chunk[-1].id
        for row in chunk:
            yield [
                cell.isoformat("seconds") if isinstance(cell, time) else None if cell == "" else cell
                for cell in row[1:]
            ]
