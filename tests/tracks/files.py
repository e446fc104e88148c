"""Simulated track files, and uploading them."""

import functools
import io

import numpy as np
import polars as pl

from app.formats.export import utc_times
from app.science.flight.simulator import simulate


@functools.cache
def flights(count=12, seed=1, labelled=False):
    """A row for each sample of simulated radar tracks, named simulated-SEED-NUMBER."""
    made = simulate(count, seed, "radar", duration_s=(15, 30))
    owner, tracks = made.tracks.owner, made.tracks
    columns = {"track_id": np.array([f"simulated-{seed}-{n:04}" for n in range(count)])[owner]}
    columns |= {"timestamp": utc_times(tracks.time_s), **dict(zip("xyz", tracks.position_m.round(2).T, strict=True))}
    if labelled:
        columns |= {"label": made.label[owner], "species": made.species[owner], "group": made.group[owner]}
    return pl.DataFrame(columns)


def send(client, content, name="flights.csv", **query):
    body = content.write_csv() if isinstance(content, pl.DataFrame) else content
    return client.ok("POST", "uploads", content=body, params={"name": name, **query})


def read(site, upload):
    """The upload once its job is done."""
    site.finished(upload["job"]["id"])
    return site.admin.ok("GET", f"uploads/{upload['id']}")


def upload(site, content, name="flights.csv", **query):
    return read(site, send(site.admin, content, name, **query)["upload"])


def listed(site, **filters):
    """The site's tracks, by name."""
    found = site.admin.ok("GET", "tracks", params={"limit": 1000, **filters})["items"]
    return sorted(found, key=lambda track: track["name"])


def exported(site, path="tracks.csv", **filters):
    return pl.read_csv(io.BytesIO(site.admin.get(path, params=filters).raise_for_status().content))
