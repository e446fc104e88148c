import csv
import io
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from app.formats.cells import texts
from app.formats.export import csv_chunks, csv_rows
from app.formats.table import read_table


def parsed(chunks):
    return list(csv.reader(io.StringIO(b"".join(chunks).decode())))


def test_text_cannot_become_a_formula_and_reads_back_unchanged(tmp_path):
    notes = ["=1+1", "@SUM(A1)", "-2+3", "a;=1", "-5", "red-tailed"]
    chunks = list(csv_chunks([pl.DataFrame({"=note": notes, "x": [-1.5] * 6})]))
    assert [row[0] for row in parsed(chunks)] == ["'=note", "'=1+1", "'@SUM(A1)", "'-2+3", "a;'=1", "-5", "red-tailed"]
    assert parsed(chunks)[1][1] == "-1.5"
    (tmp_path / "export").write_bytes(b"".join(chunks))
    table = read_table(tmp_path / "export")
    assert texts(table, table.require("note")).strict().to_list() == notes


def test_rows_stream_under_one_header_with_times_in_utc():
    at = datetime(2026, 5, 20, 19, 16, 37, 62_500, ZoneInfo("Europe/Amsterdam"))
    rows = parsed(csv_rows(["n", "at", "p", "ok"], ((n, at, float("nan"), True) for n in range(10_001))))
    assert len(rows) == 10_002
    assert rows[-1] == ["10000", "2026-05-20T17:16:37.062500Z", "", "true"]


def test_no_rows_still_give_a_header():
    assert parsed(csv_rows(["a", "b"], [])) == [["a", "b"]]
