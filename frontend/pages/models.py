from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy.orm import Session

from app.accounts.access import Access, Member
from app.db import owned
from app.registry import service
from app.registry.comparing import verdict
from app.registry.schemas import Card, ModelFilter, SideBySide
from app.registry.tables import ModelKind, ModelVersion
from app.web import Db, Id, paged
from frontend import menu
from frontend.figures.models import side_by_side
from frontend.shell import render

router = APIRouter()
menu.add("Site", 51, "Models", "models")

CHANGES_SHOWN = 10


@router.get("/sites/{site_id}/models")
def models_page(request: Request, access: Member, db: Db, wanted: Annotated[ModelFilter, Query()]) -> Response:
    page = paged(db, service.listing(access.site.id, wanted.kind), wanted)
    return render(
        request,
        "models/list.html",
        access,
        page=page,
        cards=[Card(**version.scores) for version in page.items],
        changes=db.scalars(service.history(access.site.id, wanted.kind).limit(CHANGES_SHOWN)).all(),
        kinds=list(ModelKind),
        **standing(db, access, wanted.kind),
    )


@router.get("/sites/{site_id}/models/{model_id}")
def model_page(request: Request, access: Member, db: Db, model_id: Id) -> Response:
    version = owned(db, ModelVersion, model_id, access.site.id)
    card, comparison = Card(**version.scores), service.last_comparison(db, version)
    cards, rows = {f"Model {version.number}": card}, []
    if comparison and comparison.job.result:
        both = SideBySide(**comparison.job.result)
        rival = service.name_of(version.kind, comparison.against).capitalize()
        cards = {f"Model {version.number}": both.model, rival: both.against}
        theirs = {one.name: one for one in both.against.measures}
        rows = [
            (one, theirs[one.name], verdict(one, theirs[one.name])) for one in both.model.measures if one.name in theirs
        ]
    return render(
        request,
        "models/model.html",
        access,
        version=version,
        card=card,
        comparison=comparison,
        cards=cards,
        rows=rows,
        figure=side_by_side(cards),
        **standing(db, access, ModelKind(version.kind)),
    )


def standing(session: Session, access: Access, kind: ModelKind) -> dict[str, Any]:
    """What both pages say of the model in use."""
    line, about = service.lineage(session, access.site.id, kind), service.ABOUT[kind]
    return {
        "kind": kind,
        "about": about,
        "allowed": access.has(about.role),
        "in_use": line[-1],
        "previous": line[-2] if line[-1] else None,
        "name_of": lambda version: service.name_of(kind, version),
    }
