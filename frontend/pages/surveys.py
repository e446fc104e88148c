from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.access import Access, Member
from app.db import owned
from app.formats.images import MAX_PIXELS
from app.science.vision.tags import missing
from app.species.service import site_species
from app.surveys import results, review, service, uploads
from app.surveys.schemas import MAX_BATCH, FileFilter, FrameFilter, SightingFilter, SightingOut
from app.surveys.tables import UNNAMED, Basis, Frame, Review, Sighting, Survey, Verdict
from app.web import Db, Id, Paging, paged
from frontend import menu
from frontend.figures import surveys as figures
from frontend.shell import render

router = APIRouter(prefix="/sites/{site_id}/surveys")
menu.add("Surveys", 30, "Surveys", "surveys")

PANELS: list[Callable[[Session, Access, Survey], tuple[str, dict[str, Any]]]] = []
"""Other nouns' parts of a survey's page. Each gives a template, and the values that it finds in `panel`."""
CHARTED_SURVEYS = 12


class CropFilter(SightingFilter):
    limit: int = Field(200, ge=1, le=MAX_BATCH)
    one_per_animal: bool = True


def survey_page(request: Request, access: Access, db: Session, survey: Survey, name: str, **values: Any) -> Response:
    """With what the tabs and the progress notice need."""
    status = service.status(db, survey)
    # A count that ended while this page was being read leaves it stale. Shown as busy, it reloads at once.
    status.busy |= db.scalar(select(Survey.counted_revision).filter_by(id=survey.id)) != survey.counted_revision
    return render(
        request,
        f"surveys/{name}.html",
        access,
        survey=survey,
        path=f"surveys/{survey.id}",
        status=status,
        jobs=service.unfinished_jobs(db, survey),
        **values,
    )


def naming(db: Session, site_id: int) -> dict[str, Any]:
    """For pages that name animals: the species in use with their colours, and all that may be typed."""
    in_use = results.species_in_use(db, site_id)
    listed = [species.name for species in site_species(db, site_id)]
    return {"colours": figures.colours(in_use), "all_species": list(dict.fromkeys([*in_use, *listed, UNNAMED]))}


@router.get("")
def surveys_page(request: Request, access: Member, db: Db, window: Paging) -> Response:
    page = paged(db, service.listing(access.site.id), window)
    tallies = {survey.id: results.tallies(db, survey) for survey in page.items}
    charted = [
        (f"{survey.flown_at.astimezone(access.site.zone):%Y-%m-%d}", tallies[survey.id])
        for survey in reversed(page.items[:CHARTED_SURVEYS])
        if survey.areas
    ]
    chart = figures.history(charted, results.species_in_use(db, access.site.id)) if len(charted) > 1 else None
    return render(
        request, "surveys/list.html", access, page=page, tallies=tallies, chart=chart, area_ha=results.area_ha
    )


@router.get("/{survey_id}")
def results_page(
    request: Request, access: Member, db: Db, survey_id: Id, against: Id | None = None, area: Id = 0
) -> Response:
    survey, site = owned(db, Survey, survey_id, access.site.id), access.site
    animals = results.animals(db, survey)
    summary = results.results(db, survey, results.compared_with(db, survey, against), animals)
    own, chart = Frame.survey_id == survey.id, None
    if area < len(survey.areas):
        chart = figures.survey_map(
            survey.areas[area],
            f"/api/v1/sites/{site.id}/surveys/{survey.id}/mosaics/{area}",
            site.origin,
            results.runways(db, site.id),
            db.execute(select(Frame.basis, Frame.footprint).where(own, Frame.footprint.is_not(None))).all(),
            animals,
            [row.species for row in summary.species],
        )
    unplaced = db.scalars(select(Frame).where(own, Frame.basis == Basis.UNPLACED)).all()
    others = db.scalars(service.listing(site.id).where(Survey.id != survey.id).limit(100))
    return survey_page(
        request,
        access,
        db,
        survey,
        "results",
        summary=summary,
        chart=chart,
        area=area,
        reasons=Counter(frame.note for frame in unplaced).most_common(5),
        lacking={name for frame in unplaced for name in missing(service.tags_of(frame, survey))},
        others={other.id: other.name for other in others if other.areas},
        panels=[panel(db, access, survey) for panel in PANELS] if summary.frames else [],
    )


@router.get("/{survey_id}/files")
def files_page(
    request: Request, access: Member, db: Db, survey_id: Id, wanted: Annotated[FileFilter, Query()]
) -> Response:
    survey = owned(db, Survey, survey_id, access.site.id)
    page, limits = (
        paged(db, uploads.listing(survey, wanted.verdict), wanted),
        uploads.MAX_BYTES | {"pixels": MAX_PIXELS},
    )
    return survey_page(
        request, access, db, survey, "files", page=page, wanted=wanted, limits=limits, verdicts=list(Verdict)
    )


@router.get("/{survey_id}/frames")
def frames_page(
    request: Request, access: Member, db: Db, survey_id: Id, wanted: Annotated[FrameFilter, Query()]
) -> Response:
    survey = owned(db, Survey, survey_id, access.site.id)
    page = paged(db, service.frames(survey, wanted), wanted)
    counting = select(Sighting.frame_id, Sighting.state, func.count()).group_by(Sighting.frame_id, Sighting.state)
    shown = db.execute(counting.where(Sighting.frame_id.in_(frame.id for frame in page.items)))
    boxes = Counter({(frame_id, state): count for frame_id, state, count in shown})
    return survey_page(request, access, db, survey, "frames", page=page, wanted=wanted, boxes=boxes)


@router.get("/{survey_id}/frames/{frame_id}")
def viewer_page(
    request: Request, access: Member, db: Db, survey_id: Id, frame_id: Id, wanted: Annotated[FrameFilter, Query()]
) -> Response:
    survey = owned(db, Survey, survey_id, access.site.id)
    frame, others = service.part_of(db, survey, Frame, frame_id), service.frames(survey, wanted).limit(1)
    return survey_page(
        request,
        access,
        db,
        survey,
        "viewer",
        frame=frame,
        tags=service.tags_of(frame, survey),
        previous=db.scalar(others.where(Frame.name < frame.name).order_by(None).order_by(Frame.name.desc())),
        following=db.scalar(others.where(Frame.name > frame.name)),
        sightings=[SightingOut.model_validate(one).model_dump() for one in review.on_frame(db, frame)],
        **naming(db, access.site.id),
    )


@router.get("/{survey_id}/crops")
def crops_page(
    request: Request, access: Member, db: Db, survey_id: Id, wanted: Annotated[CropFilter, Query()]
) -> Response:
    survey = owned(db, Survey, survey_id, access.site.id)
    query = review.listing(survey, wanted)
    page = paged(db, query if wanted.state else query.where(Sighting.state != Review.REJECTED), wanted)
    present = db.scalars(select(Sighting.species).where(Sighting.survey_id == survey.id).distinct())
    values = {"page": page, "wanted": wanted, "present": {name: name for name in sorted(present)}}
    return survey_page(request, access, db, survey, "crops", **values, **naming(db, access.site.id))


@router.get("/{survey_id}/animals/{sighting_id}")
def animal_page(request: Request, access: Member, db: Db, survey_id: Id, sighting_id: Id) -> Response:
    """The animal that a sighting belongs to."""
    survey = owned(db, Survey, survey_id, access.site.id)
    chosen = service.part_of(db, survey, Sighting, sighting_id)
    same = Sighting.animal_id == chosen.animal_id if chosen.animal_id else Sighting.id == chosen.id
    sightings = db.execute(select(Sighting, Frame.name).join(Frame).where(same).order_by(Frame.name)).all()
    best = next((one for one, _ in sightings if one.id == chosen.animal_id), chosen)
    nearby = results.could_be(db, best, {one.frame_id for one, _ in sightings}) if chosen.animal_id else []
    return survey_page(request, access, db, survey, "animal", best=best, sightings=sightings, nearby=nearby)
