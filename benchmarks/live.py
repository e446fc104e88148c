"""The time from posting a sample to its alert reaching a subscriber, with 200 stereo tracks open at 16 Hz.

A simulated rig posts raw pixels for all its tracks, 16 times a second, among six turbines. Every second post also
holds a probe: a new track inside the rotor of another turbine, which must raise a stop from that one sample. Probes
come on top of the 200 tracks. The clock starts when a post is due, so a server that falls behind cannot hide it.
"""

import itertools
import json
import math
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

import httpx2
import numpy as np

from app.science.flight.simulator import simulate
from app.science.flight.simulator.stereo_rig import ring
from app.sites.schemas import RigModule
from tests import servers
from tests.alerts.field import Controller, Radar, turbine
from tests.tracks import files

TARGET_MS = 200
TRACKS, RATE_HZ, PROBE_EVERY = 200, 16, 2
HISTORY_S, SETTLE_S, PHASE_S, TAIL_S = 30, 4, 22, 1  # the history is posted at once, so that tracks are of full length
PHASES = ("during training", "otherwise")
SECONDS = HISTORY_S + SETTLE_S + len(PHASES) * PHASE_S + TAIL_S
LONG_TRAINING = {"preset": "paper", "bird": {"accuracy": 100}, "raptor": {"accuracy": 100}}  # goals that end no search
HUB_M = 120
AMONG_TRACKS = {f"T{n}": (450 * (n % 3 - 1), 500 * (n // 3) - 250) for n in range(6)}
PROBED = {f"P{n}": (20_000, 1000 * n) for n in range(6)}
# A controller hears only of a change of status, so each of these is probed just once.
PROBED_ONCE = {f"W{n}": (-20_000, 1000 * n) for n in range(12)}
# Places within a rotor that are too far apart to make a flock. None is used again before its last track has finished.
SPOTS = [spot for spot in itertools.product((-62, 0, 62), repeat=3) if 0 in spot]


def run(data: Path | None) -> bool:
    frames, worst_ms = traffic(), 0.0
    with servers.postgres() as new_database, servers.redis() as redis_url:
        for name, urls in (("embedded", {}), ("PostgreSQL", {"database_url": new_database(), "broker_url": redis_url})):
            with tempfile.TemporaryDirectory() as folder, servers.Server(folder, **urls) as server:
                board_ms, webhook_ms, fewest = measure(server, frames)
            print(f"{name}: never fewer than {fewest} open tracks")
            for phase, times_ms in zip(PHASES, board_ms, strict=True):
                median, p99, most = np.percentile(times_ms, (50, 99, 100), method="higher")
                print(f"  {phase}: median {median:.0f} ms, p99 {p99:.0f} ms, worst {most:.0f} ms of {len(times_ms)}")
                worst_ms = max(worst_ms, p99)
            print(f"  to a controller: median {np.median(webhook_ms):.0f} ms, worst {max(webhook_ms):.0f} ms", end="")
            print(f" of {len(webhook_ms)}")
    print(f"Highest 99th percentile, from post to subscriber: {worst_ms:.0f} ms (target: under {TARGET_MS})")
    return worst_ms < TARGET_MS


def traffic() -> list[list[dict]]:
    """Each frame's stereo samples, of the tracks that stay longest in view. They begin at different frames."""
    seen = simulate(2 * TRACKS, 1, duration_s=(SECONDS, SECONDS), rig=ring(), only=["big_raptor"]).detections
    frames: list[list[dict]] = [[] for _ in range(SECONDS * RATE_HZ)]
    lengths = np.diff(seen.offsets)
    for track in np.argsort(-lengths)[:TRACKS].tolist():
        own = slice(seen.offsets[track], seen.offsets[track + 1])
        numbers = np.rint((seen.time_s[own] - seen.time_s[own][0]) * RATE_HZ).astype(int) + track % RATE_HZ
        for number, module, pixels, size in zip(
            numbers, seen.module[own], seen.pixels[own], seen.size_px[own], strict=True
        ):
            if number < len(frames):
                place = dict(zip(("x_top", "y_top", "x_bottom", "y_bottom"), pixels.tolist(), strict=True))
                frames[number].append({"track_id": track, "module": f"M{module + 1}", "size_px": size, **place})
    return frames


def measure(server: servers.Server, frames: list[list[dict]]) -> tuple[list[list[float]], list[float], int]:
    school, site = server.new_site(), server.new_site()
    files.upload(school, files.flights(1500, labelled=True))
    for name, place in (AMONG_TRACKS | PROBED | PROBED_ONCE).items():
        site.admin.ok("POST", "assets", turbine(name, *place, HUB_M) | {"lead_s": 40})
    rig = Radar(site, kind="stereo")
    modules = [dict(zip(RigModule.model_fields, astuple(module), strict=True)) for module in ring()]
    site.admin.ok("PUT", f"sensors/{rig.id}/rig", {"modules": modules})
    site.admin.ok("PUT", "alert-settings/config", {"hold_s": 5})  # or finished probes would pile up by the hundred
    site.admin.ok("PUT", "alert-settings/armed", {"armed": True})
    with Controller() as controller:
        controller.connect(site.admin)
        servers.until(lambda: rig.client.ok("POST", "live/heartbeat") or controller.accepted)
        site.admin.ok("PUT", f"feeds/{rig.id}", {"reach_m": 50_000})
        arrivals: list[tuple[float, bytes]] = []
        threading.Thread(target=subscribe, args=[site.token("operator"), arrivals], daemon=True).start()
        job = f"jobs/{school.admin.ok('POST', 'trainings', LONG_TRAINING)['job']['id']}"
        servers.until(lambda: school.admin.ok("GET", job)["progress"])
        probes = post_all(rig, frames, lambda: school.admin.post(f"{job}/cancel"))
        assert (ended := school.admin.ok("GET", job))["state"] == "cancelled", f"it did not train throughout: {ended}"
        told_s: dict[str, float] = {}
        for message in controller.accepted:
            for asset in message["data"]["assets"] if message["type"] == "stop" else ():
                told_s.setdefault(asset["name"], message["received_s"])

    shown_s: dict[str, dict[int, float]] = defaultdict(dict)
    open_tracks = []
    for arrived_s, text in list(arrivals):
        picture = json.loads(text)
        if arrived_s > probes["P0"][0][0]:
            open_tracks.append(sum(not track["name"].startswith("probe") for track in picture["tracks"]))
        for alert in picture["alerts"]:
            if alert["level"] == "stop":
                shown_s[alert["subject"]].setdefault(alert["number"], arrived_s)
    board_ms: list[list[float]] = [[] for _ in PHASES]
    for name in PROBED:
        # A probe that raised no alert of its own, as on a machine that is far behind, counts as never arriving.
        times_s = [arrived_s for _, arrived_s in sorted(shown_s[name].items())]
        for (due_s, phase), arrived_s in itertools.zip_longest(probes[name], times_s, fillvalue=math.inf):
            board_ms[phase].append(1000 * (arrived_s - due_s))
    return (
        board_ms,
        [1000 * (told_s.get(name, math.inf) - probes[name][0][0]) for name in PROBED_ONCE],
        min(open_tracks),
    )


def subscribe(client: servers.Client, arrivals: list[tuple[float, bytes]]) -> None:
    """Only notes when each picture has arrived whole. They are read afterwards."""
    rest = b""
    with suppress(httpx2.TransportError), client.stream("GET", "live/stream") as response:
        for chunk in response.iter_raw():
            *events, rest = (rest + chunk).split(b"\n\n")
            arrivals += [(time.time(), event.partition(b"data: ")[2]) for event in events if b"data: " in event]


def post_all(rig: Radar, frames: list[list[dict]], end_training: Callable[[], object]) -> dict[str, list]:
    """Gives, for each probed turbine, when each of its probes was due and in which phase."""
    history, zero_s = HISTORY_S * RATE_HZ, time.time() - HISTORY_S + 2

    def stamped(number: int) -> list[dict]:
        return [sample | {"timestamp": zero_s + number / RATE_HZ} for sample in frames[number]]

    for first in range(0, history, 2 * RATE_HZ):
        time.sleep(max(zero_s + first / RATE_HZ + 2 - time.time(), 0))
        rig.post(
            [sample for number in range(first, first + 2 * RATE_HZ) for sample in stamped(number)]
        ).raise_for_status()

    probes: dict[str, list[tuple[float, int]]] = defaultdict(list)
    places, once = itertools.cycle(itertools.product(SPOTS, PROBED)), iter(PROBED_ONCE)
    measured = len(PHASES) * PHASE_S * RATE_HZ
    for number in range(history, len(frames)):
        samples, due_s, step = stamped(number), zero_s + number / RATE_HZ, number - history - SETTLE_S * RATE_HZ
        aims = [next(places)] if 0 <= step < measured and step % PROBE_EVERY == 0 else []
        if 0 <= step < measured and step % (measured // len(PROBED_ONCE) + 1) == 0:
            aims.append(((0, 0, 0), next(once)))
        for (east_m, north_m, up_m), name in aims:
            x, y = (PROBED | PROBED_ONCE)[name]
            place = {"x": x + east_m, "y": y + north_m, "z": HUB_M + up_m}
            samples.append({"track_id": f"probe {number} {name}", "timestamp": due_s, **place})
            probes[name].append((due_s, step // (PHASE_S * RATE_HZ)))
        if step == PHASE_S * RATE_HZ:
            threading.Thread(target=end_training).start()
        body = json.dumps({"samples": samples})
        time.sleep(max(due_s - time.time(), 0))
        rig.client.ok("POST", "live/samples", content=body)
    return probes
