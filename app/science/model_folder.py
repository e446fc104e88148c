"""A model on disk: a folder with its arrays in safetensors, and a manifest that describes and hashes them."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from app.errors import BadInput

MANIFEST, ARRAYS = "manifest.json", "model.safetensors"
CHECKSUM = "manifest_sha256"  # one wrong digit in a threshold would otherwise pass unseen

Arrays = Mapping[str, np.ndarray]


def write(folder: Path, noun: str, version: int, entries: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    """Write a model made by `wingward NOUN train`, and return its manifest."""
    packed = safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})
    head = {"format": f"wingward-{noun}", "version": version, "sha256": hashlib.sha256(packed).hexdigest()}
    manifest = json.loads(json.dumps(head | entries))
    manifest[CHECKSUM] = _checksum(manifest)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / ARRAYS).write_bytes(packed)
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")
    return manifest


@contextmanager
def reading(folder: Path, noun: str, version: int) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """The checked manifest and arrays. An entry that the block finds missing is reported as a bad folder."""
    try:
        manifest, packed = json.loads((folder / MANIFEST).read_bytes()), (folder / ARRAYS).read_bytes()
        if manifest["format"] != f"wingward-{noun}":
            raise BadInput(f"{folder} holds another kind of model, not one from `wingward {noun} train`.")
        if manifest["version"] > version:
            raise BadInput(f"The model in {folder} needs a newer Wingward.")
        if manifest[CHECKSUM] != _checksum(manifest):
            raise BadInput(f"{folder / MANIFEST} is damaged or has been edited. Copy or train the model again.")
        if hashlib.sha256(packed).hexdigest() != manifest["sha256"]:
            raise BadInput(f"{folder / ARRAYS} is damaged: it does not match its manifest. Copy or train it again.")
        yield manifest, safetensors.numpy.load(packed)
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError, RuntimeError) as error:
        raise BadInput(f"{folder} is not a model as `wingward {noun} train` writes them: {error}") from error


def _checksum(manifest: dict[str, Any]) -> str:
    entries = {name: value for name, value in manifest.items() if name != CHECKSUM}
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()


def under(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """The arrays named `prefix/...`, by the rest of their names."""
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
