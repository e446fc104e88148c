"""Runs, in each API process, the engines of the live sites whose lease nobody holds."""

import logging
import sys
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio.to_thread import run_sync
from sqlalchemy import select, union

from app.alerts.live import setup, store
from app.alerts.live.engine import FAREWELL_S, PAUSE_S, Engine
from app.alerts.tables import Alert, Feed, Webhook
from app.db import reading
from app.sites.tables import Site

CHECK_S = 0.5
SWITCH_S = 0.0005  # a post waits this long for the interpreter after each of its queries, while an engine computes
LIVE_SITES = union(
    select(Feed.site_id),
    select(Webhook.site_id),
    select(Site.id).where(select(Alert.id).filter_by(site_id=Site.id, cleared_at=None).exists()),
)
log = logging.getLogger(__name__)
running: dict[int, Engine] = {}


def wake(site_id: int) -> None:
    """Saves an engine in this process the wait for its next look at the log."""
    if engine := running.get(site_id):
        engine.wake.set()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    sys.setswitchinterval(SWITCH_S)
    await run_sync(store.database)
    over = threading.Event()
    threading.Thread(target=supervise, args=[over], name="engines", daemon=True).start()
    try:
        yield
    finally:
        over.set()
        await run_sync(stop_all)


def supervise(over: threading.Event) -> None:
    while not over.is_set():
        try:
            match_engines_to_sites(over)
        except Exception:
            log.exception("Live alerts cannot be started")
            over.wait(PAUSE_S)
        over.wait(CHECK_S)


def match_engines_to_sites(over: threading.Event) -> None:
    with reading() as session:
        live = set(session.scalars(LIVE_SITES))
    if live:
        setup.warm_up()  # also in a process that only stands by, so that it can take over quickly
    for site_id, engine in list(running.items()):
        if not engine.is_alive():
            del running[site_id]
        elif site_id not in live and not engine.has_work():
            engine.stop()
    for site_id in live - running.keys() - store.leased(time.time()) if live else ():
        if not over.is_set():
            engine = Engine(site_id)
            engine.start()
            running[site_id] = engine


def stop_all() -> None:
    engines = list(running.values())
    for engine in engines:
        engine.stop()
    deadline = time.monotonic() + 3 * FAREWELL_S
    for engine in engines:
        engine.join(max(deadline - time.monotonic(), 0))
