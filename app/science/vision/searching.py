"""The one way to search a frame, with a model or without."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from app.science.vision.boxes import Found
from app.science.vision.candidates import find_candidates

Search = Callable[[np.ndarray, float | None], Found]
"""Takes an upright RGB frame, and its metres per pixel if they are known."""


def searcher(model: Path | None) -> Search:
    """The detector in the folder `model`, or else candidates, which spare loading PyTorch."""
    if model is None:
        return find_candidates
    from app.science.vision.detector import detect
    from app.science.vision.model_files import load_detector

    return partial(detect, load_detector(model))
