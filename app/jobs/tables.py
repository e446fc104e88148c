from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Index
from sqlalchemy.orm import Mapped, mapped_column

from app.db import OfSite, now


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN = (State.QUEUED, State.RUNNING)


class Queue(StrEnum):
    """Each has its own workers, so that hours of training never delay an upload."""

    INGEST = "ingest"
    TRAINING = "training"


class Job(OfSite):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "state", "queue", "id"),)

    kind: Mapped[str]
    queue: Mapped[str]
    role: Mapped[str]  # who may cancel and retry it
    title: Mapped[str]
    link: Mapped[str | None]  # the page that shows its outcome, below the site's address
    params: Mapped[dict[str, Any]]
    state: Mapped[str] = mapped_column(default=State.QUEUED)
    attempt: Mapped[int] = mapped_column(default=0)  # only rises, so an earlier attempt can never commit
    worker: Mapped[str | None]  # the process that claimed it last
    crashes: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime] = mapped_column(default=now)  # running: its lease ends; queued: its message counts as lost
    progress: Mapped[float] = mapped_column(default=0)
    message: Mapped[str] = mapped_column(default="")
    checkpoint: Mapped[dict[str, Any] | None]
    result: Mapped[dict[str, Any] | None]
    error: Mapped[str | None]
    created_by: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
