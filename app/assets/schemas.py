from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from app.science.conflict.zones import CORRIDOR_M, DEFAULT_LEAD_S, Runway
from app.sites.schemas import Elevation, Latitude, Longitude, Metres
from app.web import In, Name, Out


class Position(In):
    """Metres east and north of the site's origin, or latitude and longitude."""

    x_m: Metres | None = None
    y_m: Metres | None = None
    latitude: Latitude | None = None
    longitude: Longitude | None = None

    @model_validator(mode="after")
    def one_pair(self) -> Self:
        if self.model_dump(exclude_none=True).keys() not in ({"x_m", "y_m"}, {"latitude", "longitude"}):
            raise ValueError("give either metres east and north, or latitude and longitude")
        return self


class Guarded(In):
    """A ground level that is left out is the site's."""

    name: Name
    ground_m: Elevation | None = None
    lead_s: float = Field(DEFAULT_LEAD_S, description="How long before a bird arrives the order must be given")


class TurbineIn(Guarded):
    kind: Literal["turbine"]
    position: Position
    hub_height_m: float
    rotor_diameter_m: float


class RunwayIn(Guarded):
    kind: Literal["runway"]
    start: Position
    end: Position
    width_m: float = Runway.width_m
    corridor_m: float = Field(CORRIDOR_M, description="How far the approach and departure reach beyond each end")


AssetIn = Annotated[TurbineIn | RunwayIn, Field(discriminator="kind")]


class AssetOut(Out):
    id: int
    name: str
    kind: str
    geometry: dict[str, float] = Field(description="In metres from the site's origin and ground level")
    outline_m: list[list[float]] = Field(description="The zone seen from above, as a closed ring of east and north")


class Imported(Out):
    added: int
    changed: int
    unchanged: int
