"""Simulated stereo tracks from upload to stored reports, against Polars parsing the same file; then review by key."""

import statistics
import tempfile
import time
import timeit
from pathlib import Path

import polars as pl

from app.formats.export import csv_chunks
from app.formats.simulated import rig_rows, simulated_rows
from app.science.flight.simulator.stereo_rig import ring
from benchmarks._memory import peak_bytes
from tests import browsing, servers

TRACKS, RUNS = 12_284, 3
SECONDS = 22  # the simulated rig misses frames, and this leaves as many samples as 20 whole seconds
TARGET_RATIO, TARGET_BYTES, TARGET_KEY_MS = 10, 2e9, 100
KEYS, KEY_EVERY_MS = 60, 250
# From the key going down to the frame after the one that painted the next report.
TIME_KEYS = """() => {
  window.waits = [];
  let pressed;
  addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
  const painted = () => requestAnimationFrame(() => setTimeout(() => waits.push(performance.now() - pressed)));
  new MutationObserver(painted).observe(document.querySelector("#review"), { attributeFilter: ["data-shown"] });
}"""


def write(path: Path, count: int, seed: int) -> Path:
    with path.open("wb") as file:
        frames = simulated_rows(count, seed, "stereo", duration_s=(SECONDS, SECONDS))
        file.writelines(csv_chunks(frame.drop("species", "group") for frame in frames))
    return path


def parse_s(path: Path) -> float:
    """The quicker of Polars' two ways, each at its best of two."""
    timestamp = pl.col("timestamp").str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_zone="UTC", cache=False)
    ways = (
        lambda: pl.read_csv(path, schema_overrides={"timestamp": pl.Datetime("us", "UTC")}),
        lambda: pl.scan_csv(path).with_columns(timestamp).collect(),
    )
    return min(min(timeit.repeat(way, number=1, repeat=2)) for way in ways)


def ingest(server: servers.Server, path: Path, count: int) -> tuple[float, servers.Site]:
    site = server.new_site()
    sensor = site.admin.ok("POST", "sensors", {"name": "Mast", "kind": "stereo"})
    site.admin.ok("PUT", f"sensors/{sensor['id']}/rig", {"modules": rig_rows(ring()).to_dicts()})
    began = time.perf_counter()
    with path.open("rb") as file:
        body = iter(lambda: file.read(1 << 20), b"")
        sent = site.admin.ok("POST", "uploads", content=body, params={"name": path.name, "sensor_id": sensor["id"]})
    site.finished(sent["upload"]["job"]["id"])
    took_s = time.perf_counter() - began
    assert site.admin.ok("GET", "tracks?limit=1")["total"] == count
    return took_s, site


def key_waits_ms(site: servers.Site) -> list[float]:
    with browsing.chromium() as browser, browsing.watched_page(browser) as page:
        browsing.sign_in(page, site.server)
        page.goto(f"{site.url}/review")
        page.wait_for_selector("[data-shown]")
        page.evaluate(TIME_KEYS)
        for pressed in range(KEYS):
            page.wait_for_timeout(KEY_EVERY_MS)
            page.keyboard.press("b")
            while page.evaluate("waits.length") <= pressed:
                page.wait_for_timeout(20)
        return page.evaluate("waits")


def measure(name: str, server: servers.Server, folder: Path) -> tuple[float, float, float]:
    ingest(server, write(folder / "first.csv", 50, 0), 50)  # a running service has its code loaded
    small_s, _ = ingest(server, write(folder / "small.csv", TRACKS // 10, 9), TRACKS // 10)
    parses, ingests = [], []
    for seed in range(1, RUNS + 1):  # a new file each time, since the store would skip one that it has
        path = folder / f"{seed}.csv"
        parses.append(parse_s(path if path.exists() else write(path, TRACKS, seed)))
        took_s, site = ingest(server, path, TRACKS)
        ingests.append(took_s)
    parse, took = statistics.median(parses), statistics.median(ingests)
    peak = peak_bytes(server.processes[0]) + max(map(peak_bytes, server.workers()))
    waits = key_waits_ms(site)
    slow_ms = statistics.quantiles(waits, n=20)[-1]
    print(f"{name}: {path.stat().st_size / 1e6:.0f} MB; Polars {parse:.2f} s; upload to reports {took:.2f} s")
    print(f"{name}: a tenth of the tracks {small_s:.2f} s; peak memory of API and worker {peak / 1e9:.2f} GB")
    print(f"{name}: key to next report, median {statistics.median(waits):.0f} ms, 95th percentile {slow_ms:.0f} ms")
    return took / parse, peak, slow_ms


def run(data: Path | None) -> bool:
    print(f"{TRACKS:,} simulated stereo tracks of about 320 samples at 16 Hz; the median of {RUNS} files")
    with tempfile.TemporaryDirectory() as scratch, servers.postgres() as new_database, servers.redis() as broker_url:
        results = []
        for name, urls in (("embedded", {}), ("postgres", {"database_url": new_database(), "broker_url": broker_url})):
            Path(scratch, name).mkdir()
            with servers.Server(Path(scratch, name), **urls) as server:
                results.append(measure(name, server, Path(scratch)))
    ratios, peaks, waits = zip(*results, strict=True)
    print(
        f"ingest: {ratios[0]:.1f}× Polars' parse embedded, {ratios[1]:.1f}× on PostgreSQL (target {TARGET_RATIO}×), "
        f"in {max(peaks) / 1e9:.2f} GB (2 GB); next report in {max(waits):.0f} ms ({TARGET_KEY_MS} ms)"
    )
    return max(ratios) <= TARGET_RATIO and max(peaks) < TARGET_BYTES and max(waits) <= TARGET_KEY_MS
