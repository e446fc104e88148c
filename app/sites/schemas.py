from typing import Annotated, Literal
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from app.web import In, Name, Out

MAX_MODULES = 64
ZONES = {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def known_zone(name: str) -> str:
    if name.lower() not in ZONES:
        raise ValueError(f"{name!r} is not a time zone. Use a name such as Europe/Amsterdam or UTC")
    return ZONES[name.lower()]


Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Elevation = Annotated[float, Field(ge=-500, le=9000, description="Ground level, in metres above the sea")]
Metres = Annotated[float, Field(ge=-100_000, le=100_000)]


class SiteIn(In):
    name: Name
    kind: Literal["wind_farm", "airport"] = "wind_farm"
    latitude: Latitude
    longitude: Longitude
    ground_m: Elevation
    timezone: Annotated[Name, AfterValidator(known_zone)]


class SiteOut(Out):
    id: int
    name: str
    kind: str
    latitude: float
    longitude: float
    ground_m: float
    timezone: str
    simulated: bool


class RigModule(In):
    """A pair of cameras. The bottom one is at `x,y,z`, in metres from the site's origin."""

    module: Name
    x: Metres
    y: Metres
    z: Metres
    azimuth_deg: float = Field(ge=-360, le=360)
    tilt_deg: float = Field(gt=-90, lt=90)
    baseline_m: float = Field(gt=0, le=1000)
    width_px: int = Field(gt=0, le=100_000)
    height_px: int = Field(gt=0, le=100_000)
    focal_px: float = Field(gt=0, le=10_000_000)


def distinct(modules: list[RigModule]) -> list[RigModule]:
    if len({module.module.lower() for module in modules}) < len(modules):
        raise ValueError("two modules have the same name")
    return modules


class SensorIn(In):
    """A position or elevation that is left out is the site's."""

    name: Name
    kind: Literal["stereo", "radar", "camera", "logger"]
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    ground_m: Elevation | None = None


class RigIn(In):
    modules: Annotated[list[RigModule], Field(max_length=MAX_MODULES), AfterValidator(distinct)]


class SensorOut(Out):
    id: int
    name: str
    kind: str
    latitude: float
    longitude: float
    ground_m: float
    rig: list[RigModule]
