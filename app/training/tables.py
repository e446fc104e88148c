from typing import Any

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db import OfSite
from app.jobs.tables import Job
from app.registry.tables import ModelVersion


class Training(OfSite):
    """One press of Retrain. Its job's checkpoint holds the sweeps and generations."""

    __tablename__ = "trainings"

    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    recipe: Mapped[dict[str, Any]]
    table_2: Mapped[bool]  # whether it tries all three ways to choose features
    examples_key: Mapped[str | None]  # Parquet: the labels as they were at its start, and which were set aside
    report: Mapped[dict[str, Any] | None]
    model_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"), index=True)

    job: Mapped[Job] = relationship(lazy="selectin")
    model: Mapped[ModelVersion | None] = relationship(lazy="selectin")
