"""Adding model versions and choosing the one in use."""

from pathlib import Path
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app import storage
from app.registry.tables import Activation, ModelKind, ModelVersion


def add(
    session: Session, site_id: int, kind: ModelKind, files: dict[str, str], scores: dict[str, Any], title: str, by: str
) -> ModelVersion:
    """Registers a folder that `storage.put_folder` stored. It is a candidate until someone activates it."""
    last = session.scalar(select(func.max(ModelVersion.number)).filter_by(site_id=site_id, kind=kind)) or 0
    version = ModelVersion(
        site_id=site_id, kind=kind, number=last + 1, title=title, files=files, scores=scores, created_by=by
    )
    session.add(version)
    session.flush()
    return version


def activate(session: Session, site_id: int, kind: ModelKind, version: ModelVersion | None, by: str) -> None:
    session.add(Activation(site_id=site_id, kind=kind, model_id=version.id if version else None, by=by))


def active(session: Session, site_id: int, kind: ModelKind) -> ModelVersion | None:
    newest = select(Activation.model_id).filter_by(site_id=site_id, kind=kind).order_by(Activation.id.desc()).limit(1)
    return session.scalar(select(ModelVersion).where(ModelVersion.id == newest.scalar_subquery()))


def folder(version: ModelVersion) -> Path:
    return storage.folder(version.files)
