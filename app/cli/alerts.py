"""`wingward alerts replay` and `evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.root import FILE, FOLDER, show_progress, wingward
from app.cli.track_input import causal_track_input
from app.errors import BadInput

if TYPE_CHECKING:
    from app.formats.tracks import Context, TrackFile
    from app.science.conflict.step import Guard

assets_option = click.option(
    "--turbines",
    "--runways",
    "asset_files",
    type=FILE,
    multiple=True,
    required=True,
    metavar="CSV",
    help="What to guard. Repeatable.",
)
model_option = click.option("--model", type=FOLDER, help="A folder from `tracks train`; else the starter model.")


@wingward.group()
def alerts() -> None:
    """Run recorded tracks through the live alert rules."""


@alerts.command()
@causal_track_input
@assets_option
@model_option
def replay(track_file: "TrackFile", context: "Context", asset_files: tuple[Path, ...], model: Path | None) -> None:
    """Print when each of FILE's tracks, judged alone and only on its past, first reaches each level for each asset."""
    import polars as pl

    from app.formats.export import print_csv, utc_times
    from app.science.conflict.replay import raised, replay
    from app.science.conflict.rules import Level

    guard = _guard(asset_files, context, model)
    firsts, level = raised(replay(track_file.tracks, guard, show_progress), guard)
    print_csv(
        pl.DataFrame(
            {
                "track_id": track_file.info["track_id"].gather(firsts.track),
                "asset": pl.Series([asset.name for asset in guard.assets]).gather(firsts.asset),
                "level": pl.Series([each.name.lower() for each in Level]).gather(level),
                "raised_at": utc_times(firsts.time_s),
                "risk": firsts.risk.round(5),
            }
        )
    )


@alerts.command()
@causal_track_input
@assets_option
@model_option
@click.option(
    "--lead", "lead_s", type=float, metavar="SECONDS", help="A lead time for every asset, in place of its own."
)
@click.option(
    "--turns",
    type=click.IntRange(1, 360),
    default=1,
    help="Fly every track this many times, turned about the origin, to get more entries.",
)
def evaluate(
    track_file: "TrackFile",
    context: "Context",
    asset_files: tuple[Path, ...],
    model: Path | None,
    lead_s: float | None,
    turns: int,
) -> None:
    """Print protection against stops for FILE's labelled tracks: at scale 1 the default rules, at 2 twice the risk."""
    import numpy as np
    import polars as pl

    from app.formats.export import print_csv
    from app.science.conflict.rules import BIRDS
    from app.science.conflict.scoring import score, turned

    labels = track_file.info["label"]
    if not labels.is_in(BIRDS).any():
        raise BadInput(f"Scoring needs a label column that marks some tracks as {' or '.join(BIRDS)}.")
    guard = _guard(asset_files, context, model)
    if lead_s is not None:
        guard = replace(guard, assets=[replace(asset, lead_s=lead_s) for asset in guard.assets])
    is_target = np.column_stack([labels.is_in(guard.rules.of(each).targets).fill_null(False) for each in guard.assets])
    outcomes = score(turned(track_file.tracks, turns), np.tile(is_target, (turns, 1)), guard, show_progress)
    print_csv(pl.DataFrame(outcomes).with_columns(pl.col("minutes_stopped").round(1)))


def _guard(asset_files: tuple[Path, ...], context: "Context", folder: Path | None) -> "Guard":
    from app.formats.assets import read_assets
    from app.science.conflict.live_model import can_classify
    from app.science.conflict.step import Guard
    from app.science.flight.model_files import load, starter

    assets = [asset for path in asset_files for asset in read_assets(path, context.origin)]
    model = load(folder) if folder else starter()
    if model.simulated:
        click.echo("Using a model that has seen only simulated flights.", err=True)
    if not can_classify(model.extras):
        click.echo("This model cannot classify a track in flight, so every track counts as a target.", err=True)
    return Guard(assets, model=model)
