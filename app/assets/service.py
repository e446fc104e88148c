"""Listing, entering and importing turbines and runways."""

import math
import re
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.assets.schemas import Imported, Position, RunwayIn, TurbineIn
from app.assets.tables import Asset
from app.errors import BadInput, Conflict
from app.science.conflict import zones as shapes
from app.science.conflict.zones import MAX_ASSETS, MAX_DISTANCE_M
from app.sites.tables import Site


def assets(session: Session, site_id: int) -> list[Asset]:
    """By name, with T2 before T10."""
    found = session.scalars(select(Asset).filter_by(site_id=site_id))
    return sorted(found, key=lambda asset: re.sub(r"\d+", lambda digits: digits[0].zfill(20), asset.name.casefold()))


def zones(session: Session, site_id: int) -> list[shapes.Asset]:
    return [asset.zone for asset in assets(session, site_id)]


def zone_from(site: Site, wanted: TurbineIn | RunwayIn) -> shapes.Asset:
    ground_m = 0.0 if wanted.ground_m is None else wanted.ground_m - site.ground_m
    if isinstance(wanted, TurbineIn):
        sizes = wanted.hub_height_m, wanted.rotor_diameter_m
        return shapes.Turbine(wanted.name, *local(site, wanted.position), *sizes, ground_m, wanted.lead_s)
    ends = *local(site, wanted.start), *local(site, wanted.end)
    return shapes.Runway(wanted.name, *ends, wanted.width_m, ground_m, wanted.corridor_m, wanted.lead_s)


def local(site: Site, position: Position) -> tuple[float, float]:
    if position.x_m is not None and position.y_m is not None:
        return position.x_m, position.y_m
    east_m, north_m = site.origin.to_local(position.latitude or 0, position.longitude or 0)
    return float(east_m), float(north_m)


def save(session: Session, site_id: int, asset: Asset, zone: shapes.Asset) -> Asset:
    others = [other for other in assets(session, site_id) if other is not asset]
    if any(other.name.casefold() == zone.name.casefold() for other in others):
        raise Conflict(f"This site already has a turbine or runway named {zone.name!r}.")
    check_fits([zone], len(others) + 1)
    asset.site_id, asset.zone = site_id, zone
    session.add(asset)
    session.flush()
    return asset


def merge(session: Session, site_id: int, imported: Sequence[shapes.Asset]) -> Imported:
    """An asset whose name is known is changed in place, and keeps its history."""
    known = {asset.name.casefold(): asset for asset in assets(session, site_id)}
    new = [zone for zone in imported if zone.name.casefold() not in known]
    changed = [zone for zone in imported if zone.name.casefold() in known and known[zone.name.casefold()].zone != zone]
    check_fits(imported, len(known) + len(new))
    session.add_all(Asset(site_id=site_id, zone=zone) for zone in new)
    for zone in changed:
        known[zone.name.casefold()].zone = zone
    return Imported(added=len(new), changed=len(changed), unchanged=len(imported) - len(new) - len(changed))


def check_fits(added: Sequence[shapes.Asset], total: int) -> None:
    for zone in added:
        if (distance_m := math.hypot(*zone.outline_m().mean(axis=0))) > MAX_DISTANCE_M:
            raise BadInput(
                f"{zone.name} would be {distance_m / 1000:,.0f} km from this site's origin. "
                "Check the order and signs of its latitude and longitude, and that it belongs to this site."
            )
    if total > MAX_ASSETS:
        raise BadInput(f"A site can have {MAX_ASSETS:,} turbines and runways, and this would make {total:,}.")
