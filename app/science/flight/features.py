"""The two families of features, by name."""

from collections.abc import Sequence

import numpy as np

from app.science.flight import kinematic_features as kinematic
from app.science.flight import paper_features as paper
from app.science.flight.motion import Motion
from app.science.flight.tracks import Tracks

FAMILIES = {"kinematic": kinematic.NAMES, "paper": paper.NAMES}
SAMPLES_AT_ONCE = 200_000  # bounds memory, and keeps the work in the processor's cache


def features(
    tracks: Tracks, family: str = "kinematic", band_edges_m: tuple[float, ...] = paper.BAND_EDGES_M
) -> tuple[tuple[str, ...], np.ndarray]:
    """A family's names, and a float32 row for each track in which NaN means not measured."""
    return FAMILIES[family], measure(tracks, FAMILIES[family], band_edges_m)


def measure(tracks: Tracks, names: Sequence[str], band_edges_m: tuple[float, ...] = paper.BAND_EDGES_M) -> np.ndarray:
    """The named features, from either family."""
    matrix = np.empty((len(tracks), len(names)), np.float32)
    for rows, part in tracks.in_parts(SAMPLES_AT_ONCE):
        columns: dict[str, np.ndarray] = {}
        if not set(names).isdisjoint(kinematic.NAMES):
            columns |= zip(kinematic.NAMES, kinematic.kinematic_features(part, Motion.of(part)).T, strict=True)
        if not set(names).isdisjoint(paper.NAMES):
            columns |= zip(paper.NAMES, paper.paper_features(part, band_edges_m).T, strict=True)
        matrix[rows] = np.column_stack([columns[name] for name in names])
    matrix[np.isinf(matrix)] = np.nan
    return matrix
