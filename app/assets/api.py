from fastapi import APIRouter

from app.accounts.access import Admin, Member
from app.assets import service
from app.assets.schemas import AssetIn, AssetOut
from app.assets.tables import Asset
from app.db import owned
from app.web import Db, Id

router = APIRouter(prefix="/sites/{site_id}/assets", tags=["turbines and runways"])


@router.get("", response_model=list[AssetOut])
def list_assets(access: Member, db: Db) -> list[Asset]:
    return service.assets(db, access.site.id)


@router.post("", status_code=201, response_model=AssetOut)
def create_asset(access: Admin, db: Db, body: AssetIn) -> Asset:
    return service.save(db, access.site.id, Asset(), service.zone_from(access.site, body))


@router.put("/{asset_id}", response_model=AssetOut)
def change_asset(access: Admin, db: Db, asset_id: Id, body: AssetIn) -> Asset:
    asset = owned(db, Asset, asset_id, access.site.id)
    return service.save(db, access.site.id, asset, service.zone_from(access.site, body))


@router.delete("/{asset_id}", status_code=204)
def delete_asset(access: Admin, db: Db, asset_id: Id) -> None:
    """Its past alerts stay in the history."""
    db.delete(owned(db, Asset, asset_id, access.site.id))
