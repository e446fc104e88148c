"""Comparing what the API counts with what the database holds."""

from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import NullPool, create_engine, text

from app.db import sqlite_url


def stored(site):
    """The site's tracks, newest first, straight from its database."""
    url = site.server.env.get("WINGWARD_DATABASE_URL", "").replace("postgresql:", "postgresql+psycopg:")
    query = text("SELECT * FROM tracks WHERE site_id = :id ORDER BY start_s DESC, id DESC")
    with create_engine(url or sqlite_url(site.server.data_dir), poolclass=NullPool).connect() as connection:
        return connection.execute(query, {"id": site.id}).all()


def assert_exact(site, total):
    rows, overview = stored(site), site.admin.ok("GET", "overview")
    zone = ZoneInfo(site.server.owner.ok("GET", f"sites/{site.id}")["timezone"])
    places = {
        "by_day": lambda row: str(datetime.fromtimestamp(row.start_s, zone).date()),
        "by_hour": lambda row: datetime.fromtimestamp(row.start_s, zone).hour,
        "by_height": lambda row: np.clip(row.height_m // 25 * 25, -25, 500),
    }
    for name, place in places.items():
        counted = {(one["at"], one["label"]): one["count"] for one in overview[name]}
        assert counted == Counter((place(row), row.label) for row in rows)
    assert overview["total"] == len(rows) == total == sum(cell["count"] for cell in overview["density"])
    assert overview["by_starter"] == sum(row.model_id is None for row in rows)
    assert site.admin.ok("GET", "review")["total"] == sum(not row.reviewed for row in rows)
    filters = {
        "": lambda row: True,
        "status=reviewed": lambda row: row.reviewed,
        "status=corrected": lambda row: row.label not in (row.predicted, "unsure"),
        "predicted=big_raptor": lambda row: row.predicted == "big_raptor",
        "species=Red kite": lambda row: row.species == "Red kite",
        "name=SIMULATED-2": lambda row: row.name.startswith("simulated-2"),
    }
    for query, passes in filters.items():
        page = site.admin.ok("GET", f"tracks?limit=1000&{query}")
        assert [one["id"] for one in page["items"]] == [row.id for row in rows if passes(row)]
        assert page["total"] == len(page["items"])
