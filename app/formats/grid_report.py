"""A grid's folder: the results so far, and a Markdown report with the paper's tables and the misclassified crops."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from app.errors import BadInput
from app.formats.crops import CropFile, read_crop
from app.formats.images import encode_jpeg
from app.science.vision.boxes import UNKNOWN
from app.science.vision.plans import Grid, Result, cells
from app.science.vision.species import Crops

VERSION = 1
RESULTS = "results.json"


def read_results(folder: Path, crops: Crops) -> dict[str, Result]:
    if not (folder / RESULTS).exists():
        return {}
    try:
        stored = json.loads((folder / RESULTS).read_bytes())
        if stored["crops"] != _fingerprint(crops):
            raise BadInput(f"{folder} holds results for other crops. Give a new folder.")
        return {entry["trial"]: Result(**entry) for entry in stored["results"]}
    except (ValueError, KeyError, TypeError) as error:
        raise BadInput(f"{folder / RESULTS} does not hold a grid's results. Give a new folder.") from error


def write_results(folder: Path, crops: Crops, results: Mapping[str, Result]) -> None:
    stored = {"version": VERSION, "crops": _fingerprint(crops), "results": list(map(asdict, results.values()))}
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{RESULTS}.part"
    draft.write_text(json.dumps(stored), "utf-8")
    draft.replace(folder / RESULTS)


def write_report(folder: Path, grid: Grid, results: Mapping[str, Result], files: Sequence[CropFile]) -> None:
    lines = ["# Species networks"]
    measures = [f"{share * 100:g}%: {name}" for share in grid.shares for name in ("time", "accuracy", "kappa")]
    for table in grid.tables():
        rows = [
            [algorithm, value, *(cell for trial in trials for cell in cells(results[str(trial)]))]
            for algorithm, value, trials in table.rows
        ]
        lines += ["", f"## {table.title}", "", *_table(["Algorithm", table.heading, *measures], rows)]
    best = grid.best(results)
    assert best, "every grid has a network"
    counts = [[name, *map(str, row)] for name, row in zip(best.classes, best.confusion, strict=True)]
    lines += ["", f"## The best network: {best.trial}", "", *_table(["True species", *best.classes, UNKNOWN], counts)]
    lines += ["", "## Its misclassified crops", ""]
    (folder / "misclassified").mkdir(exist_ok=True)
    for number, said in best.mistakes:
        file, picture = files[number], f"misclassified/{number}.jpg"
        (folder / picture).write_bytes(encode_jpeg(read_crop(file.path)[0]))
        lines.append(f"- ![]({picture}) " + _plain(f"{file.path.name}: {file.species}, called {said}"))
    (folder / "report.md").write_text("\n".join(lines) + "\n", "utf-8")


def _table(header: list[str], rows: list[list[str]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield f"| {' | '.join(map(_plain, row))} |"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", text)


def _fingerprint(crops: Crops) -> str:
    digest = hashlib.sha256(json.dumps(crops.species).encode())
    for image in crops.images:
        digest.update(image.tobytes())
    return digest.hexdigest()
