"""Makes a release's sample data folder, all simulated: `python -m tests.released.populate`. Never remake an old one."""

import json
import shutil
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests import servers
from tests.alerts.field import Farm
from tests.hazards.strike_files import HEADER, ROWS
from tests.surveys.flights import Survey
from tests.tracks.files import flights, listed, upload

RECORDED = (
    *("members", "sensors", "tokens", "assets", "alert-settings", "alerts/1", "species"),
    *("uploads", "tracks?limit=1000", "tracks/1", "trainings/1", "models", "models/in-use"),
    *("surveys/1/frames", "surveys/1/sightings", "surveys/1/results", "strikes", "dispersals"),
)


def populate(server):
    site = server.new_site(name="Simulated site")
    username, password = site.account("ornithologist", "operator")
    person = server.signed_in(username, password, below="sites/1/")
    upload(site, flights(160, seed=5, labelled=True))
    site.finished(person.ok("POST", "trainings")["job"]["id"])
    site.settle()
    person.ok("POST", "models/1/promote")
    site.finished(person.ok("POST", "reclassification")["id"])
    person.ok("POST", "labels", {"track_ids": [1], "label": "other_bird", "species": "White stork", "note": "naïve"})
    Survey(site).with_predictions()
    site.admin.ok("POST", "strike-imports?name=strikes.csv", content="\n".join([HEADER, *ROWS[:5]]))
    site.admin.ok("POST", "dispersals", {"method": "dog", "species": "Mallard"})
    site.admin.ok("POST", "species", {"name": "White stork", "target": True})

    farm = Farm(site, track_gap_s=2).__enter__()
    number = farm.threaten()
    farm.story(number, "raised")
    person.ok("POST", f"alerts/{number}/acknowledge")
    farm.radar.birds.clear()
    farm.story(number, "cleared")
    servers.until(lambda: len(listed(site)) > 160)
    farm.radar.unplug()
    site.admin.ok("DELETE", f"feeds/{farm.radar.id}")
    site.settle()
    answers = {path: site.admin.ok("GET", path) for path in RECORDED}
    return {"username": username, "password": password, "token": server.token, "answers": answers}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with servers.Server(folder) as running:
            (Path(folder) / "expected.json").write_text(json.dumps(populate(running)))
        for disposable in ("cache", "scratch"):
            shutil.rmtree(running.data_dir / disposable)
        with tarfile.open(Path(__file__).with_name(f"{version('wingward')}.tar.xz"), "x:xz") as archive:
            for name in ("data", "expected.json"):
                archive.add(Path(folder) / name, name)
