from fastapi import APIRouter, Request, Response

from app.accounts import service
from app.accounts.access import Admin, Owner, SignedIn
from app.accounts.tables import PEOPLE_ROLES, Role
from app.sites import service as sites
from app.web import Db
from frontend import menu
from frontend.shell import render

router = APIRouter()
menu.add("Site", 80, "People and tokens", "people", Role.ADMIN)


@router.get("/account")
def account_page(request: Request, caller: SignedIn) -> Response:
    return render(request, "accounts/account.html")


@router.get("/admin")
def admin_page(request: Request, caller: Owner, db: Db) -> Response:
    site_names = {site.id: site.name for site in sites.visible(db, caller)}
    tokens = service.tokens(db, None)
    return render(request, "accounts/admin.html", users=service.users(db), site_names=site_names, tokens=tokens)


@router.get("/sites/{site_id}/people")
def people_page(request: Request, access: Admin, db: Db) -> Response:
    return render(
        request,
        "accounts/people.html",
        access,
        members=service.members(db, access.site.id),
        roles=sorted(PEOPLE_ROLES),
        tokens=service.tokens(db, access.site.id),
        sensors={sensor.id: sensor.name for sensor in sites.sensors(db, access.site.id)},
    )
