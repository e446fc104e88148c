"""Upload, previews and registration of 20 MP frames, against a bare decode of the same JPEGs.

The ground repeats, so that 24 pictures under fresh tags make a flight of any size. It is simulated grass, or with
`--data` a real frame's parkland. Cost is the processor time of the whole server, workers included. The frames
arrive marked as empty, so that detection, which has its own benchmark, does not follow.
"""

import io
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import psutil
from PIL import Image

from app.formats.images import encode_jpeg, list_images, read_image
from app.science.geodesy import Origin
from app.surveys import simulator
from benchmarks._memory import peak_bytes
from tests.servers import Server, Site
from tests.surveys.flights import Survey, checked_empty

SIZE = (5472, 3648)
ACROSS_M, ALONG_M = 24, 12  # 60% and 70% overlap from 40 m
REPEAT_LINES, REPEAT_STEPS = 4, 6
FLIGHTS = ((5, 10), (20, 25))  # lines, and frames on each
SENSOR_NOISE = 3.5  # grey levels: gives files of about 0.4 bytes a pixel, as a DJI camera does
MAX_COST, MAX_GROWTH = 4.0, 1.25

Place = tuple[float, float]


def photographs(data: Path | None) -> dict[Place, bytes]:
    ground = simulator.grass(REPEAT_LINES * ACROSS_M, REPEAT_STEPS * ALONG_M, seed=0)
    if data:
        ground = cv2.resize(read_image(max(list_images(data / "overlap").values())), ground.shape[1::-1])
    noise = np.random.default_rng(0).normal(0, SENSOR_NOISE, (*SIZE[::-1], 1)).astype(np.int8).repeat(3, axis=2)

    def photograph(east_m: float, north_m: float, yaw_deg: float) -> tuple[Place, bytes]:
        pixels, _ = simulator.photograph(ground, [], replace(simulator.lens(SIZE), yaw_deg=yaw_deg), east_m, north_m)
        return (east_m, north_m), encode_jpeg(cv2.add(pixels, noise, dtype=cv2.CV_8U), quality=95)

    return dict(photograph(*stop) for stop in simulator.lawnmower(REPEAT_LINES, REPEAT_STEPS, ACROSS_M, ALONG_M))


def flight(pictures: dict[Place, bytes], lines: int, per_line: int) -> Iterator[tuple[bytes, bytes]]:
    """Each frame as its tags and the rest of its file, so that a whole flight is never in memory."""
    random, origin = np.random.default_rng(lines), Origin(53.45, 6.81)
    for east_m, north_m, yaw_deg in simulator.lawnmower(lines, per_line, ACROSS_M, ALONG_M):
        latitude, longitude = map(float, origin.to_geographic(*random.normal((east_m, north_m), simulator.GPS_NOISE_M)))
        tags = replace(simulator.lens(SIZE), latitude=latitude, longitude=longitude, yaw_deg=yaw_deg)
        jpeg = pictures[east_m % (REPEAT_LINES * ACROSS_M), north_m % (REPEAT_STEPS * ALONG_M)]
        yield simulator.with_tags(jpeg[:2], tags), jpeg


def processes(server: Server) -> list[psutil.Process]:
    return [one for process in server.processes for one in (process, *process.children(recursive=True))]


def upload(site: Site, frames: list[tuple[bytes, bytes]]) -> tuple[float, float, float]:
    """Processor and clock seconds a frame, and the most memory that one of the server's processes held, in MB."""

    def send(file: dict, frame: tuple[bytes, bytes]) -> None:
        survey.ok("PUT", f"files/{file['id']}", content=frame[0] + frame[1][2:])

    def processor_s() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in running)

    survey, running = Survey(site), processes(site.server)
    offers = [{"name": f"{n:04}.jpg", "size_bytes": len(tags) + len(jpeg) - 2} for n, (tags, jpeg) in enumerate(frames)]
    ((name, empty),) = checked_empty([offer["name"] for offer in offers]).items()
    before_s, started = processor_s(), time.perf_counter()
    (marks,) = survey.offer({name: empty})
    with ThreadPoolExecutor(3) as pool:
        sending = [
            pool.submit(send, *pair) for pair in zip(survey.ok("POST", "files", {"files": offers}), frames, strict=True)
        ]
        survey.ok("PUT", f"files/{marks['id']}", content=empty)
        while not all(future.done() for future in sending) or survey.ok("GET", "status")["busy"]:
            time.sleep(0.2)
    spent = (processor_s() - before_s) / len(frames), (time.perf_counter() - started) / len(frames)
    registered = survey.ok("GET", "results")["frames_by_basis"]["registered"]
    assert registered == len(frames), f"only {registered} of {len(frames)} frames were registered"
    return *spent, max(map(peak_bytes, running)) / 1e6


def decode_s(pictures: dict[Place, bytes]) -> float:
    started = time.process_time()
    for jpeg in pictures.values():
        Image.open(io.BytesIO(jpeg)).load()
    return (time.process_time() - started) / len(pictures)


def run(data: Path | None) -> bool:
    pictures = photographs(data)
    bare_s, size_mb = decode_s(pictures), np.mean([len(jpeg) for jpeg in pictures.values()]) / 1e6
    print(f"Bare decode: {bare_s:.3f} s a frame ({size_mb:.1f} MB of {'real' if data else 'simulated'} ground)")
    costs = []
    with tempfile.TemporaryDirectory() as folder, Server(folder, ingest_workers=2) as server:
        site = server.new_site()
        upload(site, list(flight(pictures, 3, 6)))  # each worker loads its libraries once
        for lines, per_line in FLIGHTS:
            processor_s, clock_s, peak_mb = upload(site, list(flight(pictures, lines, per_line)))
            costs.append(processor_s / bare_s)
            print(
                f"{lines * per_line} frames: {processor_s:.3f} s of processor and {clock_s:.3f} s of clock a frame, "
                f"{costs[-1]:.2f}× the decode; largest process {peak_mb:.0f} MB"
            )
    growth = costs[-1] / costs[0]
    print(
        f"Upload, previews and registration cost {max(costs):.2f}× a bare decode (target: at most {MAX_COST:g}×), and "
        f"a frame costs {growth:.2f}× as much among 500 as among 50 (target: at most {MAX_GROWTH:g}×)"
    )
    return max(costs) <= MAX_COST and growth <= MAX_GROWTH
