from fastapi import APIRouter, Request, Response

from app.accounts.access import Admin, Member
from app.assets import service
from app.assets.tables import Asset
from app.db import owned
from app.science.conflict import zones
from app.web import Db, Id
from frontend import menu
from frontend.figures.assets import plan
from frontend.shell import render

router = APIRouter()
menu.add("Watch", 12, "Turbines and runways", "assets")


@router.get("/sites/{site_id}/assets")
def assets_page(request: Request, access: Member, db: Db) -> Response:
    assets = service.assets(db, access.site.id)
    figure = plan([asset.zone for asset in assets])
    return render(request, "assets/list.html", access, assets=assets, figure=figure, zones=zones)


@router.get("/sites/{site_id}/assets/{asset_id}")
def asset_page(request: Request, access: Admin, db: Db, asset_id: Id) -> Response:
    return render(request, "assets/asset.html", access, asset=owned(db, Asset, asset_id, access.site.id), zones=zones)
