"""What alerts have cost each asset, and how well it was watched."""

from collections import Counter, defaultdict
from datetime import datetime
from statistics import median

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.alerts.schemas import AssetFigures
from app.alerts.service import verdicts, within
from app.alerts.tables import Alert, Kind, Tally
from app.assets.service import assets
from app.db import now
from app.science.conflict.rules import Level

UNTALLIED_S = 15.0  # a running engine's last seconds are not written yet, and are no outage


def per_asset(session: Session, site_id: int, start: datetime | None, end: datetime | None) -> list[AssetFigures]:
    """Stops, minutes and availability are counted by the hour. They include the time in shadow mode."""
    which = Alert.site_id == site_id, Alert.kind == Kind.BIRD, *within(Alert.raised_at, start, end)
    judged, counts, delays_s = verdicts(session, *which), Counter[tuple[int, str | None]](), defaultdict(list)
    alarms = select(Alert.id, Alert.subject_id, Alert.acknowledged_after_s).where(*which, Alert.peak >= Level.WARN)
    for alert_id, asset_id, after_s in session.execute(alarms).all():
        counts.update([(asset_id, "alerts"), (asset_id, judged.get(alert_id))])
        if after_s is not None:
            delays_s[asset_id].append(after_s)

    totals: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(3))
    first_seen: dict[int, datetime] = {}
    tallies = select(Tally.started_at, Tally.assets).filter_by(site_id=site_id).order_by(Tally.started_at)
    for started_at, counted in session.execute(tallies.where(*within(Tally.started_at, start, end))).all():
        for key, values in counted.items():
            totals[int(key)] += values
            first_seen.setdefault(int(key), started_at)
    newest_first = tallies.order_by(None).order_by(Tally.started_at.desc()).limit(1)
    if start and (earlier := session.execute(newest_first.where(Tally.started_at < start)).first()):
        first_seen |= dict.fromkeys(map(int, earlier.assets), start)
    last = session.scalar(select(func.max(Tally.ended_at)).filter_by(site_id=site_id))
    upto = last if last and (now() - last).total_seconds() < UNTALLIED_S else now()

    def availability(asset_id: int) -> float | None:
        watched_s = (min(upto, end or upto) - first_seen.get(asset_id, upto)).total_seconds()
        return min(totals[asset_id][0] / watched_s, 1) if watched_s > 0 else None

    return [
        AssetFigures(
            asset_id=asset.id,
            name=asset.name,
            kind=asset.kind,
            alerts=counts[asset.id, "alerts"],
            stops=int(totals[asset.id][2]),
            minutes_stopped=totals[asset.id][1] / 60,
            needed=counts[asset.id, "needed"],
            needless=counts[asset.id, "needless"],
            acknowledged=len(delays_s[asset.id]),
            median_acknowledge_s=median(delays_s[asset.id]) if delays_s[asset.id] else None,
            availability=availability(asset.id),
        )
        for asset in assets(session, site_id)
    ]
