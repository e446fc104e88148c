"""Workbooks and Parquet files, decoded in a process of their own under a memory cap.

Their libraries allocate whatever a file asks for, and end the process when that fails. A workbook of 5 kB with one far
cell asks for 500 GB, and the process that reads an upload may be the one that runs the live alerts.
"""

import io
import os
import resource
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress

import fastexcel
import polars as pl

from app.errors import BadInput, TooLarge
from app.formats.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_SWELLING, check_limit, check_unpacked

ZIP, OLD_EXCEL, PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
MAX_SHEET_CELLS = 20_000_000  # a workbook's cell takes several times the memory of a CSV's
LEAST_MEMORY_BYTES, MOST_MEMORY_BYTES = 1 << 30, 8 << 30  # the cap grows with the file, from one to the other
PATIENCE_S, PATIENCE_S_PER_BYTE = 60, 5e-6  # ten times what a slow machine takes
DAMAGED, TOO_LARGE = 3, 4  # exit statuses, with which the last line on standard error says why
# Each thread's stack counts against the cap, and a failed allocation can hang while it prints a backtrace.
ENVIRONMENT = {"POLARS_MAX_THREADS": "2", "RUST_BACKTRACE": "0"}


def decode(data: bytes, name: str) -> dict[str, pl.DataFrame]:
    """Each sheet of a workbook as text, from its first row; or the one table of a Parquet file."""
    command, patience_s = [sys.executable, "-P", "-m", __name__], PATIENCE_S + PATIENCE_S_PER_BYTE * len(data)
    try:
        ended = subprocess.run(
            command, input=data, capture_output=True, timeout=patience_s, env=os.environ | ENVIRONMENT
        )
    except subprocess.TimeoutExpired as error:
        raise not_a_table(name, f"it had not opened after {patience_s:.0f} s") from error
    said = ended.stderr.decode(errors="replace").rstrip().rpartition("\n")[2]
    if ended.returncode == DAMAGED:
        raise not_a_table(name, said)
    if ended.returncode == TOO_LARGE:
        raise TooLarge(name + said)
    if ended.returncode < 0:
        cause = "It is damaged, or has a stray cell far below or beside the table"
        raise TooLarge(f"{name} needs far more memory than a file of its size should. {cause}.")
    if ended.returncode:
        raise RuntimeError(f"{__name__} did not run: {said}")
    with zipfile.ZipFile(io.BytesIO(ended.stdout)) as sheets:
        return {sheet.comment.decode(): pl.read_ipc(sheets.read(sheet)) for sheet in sheets.infolist()}


def not_a_table(name: str, cause: str) -> BadInput:
    first_line = cause.partition("\n")[0][:200]
    return BadInput(f"{name} is damaged, or is not a CSV, Excel or Parquet table ({first_line}).")


def _sheets(data: bytes) -> Iterator[tuple[str, pl.DataFrame]]:
    if data.startswith(ZIP):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked("", len(data), sum(member.file_size for member in archive.infolist()))
    book, cells = fastexcel.read_excel(data), 0
    for title in book.sheet_names:
        sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        cells += sheet.width * sheet.height
        check_limit("", sheet.width, MAX_COLUMNS, "columns")
        check_limit("", cells, MAX_SHEET_CELLS, "cells, counting empty ones")
        yield title, sheet.to_polars()


def _parquet(data: bytes) -> pl.DataFrame:
    scan = pl.scan_parquet(io.BytesIO(data))
    rows, columns = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
    check_limit("", rows, MAX_ROWS, "rows")
    check_limit("", columns, MAX_COLUMNS, "columns")
    check_limit("", rows * columns, MAX_CELLS, "cells")
    return pl.DataFrame(map(_flat, scan.collect()))


def _flat(column: pl.Series) -> pl.Series:
    """Numbers and instants keep their type, and all else reads as it would in a CSV."""
    if column.dtype.is_numeric() or column.dtype == pl.Datetime:
        return column
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if isinstance(column.dtype, pl.List) and column.dtype.inner.is_numeric():
        return column.cast(pl.List(pl.String)).list.join(",")
    if column.dtype.is_nested() or column.dtype == pl.Duration:
        return pl.Series(column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String)
    return column.dt.to_string() if column.dtype == pl.Time else column.cast(pl.String)


def _convert(data: bytes) -> None:
    """Writes the tables to standard output, as a ZIP of Arrow files."""
    tables = [("", _parquet(data))] if data.startswith(PARQUET) else list(_sheets(data))
    # Both formats store a repeated text once, so a small file can stand for any amount of it.
    texts = (column for _, table in tables for column in table if column.dtype == pl.String)
    check_unpacked("", len(data), sum(int(text.str.len_bytes().cast(pl.Int64).sum()) for text in texts))
    with zipfile.ZipFile(sys.stdout.buffer, "w") as sheets:
        for number, (title, table) in enumerate(tables):
            sheet = zipfile.ZipInfo(str(number))
            sheet.comment = title[:200].encode()
            sheets.writestr(sheet, table.write_ipc(None, compression="lz4").getbuffer())


def _main() -> int:
    data = sys.stdin.buffer.read()
    cap_bytes = min(LEAST_MEMORY_BYTES + MAX_SWELLING * len(data), MOST_MEMORY_BYTES)
    for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_DATA, cap_bytes)):
        with suppress(ValueError):  # the system's own limit is lower still
            resource.setrlimit(kind, (most, most))
    try:
        _convert(data)
    except (Exception, pl.exceptions.PanicException) as error:
        print("", (str(error) or type(error).__name__).partition("\n")[0], sep="\n", file=sys.stderr)
        return TOO_LARGE if isinstance(error, TooLarge) else DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(_main())
