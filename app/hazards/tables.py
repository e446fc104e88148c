from datetime import date, datetime, time
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db import FRESH_IDS, OfSite, now
from app.science.risk.triggers import Trigger, trigger


class StrikeImport(OfSite):
    __tablename__ = "strike_imports"
    __table_args__ = FRESH_IDS

    name: Mapped[str]
    file_key: Mapped[str]
    airport: Mapped[str]
    added: Mapped[int] = mapped_column(default=0)
    updated: Mapped[int] = mapped_column(default=0)
    repeated: Mapped[int] = mapped_column(default=0)  # strikes that the site had already
    elsewhere: Mapped[int]  # rows of other airports
    rejected: Mapped[int]
    doubtful: Mapped[int]  # cells left blank in rows that were kept
    problems: Mapped[list[Any]]  # line and reason of the first of both
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Strike(OfSite):
    """The facts are those of `app.formats.strikes.StrikeRecord`."""

    __tablename__ = "strikes"
    __table_args__ = (UniqueConstraint("site_id", "key"), Index(None, "site_id", "day"), FRESH_IDS)

    key: Mapped[str]
    import_id: Mapped[int | None] = mapped_column(ForeignKey("strike_imports.id"), index=True)  # none: entered by hand
    day: Mapped[date]
    clock: Mapped[time | None]
    species: Mapped[str]
    number_struck: Mapped[int | None]
    damage: Mapped[str | None]
    ingested: Mapped[bool | None]
    air_carrier: Mapped[bool | None]
    height_m: Mapped[float | None]
    runway: Mapped[str]
    phase: Mapped[str]
    aircraft: Mapped[str]
    operator: Mapped[str]
    note: Mapped[str]
    assessment: Mapped[str]  # the verdict of `trigger`, stored so that lists can be filtered by it
    entered_by: Mapped[str | None]  # who recorded or last corrected it; no import overwrites such a strike

    @property
    def trigger(self) -> Trigger:
        return trigger(self.air_carrier, self.number_struck, self.damage, self.ingested)


class Dispersal(OfSite):
    __tablename__ = "dispersals"
    __table_args__ = (Index(None, "site_id", "at"), FRESH_IDS)

    at: Mapped[datetime]
    method: Mapped[str]
    species: Mapped[str]
    count: Mapped[int | None]
    place: Mapped[str]
    outcome: Mapped[str | None]
    note: Mapped[str]
    entered_by: Mapped[str]


class BandEdges(OfSite):
    """A site's own `app.science.risk.matrix.Edges`."""

    __tablename__ = "band_edges"
    __table_args__ = (UniqueConstraint("site_id"),)

    strikes_per_year: Mapped[list[Any]]
    damage_percent: Mapped[list[Any]]
