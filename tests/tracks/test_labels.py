from concurrent.futures import ThreadPoolExecutor

import polars as pl

from tests.tracks.files import flights, listed, upload


def label(client, track_ids, name, **more):
    return client.ok("POST", "labels", {"track_ids": track_ids, "label": name, **more})


def undo(client, labels):
    return client.post("labels/undo", json={"label_ids": [one["id"] for one in labels]})


def filled(site, count=12):
    upload(site, flights(count))
    return [track["id"] for track in listed(site)]


def test_label_outranks_the_model_and_undo_adds_to_history(any_site):
    first, *_ = filled(any_site)
    person = any_site.person("ornithologist")
    label(person, [first], "other_bird", species="ciconia ciconia", note="long neck")
    slip = label(person, [first], "aircraft")
    assert (listed(any_site)[0]["label"], listed(any_site)[0]["species"]) == ("aircraft", None)

    assert undo(person, slip).status_code == 201

    report = person.ok("GET", f"tracks/{first}")
    assert [report["track"][key] for key in ("label", "source", "species")] == ["other_bird", "person", "White stork"]
    assert [(row["label"], row["undoes_id"]) for row in report["history"]] == [
        ("other_bird", None),
        ("aircraft", None),
        (None, slip[0]["id"]),
    ]
    assert undo(person, slip).status_code == 409


def test_undo_is_ones_own_and_leaves_a_later_label_standing(site):
    first, *_ = filled(site)
    one, other = site.person("ornithologist"), site.person("ornithologist")
    mine = label(one, [first], "clutter")
    label(other, [first], "aircraft")
    assert listed(site, status="disputed")[0]["id"] == first

    assert undo(other, mine).status_code == 403
    assert undo(one, mine).status_code == 201
    assert (listed(site)[0]["label"], listed(site, status="disputed")) == ("aircraft", [])


def test_two_people_labelling_at_once_lose_nothing(any_site):
    ids = filled(any_site)

    def work(name):
        person = any_site.person("ornithologist")
        for turn in range(8):
            label(person, ids[:: 1 if turn % 2 else -1], name)

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, ["clutter", "aircraft"]))

    for track_id in ids[::4]:
        report = any_site.admin.ok("GET", f"tracks/{track_id}")
        assert len(report["history"]) == 16
        assert (report["track"]["label"], report["track"]["disputed"]) == (report["history"][-1]["label"], True)


def test_bulk_label_is_all_or_nothing_and_stays_within_the_site(server, site):
    ids, foreign = filled(site), filled(server.new_site())

    refused = site.admin.post("labels", json={"track_ids": [*ids, foreign[0]], "label": "clutter"})

    assert (refused.status_code, listed(site, status="reviewed")) == (404, [])
    assert site.admin.get(f"tracks/{foreign[0]}").status_code == 404


def test_confirming_a_files_class_keeps_its_species(site):
    upload(site, flights().with_columns(label=pl.lit("big_raptor"), species=pl.lit("Red kite")))
    first, second, *_ = (track["id"] for track in listed(site))

    label(site.admin, [first], "big_raptor")
    label(site.admin, [second], "other_bird")

    assert [track["species"] for track in listed(site, status="reviewed")] == ["Red kite", None]


def test_queue_puts_doubt_first_and_mixes_in_random_draws(any_site):
    filled(any_site, 40)
    doubtful = [track["id"] for track in any_site.admin.ok("GET", "tracks?order=priority")["items"]]
    drawn = any_site.admin.ok("GET", "review?queue=audit")["track_ids"]

    queue = any_site.admin.ok("GET", "review?limit=40")["track_ids"]

    assert queue[:4] == doubtful[:4]
    assert drawn[0] in queue[:5]
    assert sorted(queue) == sorted(doubtful)
    label(any_site.admin, queue[:5], "unsure")
    rest = any_site.admin.ok("GET", "review?limit=40")
    assert (set(rest["track_ids"]), rest["total"]) == (set(queue[5:]), 35)


def test_second_opinion_is_for_others_labels_and_changes_none(any_site):
    first, *_ = filled(any_site)
    one, other = any_site.person("ornithologist"), any_site.person("ornithologist")
    label(one, [first], "big_raptor")
    assert [person.ok("GET", "review?queue=second")["track_ids"] for person in (one, other)] == [[], [first]]

    label(other, [first], "other_bird", blind=True)

    assert (listed(any_site)[0]["label"], listed(any_site)[0]["disputed"]) == ("big_raptor", True)
    assert other.ok("GET", "review?queue=second")["total"] == 0
