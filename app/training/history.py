"""Having the model in use judge the tracks that another model judged."""

import polars as pl
from sqlalchemy import select

from app.db import reading
from app.jobs.run import Run
from app.tracks import catalogue, predictions, samples
from app.tracks.tables import Track

TRACKS_AT_ONCE = 2000  # a fraction of a second of the write lock


def outdated(site_id: int, model_id: int | None) -> pl.Series:
    """The ids of the tracks that another model judged."""
    return catalogue.of(site_id).filter(pl.col("model_id").ne_missing(model_id)).select("id").collect()["id"]


def reclassify(run: Run) -> None:
    """Follows the model in use, so that a rollback halfway leaves no track with the wrong one."""
    site_id, done = run.job.site_id, 0
    while True:
        with reading() as session:
            model = predictions.active_model(session, site_id)
            left = outdated(site_id, model.id)
            batch = Track.id.in_(left.bottom_k(TRACKS_AT_ONCE).to_list())
            rows = session.execute(select(Track.id, *samples.COLUMNS).where(batch)).all()
        if not rows:
            return
        run.progress(done / (done + len(left)), f"{done:,} of {done + len(left):,} tracks")
        predicted = predictions.predict(model, samples.load(rows))
        with run.transaction() as session:
            predictions.replace(session, site_id, [row.id for row in rows], model, predicted)
        done += len(rows)
