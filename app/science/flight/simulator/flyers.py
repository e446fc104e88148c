"""What the simulator flies, and the ways in which each kind of flyer moves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from app.science.flight.kinematic_features import GRAVITY_M_S2
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD

AIR_KG_M3 = 1.15  # a few hundred metres up on a warm day
SOARING_LIFT = 1.15  # a lift coefficient between those of least sink and best glide

Range = tuple[float, float]


@dataclass(frozen=True)
class Behaviour:
    """A way of flying. Each spell of it draws one value, evenly, from each range."""

    pace: Range  # airspeed, as a multiple of the flyer's soaring speed if gliding and else of its cruising speed
    climb_m_s: Range
    pull_m_s2: Range = (0, 0)  # steady sideways acceleration: g × tan(bank)
    reversals_hz: Range = (0, 0)  # how often the turn changes side
    weave_m_s2: Range = (0.1, 0.8)  # this and the next two are the spreads of slow random departures
    heave_m_s: Range = (0.05, 0.5)
    surge: Range = (0.01, 0.04)  # as a share of airspeed
    gliding: bool = False  # without power, speed is bought with height
    hovering: bool = False


SOARED: dict[str, Any] = {
    "heave_m_s": (0.3, 1.1),
    "surge": (0.07, 0.17),
}  # the air that holds a soaring bird up also tosses it
BEHAVIOURS = {
    # Soaring birds bank at 15° to 30° in thermals, and climb at the updraught less a sink of about 1 m/s.
    "thermalling": Behaviour((1.0, 1.3), (-0.4, 3.4), (2.7, 5.8), (0, 0.03), (0.5, 1.4), **SOARED, gliding=True),
    # In weak, smooth lift a bird circles or cruises for minutes and hardly climbs.
    "loitering": Behaviour(
        (1.0, 1.2), (-0.5, 0.6), (0.5, 4.5), (0, 0.03), (0.3, 0.9), (0.2, 0.6), (0.03, 0.09), gliding=True
    ),
    "gliding": Behaviour((1.15, 1.8), (-3.0, 0.3), weave_m_s2=(0.4, 1.6), **SOARED, gliding=True),
    "quartering": Behaviour((1.05, 1.45), (-1.4, 1.6), (0.5, 4.5), (0.03, 0.12), (0.8, 2.0), **SOARED, gliding=True),
    "diving": Behaviour(
        (1.4, 2.5), (-9, -2), weave_m_s2=(0.4, 1.8), heave_m_s=(0.6, 2), surge=(0.05, 0.15), gliding=True
    ),
    "flapping": Behaviour((0.88, 1.15), (-0.35, 0.35), weave_m_s2=(0.2, 1.4)),
    "climbing": Behaviour((0.85, 1.1), (-1.1, 1.1), weave_m_s2=(0.2, 1.2)),
    "foraging": Behaviour((0.85, 1.15), (-0.4, 0.4), (1, 5), (0.05, 0.3), (0.8, 2), (0.2, 0.9), (0.05, 0.15)),
    # A flock over its roost or loft: level, slower than cruising, and steeply banked.
    "wheeling": Behaviour((0.63, 0.86), (-0.25, 0.25), (3.2, 5.3), (0, 0.06), (0.7, 1.7), (0.1, 0.7), (0.03, 0.13)),
    "hovering": Behaviour((0.8, 1.0), (-0.3, 0.3), hovering=True),
    "cruising": Behaviour((0.7, 1.4), (-1, 1), weave_m_s2=(0, 0.3), surge=(0, 0.02)),
    "approaching": Behaviour((0.7, 1.15), (-6.5, -1.5), weave_m_s2=(0, 0.3), surge=(0, 0.03)),  # a slope of about 3°
    "departing": Behaviour((0.8, 1.3), (2, 13), weave_m_s2=(0, 0.4), surge=(0.01, 0.05)),
    "banking": Behaviour((0.7, 1.3), (-4, 4), (1, 5), weave_m_s2=(0, 0.4), surge=(0, 0.03)),
}


@dataclass(frozen=True)
class Flyer:
    species: str
    label: str
    share: float  # of its label's flights, relative to the others
    cruise_m_s: float
    mass_kg: float
    span_m: float
    wing_m2: float
    habits: Mapping[str, float]  # relative time in each of `BEHAVIOURS`
    flock: int = 1  # the most that fly together

    @property
    def soaring_m_s(self) -> float:
        """The speed at which lift bears the weight."""
        return (2 * self.mass_kg * GRAVITY_M_S2 / (AIR_KG_M3 * self.wing_m2 * SOARING_LIFT)) ** 0.5

    @property
    def wingbeat_hz(self) -> float:
        """Pennycuick's formula; aircraft have none."""
        if self.label == AIRCRAFT:
            return 0
        body = self.mass_kg ** (3 / 8) * self.span_m ** (-23 / 24) * self.wing_m2 ** (-1 / 3)
        return body * GRAVITY_M_S2**0.5 * AIR_KG_M3 ** (-3 / 8)


SOARER = {
    "thermalling": 4.5,
    "loitering": 1,
    "gliding": 2,
    "quartering": 3,
    "diving": 0.7,
    "flapping": 0.2,
    "climbing": 0.2,
}
HUNTER = SOARER | {"quartering": 3.5, "hovering": 0.5, "flapping": 0.5}
MIGRANT = {"thermalling": 3, "gliding": 3, "flapping": 3, "climbing": 1}
COMMUTER = {"flapping": 8, "climbing": 1, "wheeling": 1.5}
FLOCKER = {"flapping": 3, "wheeling": 6.5, "climbing": 0.3}
ROAMER = {"flapping": 7, "climbing": 0.7, "foraging": 2, "gliding": 0.3, "thermalling": 0.3}
HAWKER = {"foraging": 6, "flapping": 3, "climbing": 1}
AEROPLANE = {"cruising": 3, "approaching": 3, "departing": 2, "banking": 2}

# Birds' speeds and wings are from Alerstam et al. 2007 (PLoS Biology 5: e197, CC BY). The vulture's, the feral
# pigeon's and the aircraft's are round figures for their type; a helicopter's wing is its outline.
FLYERS = (
    Flyer("Buteo buteo", BIG_RAPTOR, 3, 11.6, 0.885, 1.24, 0.269, HUNTER),
    Flyer("Milvus milvus", BIG_RAPTOR, 3, 12.0, 1.012, 1.66, 0.325, HUNTER),
    Flyer("Circus aeruginosus", BIG_RAPTOR, 1, 11.2, 0.653, 1.16, 0.204, HUNTER),
    Flyer("Pandion haliaetus", BIG_RAPTOR, 1, 13.3, 1.578, 1.6, 0.32, HUNTER),
    Flyer("Aquila chrysaetos", BIG_RAPTOR, 3, 11.9, 4.069, 2.03, 0.597, SOARER),
    Flyer("Haliaeetus albicilla", BIG_RAPTOR, 3, 13.6, 4.967, 2.18, 0.882, SOARER),
    Flyer("Gyps fulvus", BIG_RAPTOR, 4, 15.0, 8.5, 2.6, 1.0, SOARER),
    Flyer("Columba livia", OTHER_BIRD, 7, 16.0, 0.35, 0.67, 0.062, FLOCKER, 6),
    Flyer("Columba palumbus", OTHER_BIRD, 2, 16.3, 0.49, 0.75, 0.084, COMMUTER, 3),
    Flyer("Sturnus vulgaris", OTHER_BIRD, 3, 16.2, 0.083, 0.38, 0.024, FLOCKER, 8),
    Flyer("Vanellus vanellus", OTHER_BIRD, 1, 12.8, 0.219, 0.75, 0.074, ROAMER, 5),
    Flyer("Corvus corone", OTHER_BIRD, 2, 13.5, 0.566, 0.91, 0.138, ROAMER),
    Flyer("Larus ridibundus", OTHER_BIRD, 1, 11.9, 0.283, 0.97, 0.098, ROAMER, 4),
    Flyer("Larus argentatus", OTHER_BIRD, 1, 12.8, 1.142, 1.34, 0.197, ROAMER),
    Flyer("Anas platyrhynchos", OTHER_BIRD, 1, 18.5, 1.082, 0.88, 0.106, COMMUTER, 3),
    Flyer("Anser anser", OTHER_BIRD, 1.5, 17.1, 3.326, 1.55, 0.308, COMMUTER, 7),
    Flyer("Cygnus olor", OTHER_BIRD, 0.4, 16.2, 10.597, 2.3, 0.65, COMMUTER, 2),
    Flyer("Ardea cinerea", OTHER_BIRD, 0.4, 12.5, 1.439, 1.73, 0.372, COMMUTER),
    Flyer("Ciconia ciconia", OTHER_BIRD, 0.4, 16.0, 3.432, 1.91, 0.533, MIGRANT, 3),
    Flyer("Falco tinnunculus", OTHER_BIRD, 0.4, 10.1, 0.203, 0.73, 0.071, ROAMER | {"hovering": 6}),
    Flyer("Apus apus", OTHER_BIRD, 0.5, 10.6, 0.038, 0.4, 0.017, HAWKER),
    Flyer("airliner", AIRCRAFT, 4, 90, 60_000, 35, 122, AEROPLANE),
    Flyer("light aeroplane", AIRCRAFT, 3, 46, 1_000, 11, 16, AEROPLANE),
    Flyer("helicopter", AIRCRAFT, 2, 45, 2_500, 10, 14, AEROPLANE | {"cruising": 6, "hovering": 0.7}),
)
LABEL_SHARES = {AIRCRAFT: 0.15, BIG_RAPTOR: 0.25, OTHER_BIRD: 0.6}
