"""`wingward tracks simulate`."""

import sys
from pathlib import Path

import click

from app.cli.root import tracks

MAX_TRACKS = 1_000_000
SECONDS = click.IntRange(2, 300)


@tracks.command()
@click.option("--count", type=click.IntRange(1, MAX_TRACKS), default=200, show_default=True, help="How many tracks.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The same seed gives the same file.")
@click.option("--sensor", type=click.Choice(["radar", "logger", "stereo"]), default="radar", show_default=True)
@click.option("--rate", type=click.FloatRange(0.5, 30), metavar="HZ", help="Default: 16 for stereo, else 1.")
@click.option(
    "--seconds",
    type=(SECONDS, SECONDS),
    default=(12, 60),
    metavar="LOW HIGH",
    help="Length of a track. Default: 12 60.",
)
@click.option(
    "--rig-out",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="CSV",
    help="For stereo: where to write the rig that saw the tracks.",
)
def simulate(
    count: int, seed: int, sensor: str, rate: float | None, seconds: tuple[int, int], rig_out: Path | None
) -> None:
    """Print simulated, labelled tracks. Stereo comes out as raw pixels."""
    from app.formats.export import csv_chunks
    from app.formats.simulated import rig_rows, simulated_rows
    from app.science.flight.simulator.stereo_rig import ring

    if (sensor == "stereo") != bool(rig_out):
        raise click.UsageError("--sensor stereo and --rig-out go together: pixels cannot be read without their rig.")
    if rig_out:
        rig_out.write_bytes(b"".join(csv_chunks([rig_rows(ring())])))
    rows = simulated_rows(count, seed, sensor, duration_s=(min(seconds), max(seconds)), rate_hz=rate)
    sys.stdout.buffer.writelines(csv_chunks(rows))
    sys.stdout.buffer.flush()
