from dataclasses import asdict

from fastapi import APIRouter, Request, Response

from app.accounts.access import Ornithologist
from app.accounts.tables import Role
from app.db import owned
from app.registry import service as registry
from app.registry.tables import ModelKind
from app.science.flight.recipes import PRESETS, STAGES
from app.tracks.service import AUDIT_EVERY
from app.training import examples, history, results, service
from app.training.quality import quality
from app.training.readiness import readiness
from app.training.tables import Training
from app.web import Db, Id, Paging, paged
from frontend import menu
from frontend.figures import training as figures
from frontend.figures.models import side_by_side
from frontend.shell import render

router = APIRouter(prefix="/sites/{site_id}")
menu.add("Tracks", 24, "Retrain", "training", Role.ORNITHOLOGIST)
menu.add("Tracks", 25, "Label quality", "label-quality", Role.ORNITHOLOGIST)


@router.get("/training")
def retrain_page(request: Request, access: Ornithologist, db: Db, window: Paging) -> Response:
    site_id = access.site.id
    in_use = registry.active(db, site_id, ModelKind.TRACKS)
    return render(
        request,
        "training/retrain.html",
        access,
        ready=readiness(db, site_id, examples.labelled(db, site_id)),
        page=paged(db, service.listing(site_id), window),
        presets={name: asdict(recipe) for name, recipe in PRESETS.items()},
        in_use=registry.name_of(ModelKind.TRACKS, in_use),
        outdated=len(history.outdated(site_id, in_use.id if in_use else None)),
        reclassifying=service.latest(db, site_id, service.RECLASSIFY),
        results=results,
    )


@router.get("/training/{training_id}")
def training_page(request: Request, access: Ornithologist, db: Db, training_id: Id) -> Response:
    row = owned(db, Training, training_id, access.site.id)
    training = service.detail(row)
    return render(
        request,
        "training/training.html",
        access,
        training=training,
        job=row.job,
        version=row.model,
        stages=list(training.report.stages) if training.report else STAGES,
        work=service.work_of(row.job.checkpoint),
        results=results,
        figures=figures,
    )


@router.get("/training/{training_id}/fitness")
def fitness_figures(access: Ornithologist, db: Db, training_id: Id) -> dict[str, str]:
    """Each stage's chart so far, which the page asks for while the search runs."""
    generations = service.detail(owned(db, Training, training_id, access.site.id)).generations
    return {stage: figures.fitness(so_far).to_json() for stage, so_far in generations.items() if so_far}


@router.get("/label-quality")
def quality_page(request: Request, access: Ornithologist, db: Db) -> Response:
    found = quality(db, access.site.id)
    check = service.latest(db, access.site.id, service.CHECK_LABELS)
    card = results.card_of(found.audit.rates)
    figure = side_by_side({"Audit": card})
    return render(
        request, "training/quality.html", access, found=found, check=check, card=card, figure=figure, every=AUDIT_EVERY
    )
