"""Settings, read from `WINGWARD_*` environment variables so that every process of an installation agrees."""

import functools
import os
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from app.errors import BadInput

PREFIX = "WINGWARD_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True)

    data_dir: Path = Path("wingward-data")
    database_url: str | None = None
    broker_url: str | None = None
    store_url: str | None = Field(None, pattern="^s3://")
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=1, le=65535)
    allowed_hosts: str = "localhost,127.0.0.1,[::1]"
    session_hours: float = Field(16, gt=0)  # outlasts a long shift
    ingest_workers: int = Field(min(4, os.cpu_count() or 1), ge=1)
    job_lease_s: float = Field(30, ge=2)
    log_format: Literal["text", "json"] = "text"
    log_level: Literal["INFO", "WARNING", "ERROR"] = "WARNING"
    live_lease_s: float = Field(5, ge=2)  # how soon another API process takes over a site's live alerts


@functools.cache
def settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = (f"{PREFIX}{str(problem['loc'][0]).upper()}: {problem['msg']}" for problem in error.errors())
        raise BadInput("; ".join(problems)) from error


def override(**values: object) -> None:
    """Apply command-line options, through the environment so that child processes inherit them."""
    os.environ.update({PREFIX + name.upper(): str(value) for name, value in values.items() if value is not None})
    settings.cache_clear()


def data_dir(*parts: str) -> Path:
    """A folder within the data folder, made on first use. Only the owner may enter the data folder."""
    root = settings().data_dir.absolute()
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root.joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder
