from datetime import datetime

from pydantic import BaseModel

from app.jobs.schemas import JobOut
from app.registry.tables import ModelKind
from app.web import Id, In, Out, Window


class Measure(BaseModel):
    name: str
    value: float | None  # none: there was nothing to measure it on
    low: float | None = None  # of its 95% interval
    high: float | None = None
    detail: str = ""  # such as "206 of 220"
    share: bool = True  # from 0 to 1, and shown as a percentage
    higher_is_better: bool = True


class Card(BaseModel):
    """A model's scores, in the one form that every kind of model shares. The measure that matters most is first."""

    basis: str = ""  # a sentence on what they were measured on
    measures: list[Measure] = []
    notes: list[str] = []
    link: str | None = None  # a page with more, below the site's address


class SideBySide(BaseModel):
    model: Card
    against: Card


class ModelFilter(Window):
    kind: ModelKind = ModelKind.TRACKS


class ModelOut(Out):
    id: int
    kind: ModelKind
    number: int
    title: str
    scores: Card
    created_by: str
    created_at: datetime


class InUseOut(BaseModel):
    model: ModelOut | None  # none: the built-in model


class RollBackIn(In):
    kind: ModelKind = ModelKind.TRACKS
    from_id: Id | None = None  # if given, it must still be the model in use, so that a repeat goes back no further


class ActivationOut(Out):
    kind: ModelKind
    model_id: int | None
    rollback: bool
    by: str
    at: datetime


class ComparisonOut(Out):
    model_id: int
    against_id: int | None
    job: JobOut  # once done, its result is a `SideBySide`
