"""A model on disk: a folder with its arrays in safetensors, and a manifest that describes them."""

import functools
import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from app.errors import BadInput
from app.science.flight.cascade import Cascade
from app.science.flight.features import FAMILIES
from app.science.flight.stage import Stage
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD
from app.science.selection.classifiers import Classifier

FORMAT, VERSION = "wingward-tracks", 1
MANIFEST, ARRAYS = "manifest.json", "model.safetensors"
STARTER = Path(__file__).with_name("starter")


def save(model: Cascade, folder: Path) -> dict[str, Any]:
    """Write the model into `folder`, and return its manifest."""
    stages = {"bird": model.bird, "raptor": model.raptor} | model.extras
    arrays = {
        f"{name}/{key}": np.ascontiguousarray(array)
        for name, stage in stages.items()
        for key, array in (stage.classifier.arrays | {"examples": stage.examples}).items()
    }
    packed = safetensors.numpy.save(arrays)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "sha256": hashlib.sha256(packed).hexdigest(),
        "classes": [AIRCRAFT, BIG_RAPTOR, OTHER_BIRD],
        "band_edges_m": model.band_edges_m,
        "info": model.info,
        "stages": {
            name: {
                "classifier": stage.classifier.kind,
                "threshold": float(stage.threshold),
                "calibration": [float(value) for value in stage.calibration],
                "features": stage.features,
            }
            for name, stage in stages.items()
        },
    }
    text = json.dumps(manifest, indent=1) + "\n"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ARRAYS).write_bytes(packed)
    (folder / MANIFEST).write_text(text, "utf-8")
    return json.loads(text)


def load(folder: Path) -> Cascade:
    try:
        manifest, packed = json.loads((folder / MANIFEST).read_bytes()), (folder / ARRAYS).read_bytes()
        if manifest["format"] != FORMAT:
            raise BadInput(f"{folder} holds another kind of model, not one for tracks.")
        if manifest["version"] > VERSION:
            raise BadInput(f"The model in {folder} needs a newer Wingward.")
        if hashlib.sha256(packed).hexdigest() != manifest["sha256"]:
            raise BadInput(f"{folder / ARRAYS} is damaged: it does not match its manifest. Copy or train it again.")
        arrays = safetensors.numpy.load(packed)
        stages = {name: _stage(name, entry, arrays) for name, entry in manifest["stages"].items()}
        bird, raptor = stages.pop("bird"), stages.pop("raptor")
        model = Cascade(bird, raptor, manifest["info"], stages, tuple(manifest["band_edges_m"]))
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise BadInput(f"{folder} is not a track model, as `wingward tracks train` writes them: {error}") from error
    if unknown := set(model.features).difference(*FAMILIES.values()):
        raise BadInput(f"The model in {folder} uses features that this Wingward lacks: {', '.join(sorted(unknown))}.")
    return model


@functools.cache
def starter() -> Cascade:
    """The model that ships with Wingward. It has seen only simulated flights."""
    return load(STARTER)


def _stage(name: str, entry: dict[str, Any], arrays: dict[str, np.ndarray]) -> Stage:
    own = {key.removeprefix(f"{name}/"): array for key, array in arrays.items() if key.startswith(f"{name}/")}
    examples = own.pop("examples")
    slope, intercept = entry["calibration"]
    classifier = Classifier(entry["classifier"], own)
    return Stage(tuple(entry["features"]), classifier, entry["threshold"], (slope, intercept), examples)
