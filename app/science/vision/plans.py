"""The drone paper's grid of experiments: which runs it takes, and its Tables 3 to 6 from their results."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Literal

Network = Literal["cnn", "resnet18", "resnet34"]
Augmentation = Literal["none", "rotation", "flip"]

NETWORKS = {"cnn": "CNN", "resnet18": "ResNet-18", "resnet34": "ResNet-34"}
AUGMENTATIONS = {"none": "no augmentation", "rotation": "random rotation", "flip": "horizontal flip"}
MOST_EPOCHS = 10_000


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's best ResNet-18 of Table 3."""

    network: str = "resnet18"
    learning_rate: float = 0.001
    epochs: int = 25
    augmentation: str = "none"

    def __str__(self) -> str:
        how = f"rate {self.learning_rate:g}, {self.epochs} epochs, {AUGMENTATIONS[self.augmentation]}"
        return f"{NETWORKS[self.network]}, {how}"


@dataclass(frozen=True)
class Trial:
    recipe: Recipe | None  # None is Wingward's default model
    share: float  # of each species' crops, to train on

    def __str__(self) -> str:
        return f"{self.recipe or 'Wingward default'}, {self.share * 100:g}% to train"


@dataclass(frozen=True)
class Result:
    """What a trial gave. It is stored as JSON, under `trial`."""

    trial: str
    seconds: float  # of training
    accuracy: float
    kappa: float | None
    classes: list[str]
    confusion: list[list[int]]  # truth by row, answer by column; the last column is "unknown"
    mistakes: list[tuple[int, str]]  # the crop's number, and what it was called


@dataclass(frozen=True)
class Table:
    title: str
    heading: str  # of the column that varies
    rows: list[tuple[str, str, list[Trial]]]  # the algorithm, the value that varies, and a trial for each share


@dataclass(frozen=True)
class Grid:
    """The defaults are the paper's. As there, the tables of epochs use the first learning rate."""

    networks: Sequence[str] = tuple(NETWORKS)
    learning_rates: Sequence[float] = (0.0001, 0.001, 0.01)
    resnet_epochs: Sequence[int] = (25, 50, 100, 200)
    cnn_epochs: Sequence[int] = (100, 150, 200, 1000)
    shares: Sequence[float] = (0.1, 0.2)
    augmentations: Sequence[str] = tuple(AUGMENTATIONS)

    def tables(self) -> list[Table]:
        def row(algorithm: str, value: str, recipe: Recipe | None) -> tuple[str, str, list[Trial]]:
            return algorithm, value, [Trial(recipe, share) for share in self.shares]

        rates = [row("Wingward default", "", None)]
        for network, rate in product(self.networks, self.learning_rates):
            epochs = max(self.cnn_epochs) if network == "cnn" else min(self.resnet_epochs)
            rates.append(row(f"{NETWORKS[network]} ({epochs} epochs)", f"{rate:g}", Recipe(network, rate, epochs)))
        tables, rate = [Table("Table 3: learning rates", "Learning rate", rates)], self.learning_rates[0]
        for number, (augmentation, words) in enumerate(AUGMENTATIONS.items(), 4):
            rows = [
                row(f"{NETWORKS[network]} (rate {rate:g})", str(epochs), Recipe(network, rate, epochs, augmentation))
                for network in self.networks
                for epochs in sorted(self.cnn_epochs if network == "cnn" else self.resnet_epochs)
            ]
            if augmentation in self.augmentations:
                tables.append(Table(f"Table {number}: epochs, {words}", "Epochs", rows))
        return tables

    def trials(self) -> list[Trial]:
        return list(dict.fromkeys(trial for table in self.tables() for *_, trials in table.rows for trial in trials))

    def left(self, done: Container[str]) -> list[Trial]:
        return [trial for trial in self.trials() if str(trial) not in done]

    def best(self, results: Mapping[str, Result]) -> Result | None:
        """Of the paper's networks, the most accurate so far."""
        known = [results[str(trial)] for trial in self.trials() if trial.recipe and str(trial) in results]
        return max(known, key=lambda result: result.accuracy, default=None)


def runs(trials: Iterable[Trial]) -> list[list[Trial]]:
    """Trials that differ only in their epochs, shortest first. One training run passes through them all."""
    shared: dict[object, list[Trial]] = {}
    for trial in sorted(trials, key=lambda trial: trial.recipe.epochs if trial.recipe else 0):
        recipe = trial.recipe and (trial.recipe.network, trial.recipe.learning_rate, trial.recipe.augmentation)
        shared.setdefault((recipe, trial.share), []).append(trial)
    return list(shared.values())


def cells(result: Result | None) -> tuple[str, str, str]:
    """Run time, overall accuracy and kappa as the tables print them."""
    if result is None:
        return "", "", ""
    return duration(result.seconds), f"{result.accuracy:.1%}", "" if result.kappa is None else f"{result.kappa:.2f}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
