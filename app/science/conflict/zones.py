"""The assets that are guarded, and the air around each that a bird must not share with it.

Coordinates are the site's: metres east, north, and up from its ground level.
"""

from dataclasses import dataclass

import numpy as np

from app.errors import BadInput

DEFAULT_LEAD_S = 40.0  # a rotor needs tens of seconds to slow
MAX_LEAD_S = 180.0
MAX_ASSETS = 1000  # the largest wind farms have about 600 turbines
MAX_DISTANCE_M = 100_000  # farther than this from the origin, a coordinate is mistyped or belongs to another site
ROTOR_MARGIN_M = 20.0  # a wingspan, the hub's overhang and the error of a position

STRIP_M = 120.0  # guarded on each side of the pavement, which makes about 300 m in all
CEILING_M = 150.0  # over the runway: about 500 ft, under which most strikes happen
CORRIDOR_M = 3000.0
CORRIDOR_SPLAY = 0.15  # each side widens by this much per metre beyond the runway's end
FLOOR_DEPTH_M = 25.0  # under the pavement's mean level, since its ends can differ by tens of metres
FLOOR_SLOPE = 0.02  # under a 3° (5%) approach
CEILING_SLOPE = 0.10  # over a departing airliner


@dataclass(frozen=True)
class Turbine:
    """Its zone is a sphere round the hub, since the rotor turns to face any wind."""

    name: str
    x_m: float
    y_m: float
    hub_height_m: float  # above its own ground
    rotor_diameter_m: float
    ground_m: float = 0.0  # its foot, above the site's ground level
    lead_s: float = DEFAULT_LEAD_S

    def __post_init__(self) -> None:
        _check_shared(self, self.x_m, self.y_m, self.ground_m)
        _check(self, "hub height", self.hub_height_m, 1, 400, "m")
        _check(self, "rotor diameter", self.rotor_diameter_m, 1, 400, "m")

    @property
    def hub_m(self) -> np.ndarray:
        return np.array([self.x_m, self.y_m, self.ground_m + self.hub_height_m])

    @property
    def radius_m(self) -> float:
        return self.rotor_diameter_m / 2 + ROTOR_MARGIN_M

    def outline_m(self) -> np.ndarray:
        """The zone seen from above, as a closed ring of (east, north)."""
        angle = np.linspace(0, 2 * np.pi, 49)
        return self.hub_m[:2] + self.radius_m * np.column_stack([np.sin(angle), np.cos(angle)])


@dataclass(frozen=True)
class Runway:
    """Its zone is the air over the strip, and beyond each end a corridor that widens and climbs.

    Either end may be in use, so each corridor holds both the approach and the departure.
    """

    name: str
    x1_m: float
    y1_m: float
    x2_m: float
    y2_m: float
    width_m: float = 45.0
    ground_m: float = 0.0  # the pavement, above the site's ground level
    corridor_m: float = CORRIDOR_M
    lead_s: float = DEFAULT_LEAD_S

    def __post_init__(self) -> None:
        _check_shared(self, self.x1_m, self.y1_m, self.x2_m, self.y2_m, self.ground_m)
        _check(self, "length", self.length_m, 5, 15_000, "m")
        _check(self, "width", self.width_m, 1, 1000, "m")
        _check(self, "corridor", self.corridor_m, 0, 15_000, "m")

    @property
    def length_m(self) -> float:
        return float(np.hypot(self.x2_m - self.x1_m, self.y2_m - self.y1_m))

    @property
    def middle_m(self) -> np.ndarray:
        return np.array([(self.x1_m + self.x2_m) / 2, (self.y1_m + self.y2_m) / 2, self.ground_m])

    @property
    def direction(self) -> np.ndarray:
        return np.array([self.x2_m - self.x1_m, self.y2_m - self.y1_m]) / self.length_m

    @property
    def half_width_m(self) -> float:
        return self.width_m / 2 + STRIP_M

    def outline_m(self) -> np.ndarray:
        """The zone seen from above, as a closed ring of (east, north)."""
        end, far = self.length_m / 2, self.length_m / 2 + self.corridor_m
        narrow, wide = self.half_width_m, self.half_width_m + CORRIDOR_SPLAY * self.corridor_m
        side = np.array([(-far, wide), (-end, narrow), (end, narrow), (far, wide)])
        east, north = self.direction
        return self.middle_m[:2] + np.vstack([side, -side, side[:1]]) @ np.array([[east, north], [-north, east]])


Asset = Turbine | Runway


def _check_shared(asset: Asset, *coordinates_m: float) -> None:
    if not np.isfinite(coordinates_m).all():
        raise BadInput(f"{asset.name}: its position and ground level must be numbers.")
    _check(asset, "lead time", asset.lead_s, 1, MAX_LEAD_S, "s")


def _check(asset: Asset, what: str, value: float, least: float, most: float, unit: str) -> None:
    if not least <= value <= most:
        raise BadInput(f"{asset.name}: the {what} is {value:g} {unit}, and must be from {least} to {most:g} {unit}.")
