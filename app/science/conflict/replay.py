"""Recorded tracks fed to the live step, each as if it were alone in the sky."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.progress import Progress, part, silent
from app.science.conflict.open_tracks import Batch, OpenTrack
from app.science.conflict.rules import Level
from app.science.conflict.step import Guard, step
from app.science.flight.tracks import Tracks

TICK_S = 0.25  # how often the imagined sensor posts
SAMPLES_AT_ONCE = 200_000  # bounds memory
TICKS_PER_REPORT = 1000
LEAST_SHARE = 0.05  # of the risk that earns a watch; less is not recorded


@dataclass(frozen=True)
class Risks:
    """A row for each time that a track was a risk to an asset, in order of track, asset and time."""

    track: np.ndarray
    asset: np.ndarray
    time_s: np.ndarray
    risk: np.ndarray

    def firsts(self, rows: np.ndarray) -> np.ndarray:
        """The number of the first row of each track and asset, among those that the mask `rows` picks."""
        picked = np.flatnonzero(rows)
        return picked[(np.diff(self.track[picked], prepend=-1) != 0) | (np.diff(self.asset[picked], prepend=-1) != 0)]


def replay(tracks: Tracks, guard: Guard, progress: Progress = silent) -> Risks:
    guard = replace(guard, alone=True)
    found: list[tuple[np.ndarray, ...]] = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))]
    for rows, some in tracks.in_parts(SAMPLES_AT_ONCE):
        watch = part(progress, rows.start / len(tracks), rows.stop / len(tracks))
        found += [(rows.start + track, *rest) for track, *rest in _together(some, guard, watch)]
    track, asset, age_s, risk = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((age_s, asset, track))
    return Risks(track[order], asset[order], (tracks.start_s[track] + age_s)[order], risk[order])


def raised(risks: Risks, guard: Guard) -> tuple[Risks, np.ndarray]:
    """The rows at which a track first reaches each level for an asset, and those levels."""
    rules = [guard.rules.of(asset) for asset in guard.assets]
    thresholds = np.array([(rule.watch, rule.warn, rule.stop) for rule in rules]).T
    firsts = [risks.firsts(risks.risk >= threshold[risks.asset]) for threshold in thresholds]
    level = np.repeat([Level.WATCH, Level.WARN, Level.STOP], [len(rows) for rows in firsts])
    order = np.argsort(np.concatenate(firsts), kind="stable")
    rows = np.concatenate(firsts)[order]
    return Risks(risks.track[rows], risks.asset[rows], risks.time_s[rows], risks.risk[rows]), level[order]


def _together(tracks: Tracks, guard: Guard, progress: Progress) -> Iterator[tuple[np.ndarray, ...]]:
    """Starts all the tracks at time 0, so that each step judges many. Yields track, asset, age and risk."""
    owner = tracks.owner
    tracks = replace(tracks, time_s=tracks.time_s - tracks.start_s[owner])
    least = LEAST_SHARE * np.array([guard.rules.of(asset).watch for asset in guard.assets])
    tick_s = np.ceil(tracks.time_s.round(3) / TICK_S) * TICK_S
    order = np.argsort(tick_s, kind="stable")
    state: dict[Hashable, OpenTrack] = {}
    ticks = np.split(order, np.flatnonzero(np.diff(tick_s[order])) + 1)
    for done, samples in enumerate(ticks):
        if done % TICKS_PER_REPORT == 0:
            progress(done / len(ticks), "Replaying tracks")
        which, first, counts = np.unique(owner[samples], return_index=True, return_counts=True)
        keys, now_s = which.tolist(), tick_s[samples[0]]
        batch = Batch(keys, tracks.take(which, counts, samples[first] - tracks.offsets[which]))
        # A track's assessment changes only with its own samples, so the others are left out of the step.
        stepped, seen, _ = step({key: state[key] for key in keys if key in state}, batch, now_s, guard)
        state |= stepped
        row, asset = np.nonzero(seen.risk >= least)
        yield np.array(seen.keys)[row], asset, np.full(len(row), now_s), seen.risk[row, asset]
