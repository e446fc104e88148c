from dataclasses import asdict
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlalchemy.orm import Mapped

from app.db import FRESH_IDS
from app.science.conflict import zones
from app.sites.tables import Placed

KINDS: dict[str, type[zones.Asset]] = {"turbine": zones.Turbine, "runway": zones.Runway}


class Asset(Placed):
    __tablename__ = "assets"
    __table_args__ = (UniqueConstraint("site_id", "name"), FRESH_IDS)  # a controller may know an asset by its id

    name: Mapped[str]
    kind: Mapped[str]
    geometry: Mapped[dict[str, Any]]  # the fields of its kind's zone, in the site's metres

    @property
    def zone(self) -> zones.Asset:
        return KINDS[self.kind](self.name, **self.geometry)

    @zone.setter
    def zone(self, zone: zones.Asset) -> None:
        self.name = zone.name
        self.kind = next(kind for kind, shape in KINDS.items() if isinstance(zone, shape))
        self.geometry = {field: float(value) for field, value in asdict(zone).items() if field != "name"}

    @property
    def outline_m(self) -> list[list[float]]:
        return self.zone.outline_m().round(1).tolist()
