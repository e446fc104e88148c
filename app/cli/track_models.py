"""`wingward tracks features`, `train` and `classify`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.root import FOLDER, NEW_FOLDER, show_progress, tracks
from app.cli.track_input import track_input

if TYPE_CHECKING:
    from app.formats.tracks import TrackFile


@tracks.command()
@track_input
@click.option(
    "--family",
    type=click.Choice(["kinematic", "paper"]),
    default="kinematic",
    help="Motion and size, whatever the view (the default), or the stereovision paper's 78.",
)
def features(track_file: "TrackFile", family: str) -> None:
    """Print a row of features for each of FILE's tracks. An empty cell was not measured."""
    import polars as pl

    from app.formats.export import print_csv
    from app.science.flight.features import features

    names, matrix = features(track_file.tracks, family)
    print_csv(track_file.info.select("track_id").hstack(pl.DataFrame(matrix, schema=names, orient="row")))


@tracks.command()
@track_input
@click.option("--out", type=NEW_FOLDER, required=True, metavar="DIR", help="Where to write the model.")
def train(track_file: "TrackFile", out: Path) -> None:
    """Learn from FILE's label column. Tracks of one bird or flock should share a group; without one, a day does."""
    from app.science.flight import learning, model_files

    out.mkdir(parents=True, exist_ok=True)  # a bad place is better found before training than after
    info = track_file.info
    model = learning.train(track_file.tracks, info["label"].to_list(), info["group"].to_list(), show_progress)
    model_files.save(model, out)
    for name, scores in model.info["scores"].items():
        rates = (
            f"{rate.replace('_', ' ')} {scores[rate]['value'] or 0:.1%}"
            for rate in ("accuracy", "recall", "precision", "false_alarms")
        )
        click.echo(f"The {name} stage, in the cross-validation that set its threshold: {', '.join(rates)}.", err=True)
    for line in [*model.info["notes"], f"Wrote the model to {out}."]:
        click.echo(line, err=True)


@tracks.command()
@track_input
@click.option("--model", "folder", type=FOLDER, metavar="DIR", help="From `tracks train`. Default: the starter model.")
def classify(track_file: "TrackFile", folder: Path | None) -> None:
    """Print a label for each of FILE's tracks. p_raptor is the chance of a big raptor, given that it is a bird."""
    import polars as pl

    from app.formats.export import print_csv
    from app.science.flight import cascade, model_files

    model = model_files.load(folder) if folder else model_files.starter()
    if model.simulated:
        click.echo("Using the starter model, which has seen only simulated flights.", err=True)
    verdicts = cascade.classify(model, track_file.tracks)
    print_csv(
        track_file.info.select(
            "track_id",
            label=pl.Series(verdicts.label),
            p_bird=pl.Series(verdicts.p_bird).round(6),
            p_raptor=pl.Series(verdicts.p_raptor).round(6),
            reason=pl.Series(verdicts.reason).replace("", None),
        )
    )
