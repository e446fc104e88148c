"""Health, readiness and Prometheus metrics."""

import logging
import shutil
import time
from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import db, readiness
from app.accounts.access import Owner
from app.alerts.tables import Alert
from app.jobs.tables import Job, State
from app.settings import data_dir

REQUESTS = Histogram("wingward_request_seconds", "Time until an answer starts", ["method", "route", "status"])
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
router = APIRouter(tags=["monitoring"])
log = logging.getLogger(__name__)


@router.get("/healthz")
def health(ready: bool = False) -> dict[str, str]:
    """503 unless the database answers; with `ready`, also the broker and file store, with room on the disk."""
    readiness.check() if ready else db.ping()
    return {"status": "ok"}


@router.get("/metrics")
def metrics(caller: Owner) -> Response:
    return Response(generate_latest(REGISTRY) + generate_latest(INSTALLATION), media_type=CONTENT_TYPE_LATEST)


class Installation(Collector):
    """Figures read from the database, so every API process gives the same."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("wingward_jobs", "Jobs that are open or failed", labels=["queue", "state"])
        ages = GaugeMetricFamily("wingward_oldest_queued_job_seconds", "Its age", labels=["queue"])
        alerts = GaugeMetricFamily("wingward_open_alerts", "Alerts that have not cleared", labels=["site", "kind"])
        with db.reading() as session:
            watched = Job.state.in_([State.QUEUED, State.RUNNING, State.FAILED])
            by_state = select(Job.queue, Job.state, func.count(), func.min(Job.created_at)).where(watched)
            for queue, state, count, oldest in session.execute(by_state.group_by(Job.queue, Job.state)):
                jobs.add_metric([queue, state], count)
                if state == State.QUEUED:
                    ages.add_metric([queue], (db.now() - oldest).total_seconds())
            by_kind = select(Alert.site_id, Alert.kind, func.count()).where(Alert.cleared_at.is_(None))
            for site_id, kind, count in session.execute(by_kind.group_by(Alert.site_id, Alert.kind)):
                alerts.add_metric([str(site_id), kind], count)
        yield from (jobs, ages, alerts)
        yield GaugeMetricFamily("wingward_disk_free_bytes", "In the data folder", shutil.disk_usage(data_dir()).free)


INSTALLATION = CollectorRegistry()
INSTALLATION.register(Installation())


class Timing:
    """Times and logs each request by its route's name, which holds nothing that a user typed."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        def record(status: int) -> None:
            seconds, method = time.perf_counter() - began, scope["method"] if scope["method"] in METHODS else "other"
            route = getattr(scope.get("route"), "name", None) or "other"
            REQUESTS.labels(method, route, status).observe(seconds)
            caller = getattr(scope.get("state", {}).get("caller"), "name", None)
            fields = {"route": route, "status": status, "seconds": round(seconds, 4), "caller": caller}
            log.info("%s %s: %d", method, route, status, extra=fields)

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                record(message["status"])
            await send(message)

        try:
            await self.app(scope, receive, send_timed)
        except Exception:
            if scope["type"] == "http":
                record(500)
            raise
