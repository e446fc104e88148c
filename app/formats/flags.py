"""Yes and no in a table's columns, as people and databases spell them."""

import polars as pl

from app.formats.cells import Parsed, texts
from app.formats.table import Table

SPELLINGS = dict.fromkeys(("yes", "y", "true", "t", "1", "-1", "x", "ja", "wahr"), True) | dict.fromkeys(
    ("no", "n", "false", "f", "0", "nein", "falsch"), False
)


def flags(table: Table, column: str) -> Parsed:
    written = texts(table, column).values.str.to_lowercase().str.replace(r"[.,]0+$", "")
    values = written.replace_strict(SPELLINGS, default=None, return_dtype=pl.Boolean)
    return Parsed.of(table, column, values).reject(written.is_not_null() & values.is_null(), "is not yes or no")
