from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.db import OfSite, now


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
    scores: Mapped[dict[str, Any]]
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Activation(OfSite):
    """Append-only: the newest of a kind says which model is in use."""

    __tablename__ = "activations"
    __table_args__ = (Index(None, "site_id", "kind", "id"),)

    kind: Mapped[str]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"))  # none: the built-in model
    by: Mapped[str]
    at: Mapped[datetime] = mapped_column(default=now)
