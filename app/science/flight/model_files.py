"""A cascade as a model folder, and the starter model."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from app.errors import BadInput
from app.science import model_folder
from app.science.flight.cascade import Cascade
from app.science.flight.committee import Committee
from app.science.flight.features import FAMILIES
from app.science.flight.stage import Stage
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD
from app.science.selection.classifiers import Classifier

NOUN, VERSION = "tracks", 1
STARTER = Path(__file__).with_name("starter")


def save(model: Cascade, folder: Path) -> dict[str, Any]:
    """Write the model into `folder`, and return its manifest."""
    stages = {"bird": model.bird, "raptor": model.raptor} | model.extras
    arrays = {
        f"{name}/{key}": array
        for name, stage in stages.items()
        for key, array in (stage.classifier.arrays | {"examples": stage.examples}).items()
    }
    entries = {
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
    return model_folder.write(folder, NOUN, VERSION, entries, arrays)


def load(folder: Path) -> Cascade:
    with model_folder.reading(folder, NOUN, VERSION) as (manifest, arrays):
        stages = {name: _stage(entry, model_folder.under(name, arrays)) for name, entry in manifest["stages"].items()}
        bird, raptor = stages.pop("bird"), stages.pop("raptor")
        model = Cascade(bird, raptor, manifest["info"], stages, tuple(manifest["band_edges_m"]))
    if unknown := set(model.features).difference(*FAMILIES.values()):
        raise BadInput(f"The model in {folder} uses features that this Wingward lacks: {', '.join(sorted(unknown))}.")
    return model


@functools.cache
def starter() -> Cascade:
    """The model that ships with Wingward. It has seen only simulated flights."""
    return load(STARTER)


def _stage(entry: dict[str, Any], own: dict[str, np.ndarray]) -> Stage:
    examples = own.pop("examples")
    slope, intercept = entry["calibration"]
    classifier = Committee(own) if entry["classifier"] == Committee.kind else Classifier(entry["classifier"], own)
    return Stage(tuple(entry["features"]), classifier, entry["threshold"], (slope, intercept), examples)
