"""A small simulated flight, and a survey to send it to."""

import functools
import io
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

from app.formats.annotation_export import write_csv
from app.science.geodesy import Origin
from app.surveys import simulator
from tests.servers import until

ORIGIN = Origin(53.45, 6.81)  # that of every test site
SIZE = (800, 600)
ANIMALS = [
    simulator.Animal("cattle", 4, 8, 0.3),
    simulator.Animal("cattle", 9, 12, 2.0),
    simulator.Animal("cattle", 18, 4, 1.0),
    simulator.Animal("white-tailed deer", 14, 15, 1.0),
]


@functools.cache
def shots(day=4):
    """Six frames, each of which shows every animal. The second line's yaw tags are 180° out."""
    route, start = simulator.lawnmower(2, 3, 20, 9), datetime(2026, 5, day, 7, tzinfo=UTC)
    return list(simulator.fly(simulator.grass(90, 90, seed=2), ANIMALS, route, ORIGIN, start, SIZE, yaw_error_deg=180))


def frames(day=4):
    return {shot.name: shot.jpeg for shot in shots(day)}


def boxes(change=lambda box: box):
    annotated = [(shot.name, SIZE, list(filter(None, map(change, shot.boxes.values())))) for shot in shots()]
    return {"boxes.csv": b"".join(write_csv(lambda: annotated, ["cattle"]))}


def checked_empty(names):
    """Annotations that mark these frames as checked, so that no detector is started on them."""
    return {"empty.csv": b"".join(write_csv(lambda: [(name, SIZE, []) for name in names], ["cattle"]))}


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


class Survey:
    def __init__(self, site, name="Infield"):
        self.site, self.id = site, site.admin.ok("POST", "surveys", {"name": name})["id"]
        self.client = site.server.client(site.server.token, f"sites/{site.id}/surveys/{self.id}/")
        self.ok, self.url = self.client.ok, f"{site.url}/surveys/{self.id}"

    def offer(self, files, stamp=None):
        offers = [{"name": name, "size_bytes": len(content), "stamp": stamp} for name, content in files.items()]
        return self.ok("POST", "files", {"files": offers})

    def upload(self, files, stamp=None):
        for file, content in zip(self.offer(files, stamp), files.values(), strict=True):
            if file["verdict"] == "arriving":
                offset = file["received_bytes"]
                self.ok("PUT", f"files/{file['id']}", params={"offset": offset}, content=content[offset:])
        return self.settled()

    def with_predictions(self):
        """Gives it the flight, and every box on it as unreviewed."""
        return self.upload(frames() | checked_empty(frames())).upload(boxes(lambda box: replace(box, score=0.8)))

    def settled(self):
        until(lambda: not self.ok("GET", "status")["busy"])
        assert self.ok("GET", "results")["survey"]["up_to_date"], self.site.server.log.read_text()[-3000:]
        return self

    def items(self, path, **filters):
        return self.ok("GET", path, params={"limit": 1000, **filters})["items"]

    def verdicts(self):
        return {file["name"]: (file["verdict"], file["reason"]) for file in self.items("files")}

    def tally(self, species):
        return next(row for row in self.settled().ok("GET", "results")["species"] if row["species"] == species)

    def counts(self, species):
        return tuple(self.tally(species)[state] for state in ("confirmed", "unreviewed"))

    def edit(self, *edits, **options):
        return self.ok("PATCH", "sightings", {"edits": edits, **options})
