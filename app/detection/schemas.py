from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from app.jobs.schemas import JobOut
from app.registry.schemas import ModelOut
from app.science.vision.plans import MOST_EPOCHS, Augmentation, Grid, Network, Result
from app.web import Id, In, Out

MOST_VALUES = 6  # on one axis of a grid
Axis = Field(min_length=1, max_length=MOST_VALUES)
Epochs = Annotated[int, Field(ge=1, le=MOST_EPOCHS)]
Fraction = Annotated[float, Field(gt=0, lt=1)]


class SearchIn(In):
    model_id: Id | Literal["in_use", "none"] = Field("in_use", description='"none" proposes candidates.')


class SearchOut(Out):
    model: ModelOut | None  # none: candidates, which are no count
    job: JobOut | None
    frames_left: int  # neither searched nor checked, so they may hold animals
    candidates: int  # that await review
    marks: int  # confirmed boxes


class Reviewed(BaseModel):
    """What a model could learn from."""

    boxes: dict[str, int]  # confirmed, by species
    rejected: int
    checked_frames: int
    empty_frames: int


class GridIn(In):
    networks: Annotated[list[Network], Axis] = Field(default_factory=lambda: list(get_args(Network)))
    learning_rates: Annotated[list[Fraction], Axis] = Field(list(Grid.learning_rates))
    resnet_epochs: Annotated[list[Epochs], Axis] = Field(list(Grid.resnet_epochs))
    cnn_epochs: Annotated[list[Epochs], Axis] = Field(list(Grid.cnn_epochs))
    shares: Annotated[list[Fraction], Axis] = Field(list(Grid.shares))
    augmentations: Annotated[list[Augmentation], Axis] = Field(default_factory=lambda: list(get_args(Augmentation)))


class ExperimentOut(Out):
    id: int
    grid: GridIn
    estimate_s: float | None  # none until its crops are gathered; then it waits to be started
    job: JobOut
    created_by: str
    created_at: datetime


class ExperimentResults(ExperimentOut):
    results: dict[str, Result]
