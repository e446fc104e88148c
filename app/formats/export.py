"""The one CSV writer. Times come out as ISO 8601 in UTC, and no text can become a spreadsheet formula."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

CHUNK_ROWS = 10_000
# A spreadsheet set to another separator starts a new cell after a semicolon or a tab, too.
FORMULA_START = r"""(^|[;\t\r\n])([\s"]*[-=+@＝＋－＠])"""
GUARDED_START = r"""(^|; ?)'([\s"]*[-=+@＝＋－＠])"""


def csv_chunks(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    """One CSV from frames with the same columns. The first gives the header, so pass one even if it is empty."""
    for number, frame in enumerate(frames):
        if number == 0:
            names = guarded(pl.Series(frame.columns, dtype=pl.String))
            yield pl.DataFrame([[name] for name in names]).write_csv(include_header=False).encode()
        for chunk in frame.iter_slices(CHUNK_ROWS):
            cells = pl.DataFrame(map(_written, chunk))
            yield cells.write_csv(include_header=False, float_scientific=False).encode()


def csv_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """The same for rows that arrive one by one, as a database's do."""

    def frames(rest: Iterator[Sequence[Any]]) -> Iterator[pl.DataFrame]:
        yield pl.DataFrame(schema=columns)
        while batch := [tuple(row) for row in islice(rest, CHUNK_ROWS)]:
            yield pl.DataFrame(batch, schema=columns, orient="row", infer_schema_length=None)

    return csv_chunks(frames(iter(rows)))


def print_csv(frame: pl.DataFrame) -> None:
    """Writes a command's result to standard output."""
    sys.stdout.buffer.writelines(csv_chunks([frame]))
    sys.stdout.buffer.flush()


def print_rows(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    sys.stdout.buffer.writelines(csv_rows(columns, rows))
    sys.stdout.buffer.flush()


def utc_times(time_s: Any) -> pl.Series:
    """Seconds since 1970 as instants, for a column to export."""
    return (pl.Series(time_s, dtype=pl.Float64) * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))


def guarded(text: pl.Series) -> pl.Series:
    """Puts an apostrophe before whatever a spreadsheet would calculate."""
    return text.zip_with(text.str.contains(r"^-?\d+(\.\d+)?$"), text.str.replace_all(FORMULA_START, "$1'$2"))


def unguarded(text: pl.Series) -> pl.Series:
    """Undoes `guarded`, so that an export can be read back."""
    return text.str.replace_all(GUARDED_START, "$1$2")


def _written(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Datetime):  # one without a zone is in UTC already
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    if column.dtype.is_float():
        return column.fill_nan(None)
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return guarded(column.cast(pl.String))
    return column
