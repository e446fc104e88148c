"""Two weeks of simulated flights at each demo site, sent through the ordinary upload."""

from datetime import datetime, time, timedelta

from app import storage
from app.db import now, writing
from app.demo import BY, Demo
from app.formats.export import csv_chunks
from app.formats.simulated import rig_rows, simulated_rows
from app.science.flight.simulator.stereo_rig import ring
from app.sites import service as sites
from app.sites.schemas import SensorIn
from app.sites.tables import Sensor, Site
from app.tracks import uploads

DAYS = 14
DAWN = time(6)


def seed(demo: Demo) -> None:
    with writing() as session:
        mast = sites.save_sensor(session, demo.wind_farm, Sensor(), SensorIn(name="Survey mast", kind="stereo"))
        mast.rig = rig_rows(ring()).to_dicts()
    upload(demo.wind_farm, mast, "simulated-labelled.csv", count=500, seed=1, labelled=True)
    upload(demo.wind_farm, mast, "simulated-unlabelled.csv", count=200, seed=2, labelled=False)
    upload(demo.airport, None, "simulated-radar.csv", count=400, seed=3, labelled=False)


def upload(site: Site, mast: Sensor | None, name: str, count: int, seed: int, labelled: bool) -> None:
    start = datetime.combine(now().astimezone(site.zone).date() - timedelta(days=DAYS), DAWN, site.zone)
    frames = simulated_rows(count, seed, "stereo" if mast else "radar", start_s=start.timestamp(), days=DAYS)
    hidden = [] if labelled else ["label", "species", "group"]
    stored = storage.put_bytes(b"".join(csv_chunks(frame.drop(hidden) for frame in frames)))
    with writing() as session:
        uploads.accept(session, site.id, stored, name, mast.id if mast else None, BY)
