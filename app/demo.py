"""The demo's simulated sites and accounts. Each noun's `demo` module adds its own data, and may run a live feed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select

from app import nouns
from app.accounts import service as accounts
from app.accounts.schemas import PasswordOut
from app.accounts.tables import Role
from app.db import writing
from app.errors import Conflict
from app.sites.tables import Site

BY = "demo"
SITES = (
    {
        "name": "Simulated wind farm",
        "kind": "wind_farm",
        "latitude": 54.35,
        "longitude": 9.25,
        "ground_m": 8.0,
        "timezone": "Europe/Berlin",
    },
    {
        "name": "Simulated airport",
        "kind": "airport",
        "latitude": 41.5,
        "longitude": -93.0,
        "ground_m": 280.0,
        "timezone": "America/Chicago",
    },
)


@dataclass(frozen=True)
class Demo:
    wind_farm: Site
    airport: Site


def prepare() -> tuple[Demo, list[PasswordOut]]:
    """Fills an empty installation, or reopens an earlier demo. Gives each account a new password either way."""
    with writing() as session:
        existing = session.scalars(select(Site).where(Site.simulated).order_by(Site.id)).all()
        if not existing and accounts.users(session):
            raise Conflict("This data folder holds a real installation. Give the demo its own with --data-dir.")
        sites = existing or [Site(**site, simulated=True) for site in SITES]
        session.add_all(sites)
        session.flush()
        accounts.create_first_owner(session)
        people = (Role.ORNITHOLOGIST, Role.OPERATOR, Role.BIOLOGIST)
        for role in people:
            for site in sites:
                accounts.set_roles(session, site.id, role, [role])
        logins = [accounts.set_password(session, accounts.user_named(session, name)) for name in ("admin", *people)]
    demo = Demo(*sites)
    for module in () if existing else nouns.parts("demo"):
        module.seed(demo)
    return demo, logins


@contextmanager
def feeds(demo: Demo, url: str) -> Iterator[None]:
    """Runs each noun's `feed` while the block does."""
    stop = threading.Event()
    for module in nouns.parts("demo"):
        if hasattr(module, "feed"):
            threading.Thread(target=module.feed, args=[demo, url, stop], daemon=True).start()
    try:
        yield
    finally:
        stop.set()
