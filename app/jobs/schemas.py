from datetime import datetime
from typing import Any

from app.jobs.tables import State
from app.web import Out, Window


class JobFilter(Window):
    state: State | None = None


class JobOut(Out):
    id: int
    kind: str
    title: str
    link: str | None
    state: State
    attempt: int
    progress: float
    message: str
    result: dict[str, Any] | None
    error: str | None
    created_by: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
