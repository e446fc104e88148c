"""Dates and times from a table's columns, as people spell them."""

import re
from dataclasses import replace
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import polars as pl

from app.errors import BadInput
from app.formats.cells import Parsed, tidy
from app.formats.headers import says_utc
from app.formats.table import Table

DateOrder = Literal["dmy", "mdy"]
RepeatedHour = Literal["first", "second"]

SECOND_US, DAY_US = 10**6, 86_400 * 10**6
YEARS_US = (-70 * 365 * DAY_US, 130 * 365 * DAY_US)  # about 1900 to 2100
EXCEL_1970, EXCEL_2060 = 25_569, 58_441  # as a spreadsheet counts days
NEIGHBOUR_US = 1800 * SECOND_US  # a row this near in time shows which of a repeated hour is meant
MONTHS = {
    name: str(number)
    for number, names in enumerate(
        ["jan", "feb", "mar mär mrz", "apr", "may mai", "jun", "jul", "aug", "sep", "oct okt", "nov", "dec dez"], 1
    )
    for name in names.split()
}
ISO = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)?")
CLOCK = (
    r"(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d(?:[.,]\d+)?))? ?(?:(?<half>[ap])\.?m\.?)?"
    r" ?(?<utc>z|utc|gmt)? ?(?:(?<sign>[-+])(?<hours>\d\d?):?(?<minutes>\d\d)?)?"
)
MOMENT = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?<a>\d{1,4}|\p{L}{3,})(?:st|nd|rd|th)?(?<mark>[-/.: ]) ?"
    rf"(?<b>\d\d?|\p{{L}}{{3,}})(?:st|nd|rd|th)?[-/.:, ] ?(?<c>\d{{1,4}})(?:(?:t|_|,? ){CLOCK}|z)?$"
)


class AmbiguousTime(BadInput):
    """The user must say what is meant, through the argument that `option` names."""

    def __init__(self, message: str, option: Literal["date_order", "repeated_hour"]) -> None:
        super().__init__(message)
        self.option = option


def check_zone(zone: str) -> str:
    try:
        return ZoneInfo(zone).key
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise BadInput(f"'{zone}' is not a time zone. Use a name such as Europe/Amsterdam or UTC.") from error


def dates(table: Table, column: str, date_order: DateOrder | None = None) -> Parsed:
    """Calendar dates as written, whatever time of day follows them."""
    wall, _ = _wall_clock(table, column, None, date_order)
    return replace(wall, values=wall.values.cast(pl.Datetime("us")).dt.date())


def times(
    table: Table,
    column: str,
    zone: str | None,
    clock_column: str | None = None,
    date_order: DateOrder | None = None,
    repeated_hour: RepeatedHour | None = None,
    series: pl.Series | None = None,
) -> Parsed:
    """Instants in UTC. A time without an offset is in `zone`, unless its header says UTC.

    With `clock_column`, `column` holds only the date. When clocks go back, the rows around a repeated time show which
    is meant (those with the same value of `series`, if given); failing that, `repeated_hour` must.
    """
    wall, offset_us = _wall_clock(table, column, clock_column, date_order)
    local = offset_us.is_null() & wall.values.is_not_null()
    instants = wall.values - offset_us.fill_null(0)
    if local.any() and zone != "UTC" and not says_utc(f"{column} {clock_column}"):
        if zone is None:
            raise table.error(local.arg_true()[0], f"{column} has no UTC offset, so give the time zone (--timezone)")
        naive = wall.values.cast(pl.Datetime("us")).dt
        first, second = (
            naive.replace_time_zone(check_zone(zone), ambiguous=which, non_existent="null")
            .dt.epoch("us")
            .zip_with(local, instants)
            for which in ("earliest", "latest")
        )
        wall = wall.reject(local & first.is_null(), f"does not exist in {zone}, where the clocks went forward")
        instants = _settle_repeats(wall, first, second, series, repeated_hour)
    return replace(wall, values=instants.cast(pl.Datetime("us", "UTC")).alias(column))


def _wall_clock(
    table: Table, column: str, clock_column: str | None, order: DateOrder | None
) -> tuple[Parsed, pl.Series]:
    """What the clock showed, in microseconds since 1970, and its offset from UTC where the cell gives one."""
    cells = table.rows[column]
    if clock_column:
        cells = _joined(cells, table.rows[clock_column])
        column = f"{column} and {clock_column}"
        table = replace(table, rows=cells.alias(column).to_frame())
    wall, offset_us = _regular(cells)
    parsed = Parsed.of(table, column, wall)
    if wall.has_nulls():
        rest = wall.is_null()
        text = tidy(cells.filter(rest)).str.normalize("NFKC").str.to_lowercase()
        spelled = _spelled(table.filter(rest), column, text, order)
        rows = rest.arg_true()
        wall, offset_us = wall.scatter(rows, spelled["wall"]), offset_us.scatter(rows, spelled["offset"])
        unreadable = rest.clone().scatter(rows, spelled["wall"].is_null() & text.is_not_null())
        parsed = Parsed.of(table, column, wall).reject(unreadable, "is not a date and time like 2026-05-20 17:16:37")
    return parsed.reject((wall < YEARS_US[0]) | (wall > YEARS_US[1]), "is not between 1900 and 2100"), offset_us


def _regular(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Reads at full speed the cells that are typed, or are in ISO 8601 as the first one is."""
    wall, in_utc = pl.repeat(None, len(cells), dtype=pl.Int64, eager=True), False
    if isinstance(cells.dtype, pl.Datetime):
        wall, in_utc = cells.dt.epoch("us"), cells.dtype.time_zone is not None
    elif cells.dtype == pl.String and (iso := ISO.fullmatch(str(cells.head(100).drop_nulls().first()))):
        # Polars is eight times as quick when it is told how many decimals there are.
        exact = {0: "", 4: ".%3f", 7: ".%6f", 10: ".%9f"}.get(len(iso[2] or ""), "%.f")
        for decimals in (exact, "%.f"):
            if wall.has_nulls():
                pattern = f"%Y-%m-%d{iso[1]}%H:%M:%S{decimals}{iso[3] or ''}"
                wall = cells.str.to_datetime(pattern, time_unit="us", strict=False, cache=False).dt.epoch("us")
        in_utc = bool(iso[3])
    return wall, pl.repeat(0 if in_utc else None, len(cells), dtype=pl.Int64, eager=True)


def _joined(date: pl.Series, clock: pl.Series) -> pl.Series:
    """Workbooks add a midnight to a date and a dummy date to a time, and logs may write 0930."""
    serial = pl.first().cast(pl.Float64, strict=False)
    day = tidy(date).str.replace(r"[T ]\d\d?:\d\d.*$", "").to_frame()
    from_serial = (serial - EXCEL_1970).cast(pl.Int32, strict=False).cast(pl.Date).cast(pl.String)
    day = day.select(pl.when(serial.is_between(EXCEL_1970, EXCEL_2060)).then(from_serial).otherwise(pl.first()))
    time = tidy(clock).str.replace(r"^\d{4}-\d\d-\d\d[T ]", "").str.replace(r"^(\d\d?)(\d\d)$", "${1}:${2}")
    return day.to_series() + " " + time.str.replace(r"^(\d\d)\.?(\d\d)\.?(\d\d)$", "${1}:${2}:${3}")


def _spelled(table: Table, column: str, text: pl.Series, order: DateOrder | None) -> pl.DataFrame:
    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Int64, strict=False)

    text = text.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)[t_ ]?(\d\d)(\d\d)(\d\d)", "$1-$2-$3 $4:$5:$6")
    text = text.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)($| )", "$1-$2-$3$4")
    parts = text.str.extract_groups(MOMENT).struct.unnest().with_columns(text=text)
    year_first = pl.col("a").str.contains(r"^\d{4}$")
    month_first = number("a").is_null() | (
        number("b").is_not_null() & ~year_first & (_date_order(table, column, parts, order) == "mdy")
    )
    year = pl.when(year_first).then(number("a")).otherwise(number("c"))
    year = pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).otherwise(year)  # as POSIX does
    month = pl.when(month_first).then("a").otherwise("b").str.slice(0, 3).replace(MONTHS)
    day = pl.when(year_first).then("c").when(month_first).then("b").otherwise("a")
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)

    hour, minute = number("hour").fill_null(0), number("minute").fill_null(0)
    second = pl.col("second").str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)
    valid = (hour < 24) & (minute < 60) & (second < 61)
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    clock_us = ((hour * 3600 + minute * 60 + second) * SECOND_US).round().cast(pl.Int64)
    written = pl.when(valid).then(date.cast(pl.Int64) * DAY_US + clock_us)
    offset_us = (number("hours") * 60 + number("minutes").fill_null(0)) * 60 * SECOND_US
    offset_us = pl.when(pl.col("sign") == "-").then(-offset_us).otherwise(offset_us)

    count = pl.col("text").str.replace(",", ".").cast(pl.Float64, strict=False)
    serial = pl.when(count.is_between(EXCEL_1970, EXCEL_2060)).then(((count - EXCEL_1970) * 86_400_000).round() * 1000)
    # Seconds, milli-, micro- or nanoseconds since 1970: from 1989 to 2096 their sizes do not overlap.
    epoch = pl.coalesce(pl.when((count / n).is_between(6e8, 4e9)).then(count * (1e6 / n)) for n in (1, 1e3, 1e6, 1e9))
    return parts.select(
        wall=pl.coalesce(written, pl.coalesce(serial, epoch).round().cast(pl.Int64)),
        offset=pl.coalesce(offset_us, pl.when(pl.col("utc").is_not_null() | epoch.is_not_null()).then(0)),
    )


def _date_order(table: Table, column: str, parts: pl.DataFrame, given: DateOrder | None) -> DateOrder:
    a, b = pl.col("a").cast(pl.Int64, strict=False), pl.col("b").cast(pl.Int64, strict=False)
    open_dates = parts.with_row_index().filter(a <= 31, b.is_not_null(), a != b)
    day_first, month_first = (open_dates.filter(day > 12, month <= 12).height for day, month in ((a, b), (b, a)))
    if bool(day_first) != bool(month_first):  # the file outranks an answer that was given for an earlier one
        return "mdy" if month_first else "dmy"
    if given or (not month_first and (open_dates["mark"] == ".").all()):  # points go with the day first
        return given or "dmy"
    row = open_dates["index"][0]
    doubt = "the column has dates in both orders" if day_first else "it could have the day or the month first"
    reason = f"{column} is '{table.rows[row, column]}', and {doubt}. Choose the date order (--date-order dmy or mdy)"
    raise AmbiguousTime(str(table.error(row, f"{reason}, or write dates like 2026-05-20")), "date_order")


def _settle_repeats(
    wall: Parsed, first: pl.Series, second: pl.Series, series: pl.Series | None, given: RepeatedHour | None
) -> pl.Series:
    """Picks for each time in the hour that repeats when clocks go back its `first` or `second` meaning."""
    if not (first != second).any():
        return first
    rows = pl.DataFrame({"first": first, "second": second}).with_row_index()
    rows = rows.with_columns(series=pl.lit(0) if series is None else series)
    early, late = pl.col("first"), pl.col("second")
    rows = rows.drop_nulls().sort("series", maintain_order=True)
    rows = rows.with_columns(
        run=pl.struct("series", early != late).rle_id(),
        before=early.shift(1).over("series"),
        after=early.shift(-1).over("series"),
    ).filter(early != late)

    def adjoins(meaning: pl.Expr) -> pl.Expr:
        gaps = (meaning.first() - pl.col("before").first()).abs(), (pl.col("after").last() - meaning.last()).abs()
        return (pl.min_horizontal(gaps) < NEIGHBOUR_US).fill_null(False)

    steps_back = (early.diff() < -NEIGHBOUR_US / 2).fill_null(False)
    is_late = (
        pl.when(steps_back.sum() == 1)
        .then(steps_back.cum_sum() == 1)
        .when(adjoins(early) != adjoins(late))
        .then(adjoins(late))
        .otherwise(None if given is None else given == "second")
    )
    rows = rows.with_columns(is_late=is_late.over("run"))
    if rows["is_late"].has_nulls():
        row = rows.filter(pl.col("is_late").is_null())["index"][0]
        reason = f"{wall.column} '{wall.table.rows[row, wall.column]}' came twice, as the clocks went back. Choose"
        message = wall.table.error(row, f"{reason} which is meant (--repeated-hour first or second), or add its offset")
        raise AmbiguousTime(str(message), "repeated_hour")
    rows = rows.filter("is_late").sort("index")
    return first.scatter(rows["index"], rows["second"])
