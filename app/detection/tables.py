from datetime import datetime
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.db import Base, OfSite, now
from app.jobs.tables import Job
from app.registry.tables import ModelVersion
from app.surveys.tables import OfSurvey


class Search(OfSurvey):
    """The model that searches a survey's frames, and the job that did so last."""

    __tablename__ = "searches"
    __table_args__ = (UniqueConstraint("survey_id"),)

    model_id: Mapped[int | None] = mapped_column(ForeignKey("model_versions.id"))  # none: candidates
    job_id: Mapped[int] = mapped_column(ForeignKey("jobs.id"))

    model: Mapped[ModelVersion | None] = relationship()
    job: Mapped[Job] = relationship()


class SearchedFrame(Base):
    __tablename__ = "searched_frames"

    frame_id: Mapped[int] = mapped_column(ForeignKey("frames.id", ondelete="CASCADE"), unique=True)
    scale_m_px: Mapped[float]  # as it was known then, or 0


class Lesson(Base):
    """A frame that a model learnt from. It goes by its content, which may be uploaded again."""

    __tablename__ = "detector_lessons"

    model_id: Mapped[int] = mapped_column(ForeignKey("model_versions.id"), index=True)
    frame_key: Mapped[str]


class Experiment(OfSite):
    """A grid of the drone paper's species networks, on the site's confirmed animals as they were when it was made."""

    __tablename__ = "species_experiments"

    grid: Mapped[dict[str, Any]]  # a `Grid`
    crops: Mapped[list[Any]] = mapped_column(default=list, deferred=True)  # key, species, animal, scale_m_px
    estimate_s: Mapped[float | None]
    results: Mapped[dict[str, Any]] = mapped_column(default=dict, deferred=True)  # a `Result` for each trial's name
    job_id: Mapped[int | None] = mapped_column(ForeignKey("jobs.id"))
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)

    job: Mapped[Job] = relationship()
