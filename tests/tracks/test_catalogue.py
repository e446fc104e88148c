"""Lists, totals and overviews come from the catalogue in memory, and must agree with the database at every moment."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from app.sites.schemas import ZONES
from app.tracks.catalogue import dated
from app.tracks.service import ranked
from tests.tracks.counts import assert_exact
from tests.tracks.files import flights, listed, upload


def test_counts_follow_every_change(any_site):
    site, reviewer = any_site, any_site.person("ornithologist")
    assert_exact(site, 0)
    upload(site, flights())
    assert_exact(site, 12)
    ids = [track["id"] for track in listed(site)]
    given = reviewer.ok("POST", "labels", {"track_ids": ids[:5], "label": "big_raptor", "species": "red kite"})
    assert_exact(site, 12)
    reviewer.ok("POST", "labels/undo", {"label_ids": [label["id"] for label in given[:2]]})
    assert_exact(site, 12)
    overlapping = upload(site, pl.concat([flights(labelled=True), flights(seed=2, labelled=True)]))
    assert_exact(site, 24)
    site.admin.ok("POST", f"uploads/{overlapping['id']}/withdraw")
    assert_exact(site, 12)
    site.admin.ok("POST", f"uploads/{overlapping['id']}/restore")
    assert_exact(site, 24)
    settings = {name: site.fields[name] for name in ("name", "kind", "latitude", "longitude", "ground_m")}
    site.server.owner.ok("PUT", f"sites/{site.id}", settings | {"timezone": "Pacific/Chatham"})
    assert_exact(site, 24)


def test_no_change_is_missed_while_people_label_and_read_at_once(any_site):
    upload(any_site, flights())

    def review(track):
        for label in ("clutter", "aircraft", "unsure"):
            any_site.admin.ok("POST", "labels", {"track_ids": [track["id"]], "label": label})
            assert track["id"] in [one["id"] for one in listed(any_site, label=label)]

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(review, listed(any_site)))
    assert_exact(any_site, 12)


@given(st.lists(st.integers(0, 5), max_size=30), st.integers(1, 10), st.integers(0, 35))
def test_a_page_is_a_slice_of_the_whole_order(times, limit, offset):
    ids = np.random.default_rng(0).permutation(len(times)).tolist()
    tracks = pl.LazyFrame({"start_s": times, "id": ids}, {"start_s": pl.Float64, "id": pl.Int32})
    oldest = [track_id for _, track_id in sorted(zip(times, ids, strict=True))]
    assert ranked(tracks, "oldest", limit, offset) == oldest[offset : offset + limit]
    assert ranked(tracks, "newest", limit, offset) == oldest[::-1][offset : offset + limit]


def test_every_zone_that_a_site_can_have_dates_its_tracks():
    start_s = 1_593_561_599.9
    for zone in ZONES.values():
        local = datetime.fromtimestamp(start_s, ZoneInfo(zone))
        assert dated(pl.DataFrame({"start_s": [start_s]}), zone).row(0)[1:] == (local.date(), local.hour), zone
