from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.accounts.access import Member
from app.jobs import service
from app.jobs.schemas import JobFilter
from app.jobs.tables import State
from app.web import Db, paged
from frontend import menu
from frontend.shell import render

router = APIRouter()
menu.add("Site", 60, "Jobs", "jobs")


@router.get("/sites/{site_id}/jobs")
def jobs_page(request: Request, access: Member, db: Db, wanted: Annotated[JobFilter, Query()]) -> Response:
    page = paged(db, service.listing(access.site.id, wanted.state), wanted)
    return render(request, "jobs/list.html", access, page=page, wanted=wanted, states=list(State))
