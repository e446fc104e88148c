from app.assets import service
from app.db import writing
from app.demo import Demo
from app.science.conflict.zones import Runway, Turbine

TURBINES = [
    Turbine(f"T{number}", x_m, y_m, hub_height_m=120, rotor_diameter_m=150)
    for number, (x_m, y_m) in enumerate([(-900, 520), (-60, 640), (800, 500), (-780, -480), (80, -600), (920, -440)], 1)
]
RUNWAYS = [
    Runway("09/27", -1200, -350, 1200, -350, corridor_m=1500),
    Runway("13/31", -500, 1150, 880, -10, width_m=30, corridor_m=1000),
]


def seed(demo: Demo) -> None:
    with writing() as session:
        service.merge(session, demo.wind_farm.id, TURBINES)
        service.merge(session, demo.airport.id, RUNWAYS)
