"""Latitude and longitude to and from a site's local metres."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Geod

from app.errors import BadInput

WGS84 = Geod(ellps="WGS84")
GROUND_RANGE_M = (-500, 9000)  # the Dead Sea's shore and Everest, rounded outward


@dataclass(frozen=True)
class Origin:
    """The centre of an azimuthal equidistant map: distance and bearing from it are true at any range."""

    latitude: float
    longitude: float
    ground_m: float = 0.0  # above sea level

    def __post_init__(self) -> None:
        if not (abs(self.latitude) <= 90 and abs(self.longitude) <= 180):
            raise BadInput("An origin's latitude must be within ±90° and its longitude within ±180°.")
        if not GROUND_RANGE_M[0] <= self.ground_m <= GROUND_RANGE_M[1]:
            raise BadInput("An origin's ground level must be between {} and {} m.".format(*GROUND_RANGE_M))

    def to_local(self, latitude: ArrayLike, longitude: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Metres east and north, in the shape of the input."""
        latitude, longitude = np.asarray(latitude, float), np.asarray(longitude, float)
        bearing_deg, _, distance_m = WGS84.inv(*self._repeated(latitude), longitude, latitude)
        bearing = np.radians(bearing_deg)
        return distance_m * np.sin(bearing), distance_m * np.cos(bearing)

    def to_geographic(self, east_m: ArrayLike, north_m: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Latitude and longitude in degrees, in the shape of the input."""
        bearing_deg, distance_m = np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m)
        longitude, latitude, _ = WGS84.fwd(*self._repeated(distance_m), bearing_deg, distance_m)
        return np.asarray(latitude), np.asarray(longitude)

    def _repeated(self, like: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.full(like.shape, self.longitude, float), np.full(like.shape, self.latitude, float)
