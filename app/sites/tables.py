from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db import FRESH_IDS, Base, OfSite
from app.science.geodesy import Origin


class Site(Base):
    __tablename__ = "sites"

    name: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]  # wind_farm or airport
    latitude: Mapped[float]
    longitude: Mapped[float]
    ground_m: Mapped[float]  # above sea level
    timezone: Mapped[str]
    simulated: Mapped[bool] = mapped_column(default=False)
    tracks_revision: Mapped[int] = mapped_column(default=0)  # counts the transactions that changed its tracks

    @property
    def origin(self) -> Origin:
        return Origin(self.latitude, self.longitude, self.ground_m)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


class Placed(OfSite):
    """A row that holds metres from its site's origin. While a site has one, its origin cannot move."""

    __abstract__ = True


class Sensor(OfSite):
    __tablename__ = "sensors"
    __table_args__ = (UniqueConstraint("site_id", "name"), FRESH_IDS)

    name: Mapped[str]
    kind: Mapped[str]  # stereo, radar, camera or logger
    latitude: Mapped[float]
    longitude: Mapped[float]
    ground_m: Mapped[float]  # above sea level
    rig: Mapped[list[Any]] = mapped_column(default=list)  # a stereo sensor's modules
