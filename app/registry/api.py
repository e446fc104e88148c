from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from app.accounts.access import Access, Member, Scientist
from app.db import owned
from app.errors import NotFound
from app.registry import service
from app.registry.schemas import ActivationOut, ComparisonOut, InUseOut, ModelFilter, ModelOut, RollBackIn
from app.registry.tables import Comparison, ModelKind, ModelVersion
from app.web import Db, Id, Page, download, paged

router = APIRouter(prefix="/sites/{site_id}/models", tags=["models"])


@router.get("", response_model=Page[ModelOut])
def list_models(access: Member, db: Db, wanted: Annotated[ModelFilter, Query()]) -> Page[Any]:
    return paged(db, service.listing(access.site.id, wanted.kind), wanted)


@router.get("/in-use", response_model=InUseOut)
def get_model_in_use(access: Member, db: Db, kind: ModelKind = ModelKind.TRACKS) -> dict[str, Any]:
    return {"model": service.active(db, access.site.id, kind)}


@router.get("/history", response_model=Page[ActivationOut])
def list_activations(access: Member, db: Db, wanted: Annotated[ModelFilter, Query()]) -> Page[Any]:
    """Every promotion and rollback, newest first."""
    return paged(db, service.history(access.site.id, wanted.kind), wanted)


@router.post("/roll-back", response_model=InUseOut)
def roll_back(access: Scientist, db: Db, body: RollBackIn) -> dict[str, Any]:
    """Returns to the model that the one in use replaced."""
    access.demand(service.ABOUT[body.kind].role)
    return {"model": service.roll_back(db, access.site.id, body.kind, body.from_id, access.name)}


@router.get("/{model_id}", response_model=ModelOut)
def get_model(access: Member, db: Db, model_id: Id) -> ModelVersion:
    return owned(db, ModelVersion, model_id, access.site.id)


@router.get("/{model_id}/files")
def download_model(access: Scientist, db: Db, model_id: Id) -> Response:
    """The model's folder as a ZIP file. Unpacked, it suits the commands' `--model`."""
    version = owned(db, ModelVersion, model_id, access.site.id)
    return download([service.archive(version)], f"{version.kind}-model-{version.number}.zip", "application/zip")


@router.post("/{model_id}/promote", response_model=InUseOut)
def promote(access: Scientist, db: Db, model_id: Id) -> dict[str, Any]:
    version = controlled(db, access, model_id)
    service.promote(db, version, access.name)
    return {"model": version}


@router.get("/{model_id}/comparison", response_model=ComparisonOut)
def get_comparison(access: Member, db: Db, model_id: Id) -> Comparison:
    if comparison := service.last_comparison(db, owned(db, ModelVersion, model_id, access.site.id)):
        return comparison
    raise NotFound("This model has not been compared with another.")


@router.post("/{model_id}/comparison", response_model=ComparisonOut, status_code=202)
def compare(access: Scientist, db: Db, model_id: Id) -> Comparison:
    """Scores this model and the one in use on today's labels, leaving out all that either was trained on."""
    return service.start_comparison(db, controlled(db, access, model_id), access.name)


def controlled(session: Session, access: Access, model_id: int) -> ModelVersion:
    version = owned(session, ModelVersion, model_id, access.site.id)
    access.demand(service.ABOUT[ModelKind(version.kind)].role)
    return version
