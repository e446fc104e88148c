from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db import OfSite, now
from app.jobs.tables import Job


class ModelKind(StrEnum):
    TRACKS = "tracks"
    SURVEYS = "surveys"


class ModelVersion(OfSite):
    __tablename__ = "model_versions"
    __table_args__ = (UniqueConstraint("site_id", "kind", "number"),)

    kind: Mapped[str]
    number: Mapped[int]  # counts from 1 for each site and kind
    title: Mapped[str]
    files: Mapped[dict[str, Any]]  # the model folder: storage keys by file name
    scores: Mapped[dict[str, Any]]  # a `schemas.Card`
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Activation(OfSite):
    """Append-only: the newest of a kind says which model is in use."""

    __tablename__ = "activations"
    __table_args__ = (Index(None, "site_id", "kind", "id"),)

    kind: Mapped[str]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"))  # none: the built-in model
    rollback: Mapped[bool] = mapped_column(default=False)
    by: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now)

    model: Mapped[ModelVersion | None] = relationship(lazy="selectin")


class Comparison(OfSite):
    """A model and the one then in use, scored on the same data. The scores are its job's result."""

    __tablename__ = "comparisons"

    model_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"), index=True)
    against_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"))  # none: the built-in model
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))

    against: Mapped[ModelVersion | None] = relationship(foreign_keys=against_id)
    job: Mapped[Job] = relationship()
