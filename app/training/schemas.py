from typing import Literal

from pydantic import BaseModel, Field

from app.errors import BadInput
from app.jobs.schemas import JobOut
from app.science.flight.examples import Supply
from app.science.flight.recipes import COMMITTEE, PRESETS, Recipe, Report, adjusted
from app.science.selection.genetic import Generation
from app.science.selection.methods import Method
from app.science.selection.scores import Rate
from app.web import Id, In, Out

MAX_POPULATION, MAX_GENERATIONS = 2000, 500


class GoalIn(In):
    accuracy: float | None = Field(None, gt=0, le=100, description="Percent")
    recall: float | None = Field(None, gt=0, lt=100, description="Percent")
    threshold: float | None = Field(None, gt=0, lt=1)


class SearchIn(In):
    population: int | None = Field(None, ge=4, le=MAX_POPULATION)
    generations: int | None = Field(None, ge=1, le=MAX_GENERATIONS)


class TrainingIn(In):
    """A preset, and whatever is to differ from it."""

    preset: Literal["default", "paper"] = "default"
    family: Literal["kinematic", "paper"] | None = None
    classifier: Literal["committee", "boosting", "forest", "tree", "svm", "network"] | None = None
    selection: Method | None = None
    bird: GoalIn | None = None
    raptor: GoalIn | None = None
    fixed_thresholds: bool | None = None
    search: SearchIn | None = None
    seed: Id | None = None
    table_2: bool = Field(False, description="Try all features, the filter and the genetic search; keep the last")

    def recipe(self) -> Recipe:
        changes = self.model_dump(exclude={"preset", "table_2"}) | ({"selection": "genetic"} if self.table_2 else {})
        recipe = adjusted(PRESETS[self.preset], changes)
        plain = recipe.family == "kinematic" and recipe.selection == "all" and not recipe.fixed_thresholds
        if recipe.classifier == COMMITTEE and not plain:
            raise BadInput(
                "The default model takes all kinematic features and chooses its own thresholds. "
                "To change those, choose another classifier."
            )
        return recipe


class TrainingOut(Out):
    id: int
    recipe: Recipe
    table_2: bool
    model_id: int | None
    job: JobOut


class TrainingDetail(TrainingOut):
    report: Report | None
    generations: dict[str, list[Generation]] = Field({}, description="By stage, as far as the search has come")


class TargetOut(BaseModel):
    species: str
    target: bool  # false: a big raptor that the site has dropped
    supply: Supply


class Readiness(BaseModel):
    classes: dict[str, Supply]
    needs: list[str]  # what must be labelled before training can start
    notes: list[str]  # what training could not learn or score
    targets: list[TargetOut]


class Audit(BaseModel):
    tracks: int  # in the random sample, and unseen by the model that judged them
    trained_on: int  # in the sample, but left out
    rates: dict[str, Rate]


class Agreement(BaseModel):
    agreed: Rate
    kappa: float | None
    unsure: int  # pairs left out because either person was unsure
    labels: list[str]
    confusion: list[list[int]]  # first opinion by row, second by column


class Doubt(BaseModel):
    track_id: int
    name: str
    label: str
    instead: str
    doubt: float


class Quality(BaseModel):
    audit: Audit
    agreement: Agreement
    doubts: list[Doubt]  # from the latest check
