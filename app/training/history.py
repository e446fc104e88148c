"""Having the model in use judge the tracks that another model judged."""

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from app.db import reading
from app.jobs.run import Run
from app.tracks import predictions, samples
from app.tracks.tables import Track

TRACKS_AT_ONCE = 2000  # a fraction of a second of the write lock


def outdated(site_id: int, model_id: int | None) -> ColumnElement[bool]:
    return (Track.site_id == site_id) & Track.model_id.is_distinct_from(model_id)


def count_outdated(session: Session, site_id: int, model_id: int | None) -> int:
    return session.execute(select(func.count()).where(outdated(site_id, model_id))).scalar_one()


def reclassify(run: Run) -> None:
    """Starts over when the model in use changes, so that a rollback halfway leaves no track with the wrong one."""
    while not _one_pass(run, run.job.site_id):
        pass


def _one_pass(run: Run, site_id: int) -> bool:
    with reading() as session:
        model = predictions.active_model(session, site_id)
        total = count_outdated(session, site_id, model.id)
    batch = select(Track.id, *samples.COLUMNS).where(outdated(site_id, model.id)).order_by(Track.id)
    done, last_id = 0, 0
    while True:
        with reading() as session:
            if predictions.active_model(session, site_id).id != model.id:
                return False
            rows = session.execute(batch.where(Track.id > last_id).limit(TRACKS_AT_ONCE)).all()
        if not rows:
            return True
        run.progress(done / max(total, 1), f"{done:,} of {total:,} tracks")
        predicted = predictions.predict(model, samples.load(rows))
        with run.transaction() as session:
            predictions.replace(session, [row.id for row in rows], model, predicted)
        done, last_id = done + len(rows), rows[-1].id
