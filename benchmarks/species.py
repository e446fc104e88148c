"""Training a species model from files: the default, against the drone paper's best ResNet-18 of Table 3."""

import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np

from app.formats.crops import list_crops, read_crops
from app.science.vision.plans import Recipe
from app.science.vision.recipes import epochs, start
from app.science.vision.species import classify, train_species
from app.surveys.simulator import COATS
from tests.detection.fields import crop_files, write

TARGET = 30
TIMED_EPOCHS = 4  # the first warms up; every later one costs the same, so the rest are counted at their median


def run(data: Path | None) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = data / "crops" if data else _simulated(Path(scratch))
        times = []
        for _ in range(4):  # the first may download the weights
            began = time.perf_counter()
            model = train_species(crops := read_crops(list_crops([folder / "train"])))
            times.append(time.perf_counter() - began)
        test = read_crops(list_crops([folder / "test"]))
    ours_s, accuracy = statistics.median(times[1:]), np.equal(classify(model, test.images, test.sizes)[0], test.species)
    print(f"{len(crops.images)} {'real' if data else 'simulated'} crops of {len(model.namer.classes)} species")
    print(f"Default: {ours_s:.2f} s, and {accuracy.mean():.1%} right on {len(accuracy)} test crops")

    baseline = start(Recipe(), crops.species)
    ends = [time.perf_counter() for _ in islice(epochs(baseline, crops.images, crops.species), TIMED_EPOCHS)]
    baseline_s = float(np.median(np.diff(ends))) * Recipe.epochs
    print(f"{Recipe()}: {baseline_s:.0f} s, from the median of epochs 2 to {TIMED_EPOCHS}")
    print(f"Species training is {baseline_s / ours_s:.0f}× as fast as the paper's recipe (target {TARGET}×)")
    return baseline_s / ours_s >= TARGET


def _simulated(folder: Path) -> Path:
    for seed, part in enumerate(("train", "test")):
        write(folder / part, crop_files(COATS, 30, seed))
    return folder
