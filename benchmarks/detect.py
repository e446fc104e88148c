"""From a 20 MP file to named boxes, against SAHI with YOLO11n; and on small, large, empty and crowded frames."""

import math
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from app.formats.annotations import AnnotatedFrame, read_folder
from app.formats.images import encode_jpeg, read_image
from app.science.vision.boxes import centres, extents, holds
from app.science.vision.searching import Search, searcher
from tests.detection.fields import annotated, matched, sides, write

TARGET, MOST_GB, LEAST_F1 = 4, 2, 0.9
PEER = "WINGWARD_PEER_PYTHON"
SIZES = {"1,000 px": (1000, 1000), "20 MP": (5472, 3648), "48 MP": (8000, 6000)}
CROWD = 1000
GROUND_PX = 200


def run(data: Path | None) -> bool:
    if not (peer := os.environ.get(PEER)):
        sys.exit(f"Make a separate environment with `pip install sahi ultralytics`, and set {PEER} to its python.")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        folder, began = data / "livestock" if data else _simulated(scratch), time.perf_counter()
        training = [sys.executable, "-m", "app", "survey", "train", folder / "train", "--out", scratch / "model"]
        subprocess.run(training, check=True, stderr=subprocess.DEVNULL)
        print(f"Trained on {'real' if data else 'simulated'} frames in {time.perf_counter() - began:.0f} s")
        find, test, file = searcher(scratch / "model"), read_folder(folder / "test"), scratch / "frame.jpg"
        print(f"F1 with the right species, on {len(test)} test frames: {(f1 := _f1(find, test)):.3f}")
        for label, size in SIZES.items():
            for animals in (0, CROWD):
                seconds, found = _timed(find, _crowded(test[0], size, animals), file)
                print(f"{label} with {animals:,} animals: {seconds:.2f} s, {found:,} found")
        ours_s, found = _timed(find, _tiled(read_image(test[0].path), SIZES["20 MP"]), file)
        peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
        peer_s = _peer_s(peer, file)
    print(f"20 MP tiled from a test frame: {ours_s:.2f} s, {found:,} found; SAHI with YOLO11n: {peer_s:.2f} s")
    print(f"Detection is {peer_s / ours_s:.1f}× as fast as SAHI (target {TARGET}×), in {peak_gb:.2f} GB at most")
    return peer_s / ours_s >= TARGET and peak_gb < MOST_GB and f1 >= LEAST_F1


def _simulated(folder: Path) -> Path:
    for seed, part in ((0, "train"), (10, "test")):
        write(folder / part, annotated([{"cattle": 2, "Canada goose": 2}] * 8, seed))
    return folder


def _f1(find: Search, frames: list[AnnotatedFrame]) -> float:
    hits = boxes = 0
    for frame in frames:
        found, truth = find(read_image(frame.path), None), frame.boxes or []
        boxes += len(truth) + len(found.boxes)
        for species in {box.species for box in truth}:
            named = np.array([name == species for name in found.species], bool)
            hits += matched([box for box in truth if box.species == species], found.boxes[named])
    return 2 * hits / boxes


def _timed(find: Search, pixels: np.ndarray, file: Path) -> tuple[float, int]:
    file.write_bytes(encode_jpeg(pixels, quality=92))
    times = []
    for _ in range(3):
        began = time.perf_counter()
        found = find(read_image(file), None)
        times.append(time.perf_counter() - began)
    return statistics.median(times), len(found.boxes)


def _peer_s(python: str, file: Path) -> float:
    offline = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": str(file.parent)}
    command = [python, Path(__file__).with_name("_sahi_peer.py").resolve(), file]
    done = subprocess.run(command, check=True, env=os.environ | offline, stdout=subprocess.PIPE, text=True)
    return statistics.median(map(float, done.stdout.splitlines()[-1].split()))


def _tiled(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.pad(pixels, [(0, size[1] - len(pixels)), (0, size[0] - pixels.shape[1]), (0, 0)], "symmetric")


def _crowded(frame: AnnotatedFrame, size: tuple[int, int], animals: int) -> np.ndarray:
    """A piece of the frame's bare ground repeated, with its animals pasted on in rows."""
    image, boxes, rng = read_image(frame.path), sides(frame.boxes), np.random.default_rng(0)
    corners = rng.integers(0, np.subtract(frame.size, GROUND_PX), (200, 2))
    left, top = corners[holds(np.hstack([corners - 30, corners + GROUND_PX + 30]), centres(boxes)).sum(1).argmin()]
    pixels = _tiled(image[top : top + GROUND_PX, left : left + GROUND_PX], size)
    across = math.ceil(animals**0.5) or 1
    pitch = min(size) // across
    side = min(pitch, round(1.5 * extents(boxes).max()))
    corners = (centres(boxes) - side / 2).clip(0, np.subtract(frame.size, side)).astype(int)
    for number in range(animals):
        (left, top), (y, x) = corners[number % len(corners)], np.multiply(divmod(number, across), pitch)
        pixels[y : y + side, x : x + side] = image[top : top + side, left : left + side]
    return pixels
