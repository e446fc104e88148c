"""What a set of rules would have protected, and what it would have cost."""

from dataclasses import dataclass, replace

import numpy as np

from app.progress import Progress, silent
from app.science.conflict.entry import gaps_m
from app.science.conflict.replay import Risks, replay
from app.science.conflict.step import Guard
from app.science.flight.tracks import Tracks

NOTICE_S = 5.0  # an entry can be foreseen if the track began this long before the order was due
SUDDEN_S = 3.0  # any other must be stopped for within this long of entering
HOLD_S = 30.0  # how long a stop outlasts its last cause
GOLDEN_ANGLE_RAD = np.pi * (3 - np.sqrt(5))
SCALES = (1 / 16, 1 / 4, 1 / 2, 1, 2, 4, 16, 64)  # of the risk that earns a stop


@dataclass(frozen=True)
class Outcome:
    scale: float  # 1 is the rules as they are; at 2, a stop takes twice the risk
    entries: int  # of a target into a zone, that could be foreseen
    protected: int  # those with a stop order a whole lead time before
    sudden_entries: int
    sudden_stopped: int
    stop_orders: int  # one for each track and asset
    needless_orders: int  # those for a track that is no target
    minutes_stopped: float  # summed over the assets


def score(
    tracks: Tracks, is_target: np.ndarray, guard: Guard, progress: Progress = silent, hold_s: float = HOLD_S
) -> list[Outcome]:
    """The outcome at each of SCALES. `is_target` is (tracks), or (tracks, assets) where their rules differ."""
    risks, count = replay(tracks, guard, progress), len(guard.assets)
    is_target = np.broadcast_to(is_target.reshape(len(tracks), -1 if len(tracks) else 1), (len(tracks), count))
    track, asset, entered_s = _entries(tracks, is_target, guard)
    lead_s = np.array([each.lead_s for each in guard.assets])[asset]
    foreseeable = (entered_s - tracks.start_s[track]).round(3) >= lead_s + NOTICE_S
    due_s = np.where(foreseeable, entered_s - lead_s, entered_s + SUDDEN_S)
    stop = np.array([guard.rules.of(each).stop for each in guard.assets])[risks.asset]
    outcomes = []
    for scale in SCALES:
        stopping = risks.risk >= scale * stop
        orders = risks.firsts(stopping)
        in_time = _ordered_s(risks, orders, track * count + asset, count) <= due_s + 1e-3
        tallies = foreseeable, foreseeable & in_time, ~foreseeable, ~foreseeable & in_time
        entries, protected, sudden, stopped = (int(tally.sum()) for tally in tallies)
        needless = int((~is_target[risks.track[orders], risks.asset[orders]]).sum())
        minutes = _stopped_s(risks.asset[stopping], risks.time_s[stopping], hold_s) / 60
        outcomes.append(Outcome(scale, entries, protected, sudden, stopped, len(orders), needless, minutes))
    return outcomes


def turned(tracks: Tracks, turns: int) -> Tracks:
    """That many copies of the tracks, each turned further about the origin, and flown after the last has ended."""
    copies, apart_s = [], np.ptp(tracks.time_s).round() + 10 * HOLD_S
    for turn in range(turns):
        # Steps of the golden angle never line up with a regular layout of turbines.
        cos, sin = np.cos(turn * GOLDEN_ANGLE_RAD), np.sin(turn * GOLDEN_ANGLE_RAD)
        rotation = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        places = {"position_m": tracks.position_m @ rotation, "sensor_m": tracks.sensor_m @ rotation}
        copies.append(replace(tracks, time_s=tracks.time_s + turn * apart_s, **places))
    return Tracks.concatenate(copies)


def _entries(tracks: Tracks, is_target: np.ndarray, guard: Guard) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The track, asset and time of each target's first sample inside each zone."""
    owner, found = tracks.owner, [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
    for number, asset in enumerate(guard.assets):
        inside = np.flatnonzero(is_target[owner, number] & (gaps_m(tracks.position_m, asset) < 0))
        track, first = np.unique(owner[inside], return_index=True)
        found.append((track, np.full(len(track), number), tracks.time_s[inside[first]]))
    track, asset_number, time_s = map(np.concatenate, zip(*found, strict=True))
    return track, asset_number, time_s


def _ordered_s(risks: Risks, orders: np.ndarray, pairs: np.ndarray, assets: int) -> np.ndarray:
    """When each of `pairs` (track × assets + asset) got its stop order; infinite if never."""
    ordered = dict(zip((risks.track * assets + risks.asset)[orders].tolist(), risks.time_s[orders], strict=True))
    return np.array([ordered.get(pair, np.inf) for pair in pairs.tolist()])


def _stopped_s(asset: np.ndarray, time_s: np.ndarray, hold_s: float) -> float:
    """Each moment at the stop level holds its asset for `hold_s`. Stops that overlap count once."""
    order = np.lexsort((time_s, asset))
    until_next_s = np.where(np.diff(asset[order], append=-1) == 0, np.diff(time_s[order], append=np.inf), np.inf)
    return float(np.minimum(until_next_s, hold_s).sum())
