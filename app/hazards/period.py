"""A run of whole days in a site's zone."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import polars as pl
from sqlalchemy import ColumnElement
from sqlalchemy.orm import InstrumentedAttribute

from app.db import now
from app.errors import BadInput
from app.sites.tables import Site
from app.tracks import catalogue


def today(site: Site) -> date:
    return now().astimezone(site.zone).date()


@dataclass(frozen=True)
class Period:
    site: Site
    first_day: date
    last_day: date

    def __post_init__(self) -> None:
        if self.last_day < self.first_day:
            raise BadInput("The period ends before it starts.")

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1

    def previous(self) -> "Period":
        """As many days, ending the day before."""
        return Period(self.site, self.first_day - timedelta(days=self.days), self.first_day - timedelta(days=1))

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first_day, time(), self.site.zone)

    @property
    def end(self) -> datetime:
        """The first instant after it."""
        return datetime.combine(self.last_day + timedelta(days=1), time(), self.site.zone)

    def holds(self, column: InstrumentedAttribute) -> ColumnElement[bool]:
        """The site's rows whose `column` is in the period, be it a day or an instant."""
        start, end = (self.start.date(), self.end.date()) if column.type.python_type is date else (self.start, self.end)
        return (column.class_.site_id == self.site.id) & (column >= start) & (column < end)

    def tracks(self) -> pl.LazyFrame:
        """Its part of the site's catalogue."""
        return catalogue.of(self.site.id).filter(pl.col("day").is_between(self.first_day, self.last_day))
