from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from tests.tracks.files import exported, flights, listed, upload

# Around midnight on the day that Dutch clocks go forward: 23:30 on the 28th, 00:30 and 03:30 on the 29th.
MIDNIGHT = """track_id,timestamp,x,y,z,label
A,2026-03-28T22:30:00Z,0,1000,30,big_raptor
B,2026-03-28T23:30:00Z,0,0,-3,big_raptor
C,2026-03-29T01:30:00Z,0,0,2000,aircraft
"""


def test_overview_and_filters_use_the_sites_days_and_hours(any_site):
    upload(any_site, MIDNIGHT)

    overview = any_site.admin.ok("GET", "overview")

    assert [(row["at"], row["label"], row["count"]) for row in overview["by_day"]] == [
        ("2026-03-28", "big_raptor", 1),
        ("2026-03-29", "aircraft", 1),
        ("2026-03-29", "big_raptor", 1),
    ]
    assert [row["at"] for row in overview["by_hour"]] == [0, 3, 23]
    assert [row["at"] for row in overview["by_height"]] == [-25, 25, 500]
    assert sorted(cell["count"] for cell in overview["density"]) == [1, 2]
    assert [track["name"] for track in listed(any_site, since="2026-03-29", until="2026-03-29")] == ["B", "C"]
    assert [track["name"] for track in listed(any_site, above_m=0, below_m=100)] == ["A"]
    assert listed(any_site, name="%") == []


def test_overview_agrees_with_the_list(site):
    upload(site, flights(40))
    tracks, overview = listed(site), site.admin.ok("GET", "overview")

    hours = (datetime.fromisoformat(t["started_at"]).astimezone(ZoneInfo("Europe/Amsterdam")).hour for t in tracks)

    assert overview["by_label"] == Counter(track["label"] for track in tracks)
    by_hour = {(row["at"], row["label"]): row["count"] for row in overview["by_hour"]}
    assert by_hour == Counter(zip(hours, (track["label"] for track in tracks), strict=True))


def test_csv_holds_corrections_and_keeps_text_as_text(any_site):
    upload(any_site, flights())
    first = listed(any_site)[0]
    any_site.admin.ok("POST", "labels", {"track_ids": [first["id"]], "label": "clutter", "note": "=1+1"})

    table = exported(any_site)

    row = table.row(by_predicate=pl.col("id") == first["id"], named=True)
    assert (row["label"], row["label_source"], row["labelled_by"]) == ("clutter", "person", "token:tests")
    assert (row["predicted"], row["model"], row["note"]) == (first["predicted"], "starter model", "'=1+1")
    assert (len(table), len(exported(any_site, label="clutter"))) == (12, 1)


def test_geojson_is_longitude_latitude_and_height_above_sea(site):
    assert site.admin.ok("GET", "tracks.geojson")["features"] == []
    upload(site, MIDNIGHT + "A,2026-03-28T22:30:01Z,0,1010,31,big_raptor\n")

    features = {
        one["properties"]["track_id"]: one["geometry"] for one in site.admin.ok("GET", "tracks.geojson")["features"]
    }

    assert features["A"]["type"] == "LineString"
    assert features["A"]["coordinates"][0] == pytest.approx([6.81, 53.458985, 42], abs=1e-5)
    assert features["B"] == {"type": "Point", "coordinates": [6.81, 53.45, 9]}


def test_samples_export_moves_tracks_and_peoples_labels_to_another_site(server, site):
    upload(site, flights(520))  # more than one chunk
    site.admin.ok("POST", "labels", {"track_ids": [listed(site)[0]["id"]], "label": "clutter"})
    other = server.new_site()

    upload(other, site.admin.get("samples.csv").content)

    assert Counter(track["source"] for track in listed(other)) == {"file": 1, "model": 519}
    assert exported(other, "samples.csv").equals(exported(site, "samples.csv"))
    assert len(site.admin.ok("GET", "tracks.geojson")["features"]) == 520
