"""The demo's live feed: simulated flights, posted as a radar would post them. Its sites stay in shadow mode."""

import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx2
import numpy as np
import polars as pl
from sqlalchemy import delete, select

from app import storage
from app.accounts.schemas import TokenIn
from app.accounts.service import create_token
from app.accounts.tables import Role, Token
from app.assets.service import zones
from app.db import reading, writing
from app.demo import BY, Demo
from app.formats.export import csv_chunks
from app.formats.tracks.reader import sample_table
from app.science.conflict.zones import Asset, Runway
from app.science.flight.simulator import simulate
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD
from app.sites.schemas import SensorIn
from app.sites.service import save_sensor
from app.sites.tables import Sensor, Site
from app.tracks import uploads

SENSOR = "Simulated live radar"
RATE_HZ = 2
FLIGHT_S = (45, 70)
EVERY_S = 9  # between new flights
AIMED_EVERY = 18  # one flight in this many passes through a zone
FIELD_M, PASSING_HEIGHT_M = 1500, (420, 650)  # the others are elsewhere, or well above
LOWEST_M = 5
CLOSE_CALLS = 48
UNAIMED = (OTHER_BIRD, OTHER_BIRD, BIG_RAPTOR, OTHER_BIRD, AIRCRAFT, OTHER_BIRD)


@dataclass(frozen=True)
class Flight:
    name: str
    time_s: np.ndarray
    position_m: np.ndarray


def seed(demo: Demo) -> None:
    with writing() as session:
        for site in (demo.wind_farm, demo.airport):
            save_sensor(session, site, Sensor(), SensorIn(name=SENSOR, kind="radar"))
    upload_close_calls(demo.wind_farm)


def upload_close_calls(site: Site) -> None:
    """Raptors that reach a rotor late in their tracks, without which a what-if replay has no entries to protect."""
    with reading() as session:
        hubs_m = np.array([heart(asset) for asset in zones(session, site.id)])
    start_s = time.time() - 4 * 86_400
    tracks = simulate(CLOSE_CALLS, 4, "radar", duration_s=(80, 100), only=[BIG_RAPTOR], start_s=start_s, days=3).tracks
    shift_m = hubs_m[np.arange(len(tracks)) % len(hubs_m)] - tracks.position_m[tracks.offsets[1:] - 1]
    tracks = replace(tracks, position_m=moved(tracks.position_m, shift_m[tracks.owner]))
    names = [f"simulated-close-call-{number}" for number in range(len(tracks))]
    table = sample_table(tracks, pl.DataFrame({"track_id": names}))
    stored = storage.put_bytes(b"".join(csv_chunks([table])))
    with writing() as session:
        uploads.accept(session, site.id, stored, "simulated-close-calls.csv", None, BY)


def feed(demo: Demo, url: str, stop: threading.Event) -> None:
    started_s = time.time() - 4 * EVERY_S  # so that the sky is not empty at first
    sites = demo.wind_farm, demo.airport
    feeds = [(site.id, token, sky(site, started_s)) for site in sites if (token := new_token(site))]
    with httpx2.Client(base_url=f"{url}/api/v1/sites", trust_env=False, timeout=30) as client:
        while not stop.wait(1 / RATE_HZ):
            for site_id, token, batches in feeds:
                with suppress(httpx2.TransportError):  # the server is starting or stopping
                    headers = {"Authorization": f"Bearer {token}"}
                    client.post(f"/{site_id}/live/samples", json={"samples": next(batches)}, headers=headers)


def new_token(site: Site) -> str | None:
    """None if someone has deleted or renamed the sensor."""
    with writing() as session:
        if (sensor_id := session.scalar(select(Sensor.id).filter_by(site_id=site.id, name=SENSOR))) is None:
            return None
        session.execute(delete(Token).filter_by(sensor_id=sensor_id, created_by=BY))
        return create_token(session, site.id, TokenIn(name=SENSOR, role=Role.SENSOR, sensor_id=sensor_id), BY).token


def sky(site: Site, started_s: float) -> Iterator[list[dict[str, Any]]]:
    """The samples that have come due since the last batch."""
    flights: list[Flight] = []
    number, sent_s = 0, started_s
    while True:
        now_s = time.time()
        number = max(number, int((now_s - started_s - FLIGHT_S[1]) / EVERY_S))  # after the computer has slept
        while (start_s := started_s + number * EVERY_S) <= now_s:
            flights += take_off(site, number, start_s)
            number += 1
        flights = [flight for flight in flights if flight.time_s[-1] > sent_s]
        yield [
            {
                "track_id": flight.name,
                "timestamp": flight.time_s[n],
                **dict(zip("xyz", flight.position_m[n], strict=True)),
            }
            for flight in flights
            for n in np.flatnonzero((flight.time_s > sent_s) & (flight.time_s <= now_s))
        ]
        sent_s = now_s


def take_off(site: Site, number: int, start_s: float) -> list[Flight]:
    """A lone flyer or a flock."""
    with reading() as session:
        assets = zones(session, site.id)
    seed = int(start_s) + site.id
    random, aimed = np.random.default_rng(seed), assets and number % AIMED_EVERY == 3
    label = UNAIMED[number % len(UNAIMED)]
    if aimed:
        label = BIG_RAPTOR if site.kind == "wind_farm" else OTHER_BIRD
    flown = simulate(8, seed, "radar", duration_s=FLIGHT_S, rate_hz=RATE_HZ, only=[label])
    tracks = flown.tracks.take(flown.group == flown.group[0])
    leader_m = tracks.position_m[: tracks.lengths[0]]
    if aimed:
        shift_m = heart(assets[random.integers(len(assets))]) - leader_m[-5 * RATE_HZ]
    else:
        shift_m = [*random.uniform(-FIELD_M, FIELD_M, 2), random.uniform(*PASSING_HEIGHT_M)] - leader_m.mean(axis=0)
    columns = tracks.time_s - tracks.start_s[0] + start_s, moved(tracks.position_m, shift_m).round(1)
    parts = zip(*(np.split(column, tracks.offsets[1:-1]) for column in columns), strict=True)
    return [Flight(f"sim-{int(start_s) % 100_000}-{n}", *part) for n, part in enumerate(parts, 1)]


def moved(position_m: np.ndarray, shift_m: np.ndarray) -> np.ndarray:
    return np.maximum(position_m + shift_m, (-np.inf, -np.inf, LOWEST_M))


def heart(asset: Asset) -> np.ndarray:
    return asset.middle_m + np.array([0, 0, 70]) if isinstance(asset, Runway) else asset.hub_m
