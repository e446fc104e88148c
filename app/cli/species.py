"""`wingward species`: learn and name species from crops."""

from pathlib import Path
from typing import Any

import click

from app.cli.root import FOLDER, NEW_FOLDER, show_progress, wingward
from app.errors import BadInput
from app.science.vision.plans import AUGMENTATIONS, MOST_EPOCHS, NETWORKS, Grid, Recipe, duration

RATE = click.FloatRange(0, 1, min_open=True)
EPOCHS = click.IntRange(1, MOST_EPOCHS)
SHARE = click.FloatRange(0, 1, min_open=True, max_open=True)
CROPS_AT_ONCE = 256


@wingward.group()
def species() -> None:
    """Learn and name species from crops of single animals."""


@species.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--out", type=NEW_FOLDER, required=True, help="Where to write the model.")
@click.option("--network", type=click.Choice(NETWORKS), help="Train one of the paper's networks instead.")
@click.option("--learning-rate", type=RATE, help=f"With --network; {Recipe.learning_rate} unless given.")
@click.option("--epochs", type=EPOCHS, help=f"With --network; {Recipe.epochs} unless given.")
@click.option("--augmentation", type=click.Choice(AUGMENTATIONS), help="With --network; none unless given.")
def train(folder: Path, out: Path, **recipe: Any) -> None:
    """Learn from one subfolder of crops per species. Put several sightings of one animal in a folder of their own."""
    from app.formats.crops import list_crops, read_crops
    from app.science.vision.model_files import save_species
    from app.science.vision.recipes import train_paper
    from app.science.vision.species import train_species

    recipe = {name: value for name, value in recipe.items() if value}
    if recipe and "network" not in recipe:
        raise BadInput("A learning rate, epochs and augmentation are for the paper's networks. Give --network too.")
    crops = read_crops(list_crops([folder]))
    if recipe:
        save_species(train_paper(Recipe(**recipe), crops.images, crops.species, show_progress), out)
    else:
        save_species(model := train_species(crops, show_progress), out)
        if model.accuracy is not None:
            click.echo(f"Named {model.accuracy:.0%} of crops rightly when their animal was left out.", err=True)
    click.echo(f"Wrote a model of {len(set(crops.species))} species to {out}.", err=True)


@species.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@click.option("--model", "model_folder", type=FOLDER, required=True, help="From `wingward species train`.")
def classify(folder: Path, model_folder: Path) -> None:
    """Name each crop. One that is unlike every species is "unknown"."""
    import polars as pl

    from app.formats.crops import read_crop
    from app.formats.export import print_csv
    from app.formats.images import list_images
    from app.science.vision.model_files import load_species
    from app.science.vision.naming import sizes_of
    from app.science.vision.recipes import PaperModel, classify_paper
    from app.science.vision.species import classify as classify_default

    model, files, rows = load_species(model_folder), list(list_images(folder).items()), list[tuple]()
    for first in range(0, len(files), CROPS_AT_ONCE):
        show_progress(first / len(files), "Naming crops")
        names, paths = zip(*files[first : first + CROPS_AT_ONCE], strict=True)
        images, sides = zip(*map(read_crop, paths), strict=True)
        said, scores = (
            classify_paper(model, images)
            if isinstance(model, PaperModel)
            else classify_default(model, images, sizes_of(sides))
        )
        rows += zip(names, said, scores.astype(float).round(4).tolist(), strict=True)
    print_csv(pl.DataFrame(rows, ["image", "species", "score"], orient="row"))


@species.command()
@click.argument("folders", metavar="DIR...", type=FOLDER, nargs=-1, required=True)
@click.option("--out", type=NEW_FOLDER, required=True, help="For the report. Give the same folder again to resume.")
@click.option("--network", "networks", type=click.Choice(NETWORKS), multiple=True, default=Grid.networks)
@click.option("--learning-rate", "learning_rates", type=RATE, multiple=True, default=Grid.learning_rates)
@click.option("--resnet-epochs", type=EPOCHS, multiple=True, default=Grid.resnet_epochs)
@click.option("--cnn-epochs", type=EPOCHS, multiple=True, default=Grid.cnn_epochs)
@click.option("--share", "shares", type=SHARE, multiple=True, default=Grid.shares, help="Of the crops, to train on.")
@click.option(
    "--augmentation", "augmentations", type=click.Choice(AUGMENTATIONS), multiple=True, default=Grid.augmentations
)
@click.option("--estimate", is_flag=True, help="Say how long it would take, and stop.")
def grid(folders: tuple[Path, ...], out: Path, estimate: bool, **axes: Any) -> None:
    """Run the drone paper's experiments, and lay them out as its Tables 3 to 6.

    Repeat an option to give several values; each defaults to the paper's.
    """
    import polars as pl

    from app.formats.crops import list_crops, read_crops
    from app.formats.export import print_csv
    from app.formats.grid_report import read_results, write_report, write_results
    from app.science.vision.grid import estimate_s, run_trials

    plan, files = Grid(**axes), list_crops([folder.resolve() for folder in folders])
    crops = read_crops(files)
    results = read_results(out, crops)
    left = plan.left(results)
    click.echo(
        f"{len(left)} of {len(plan.trials())} trials to run: about {duration(estimate_s(crops, left))}.", err=True
    )
    if estimate:
        return
    for result in run_trials(crops, left, show_progress):
        results[result.trial] = result
        write_results(out, crops, results)
    write_report(out, plan, results, files)
    wanted = [vars(results[str(trial)]) for trial in plan.trials()]
    print_csv(pl.DataFrame([{name: row[name] for name in ("trial", "seconds", "accuracy", "kappa")} for row in wanted]))
    click.echo(f"The tables are in {out / 'report.md'}.", err=True)
