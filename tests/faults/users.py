"""People and sensors at work on one site. Each piece of work gives a check that all it was promised still holds."""

import time
from datetime import datetime

import httpx2
import polars as pl

from app.formats.annotation_export import write_csv
from tests.alerts.field import HUBS, Farm
from tests.servers import Client, until
from tests.surveys.flights import SIZE, shots, zipped
from tests.tracks.files import flights, listed, send, upload

FILES, TRACKS_PER_FILE = 4, 3
TRAINING = {"preset": "paper", "selection": "all", "classifier": "tree"}


class PatientClient(Client):
    """Sends a request again when it breaks off or is refused for a passing reason, as a sensor or a person would."""

    def __init__(self, like):
        super().__init__(base_url=like.base_url, headers=like.headers, timeout=like.timeout, trust_env=False)
        self.resent = set()  # of those that change something

    def send(self, request, **options):
        def answer():
            try:
                response = Client.send(self, request, **options)
                no_room = response.status_code == 413 and "disk" in response.text
                if response.status_code not in (503, 507) and not no_room:
                    return response
            except httpx2.TransportError:
                pass
            if request.method != "GET":
                self.resent.add(request)
            return None

        return until(answer)


class Users:
    def __init__(self, site):
        site.admin = PatientClient(site.admin)
        self.site, self.ok = site, site.admin.ok
        upload(site, flights(20, seed=2))
        self.to_label = [track["id"] for track in listed(site)]
        upload(site, flights(120, seed=5, labelled=True))
        self.farm = Farm(site, track_gap_s=2)

    def items(self, path, **filters):
        return self.ok("GET", path, params={"limit": 1000, **filters})["items"]

    def upload_tracks(self, name, rng):
        accepted = {}
        for number in range(FILES):
            prefix = f"{name}-{number}-"
            rows = flights(TRACKS_PER_FILE, 3).with_columns(
                track_id=prefix + pl.col("track_id"), x=pl.col("x") + rng.random(), label=pl.lit("unsure")
            )
            accepted[prefix] = send(self.site.admin, rows, f"{prefix}.csv")["upload"]["id"]
            time.sleep(rng.uniform(0, 0.2))

        def check():
            for prefix, upload_id in accepted.items():
                read = self.ok("GET", f"uploads/{upload_id}")
                assert (read["state"], read["added"], read["repeated"]) == ("done", TRACKS_PER_FILE, 0), read
                tracks = listed(self.site, name=prefix)
                assert [track["upload_id"] for track in tracks] == [upload_id] * TRACKS_PER_FILE, tracks
                assert len(self.ok("GET", f"tracks/{tracks[0]['id']}")["history"]) == 1, "labelled twice by its file"

        return check

    def label(self, name, rng, over):
        track_id, saved = rng.choice(self.to_label), []
        while not saved or not over.wait(0.05):
            wanted = {"label": rng.choice(["clutter", "unsure"]), "note": f"{name}, {len(saved)}"}
            saved += self.ok("POST", "labels", {"track_ids": [track_id], **wanted})

        def check():
            report = self.ok("GET", f"tracks/{track_id}")
            history = {label["id"]: label for label in report["history"]}
            assert not [label for label in saved if history.get(label["id"]) != label], "labels are lost"
            assert report["track"]["label"] == history[max(history)]["label"], "the newest label does not stand"

        return check

    def watch(self, name, rng, over):
        """A bird sits in a rotor until its stop is shown after the fault. The operator acknowledges what they see."""
        turbine, shown, acknowledged = rng.choice(list(HUBS)), set(), set()
        self.farm.radar.birds[name] = HUBS[turbine]

        def stop_stands():
            since_s = time.time() if over.is_set() else None
            picture = self.farm.picture()
            for alert in picture["alerts"]:
                shown.add((alert["number"], alert["raised_s"]))
                if alert["number"] not in acknowledged:
                    self.ok("POST", f"alerts/{alert['number']}/acknowledge")
                    acknowledged.add(alert["number"])
            return since_s and any(track["name"] == name and track["level"] == "stop" for track in picture["tracks"])

        until(stop_stands)
        del self.farm.radar.birds[name]

        def check():
            assert shown, "no alert was raised"
            for number, raised_s in shown:
                story = self.ok("GET", f"alerts/{number}")
                stored_s = datetime.fromisoformat(story["alert"]["raised_at"]).timestamp()
                assert abs(stored_s - raised_s) < 0.001, f"alert {number} was lost, and its number used again"
                events = [event["what"] for event in story["events"]]
                assert events.count("raised") == 1, f"alert {number}: {events}"
                assert story["alert"]["acknowledged_by"], f"alert {number} has lost its acknowledgement"

        return check

    def survey(self, name, rng):
        """One frame by itself and two in an archive, each sent in two parts, with boxes on the first two."""
        frames = {shot.name: shot.jpeg + name.encode() for shot in shots()[:3]}  # new bytes, so each is stored anew
        marked = [(shot.name, SIZE, list(shot.boxes.values())) for shot in shots()[:2]]
        (first, jpeg), *rest = frames.items()
        files = {first: jpeg, "card.zip": zipped(dict(rest)), "boxes.csv": b"".join(write_csv(lambda: marked, []))}
        path = f"surveys/{self.ok('POST', 'surveys', {'name': name})['id']}"
        offers = [{"name": file, "size_bytes": len(content), "stamp": name} for file, content in files.items()]
        for file, content in zip(self.ok("POST", f"{path}/files", {"files": offers}), files.values(), strict=True):
            end = rng.randrange(len(content))
            while file["verdict"] == "arriving":
                start = file["received_bytes"]
                file = self.ok("PUT", f"{path}/files/{file['id']}?offset={start}", content=content[start:end])
                end = len(content)

        def check():
            verdicts = [(file["name"], file["verdict"], file["reason"]) for file in self.items(f"{path}/files")]
            assert [verdict for _, verdict, _ in verdicts] == ["accepted"] * (len(frames) + 2), verdicts
            assert len(self.items(f"{path}/frames")) == len(frames)
            assert len(self.items(f"{path}/sightings", state="confirmed")) == sum(len(boxes) for *_, boxes in marked)
            results = self.ok("GET", f"{path}/results")
            assert results["survey"]["up_to_date"]
            assert sum(row["confirmed"] for row in results["species"]) == len(shots()[0].boxes), results["species"]

        return check

    def train(self, name, rng):
        started = self.ok("POST", "trainings", TRAINING | {"seed": rng.randrange(1000)})

        def check():
            made = {training["id"]: training["model_id"] for training in self.items("trainings")}
            assert sorted(made.values()) == sorted(model["id"] for model in self.items("models")), made
            assert self.ok("GET", f"models/{made[started['id']]}/comparison")["job"]["state"] == "done"

        return check
