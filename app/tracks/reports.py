"""Everything that a reviewer is shown of one track."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.science.flight.explanation import Evidence, Explanation, explain
from app.science.flight.stage import Stage
from app.science.flight.tracks import Tracks
from app.tracks import labels, predictions, samples
from app.tracks.schemas import PathOut, ReportOut, StageOut
from app.tracks.tables import Attachment, Prediction, Track

SHOWN_SAMPLES = 1000


def report(session: Session, track: Track) -> ReportOut:
    flight = samples.load([track])
    newest = select(Prediction).filter_by(track_id=track.id).order_by(Prediction.id.desc()).limit(1)
    said = session.scalars(newest).one()
    model = predictions.model_of(track.model)
    # An upgrade can bring a new starter model, which cannot speak for the old one.
    same_model = model.hash == said.model_hash
    why = explain(model.cascade, flight) if same_model else Explanation([], [])

    def stage(probability: float | None, stage: Stage, evidence: list[Evidence]) -> StageOut | None:
        values = {"probability": probability, "threshold": stage.threshold if same_model else None}
        return None if probability is None else StageOut.model_validate(values | {"evidence": evidence})

    parts = {
        "track": track,
        "sensor": track.sensor and track.sensor.name,
        "starter": track.model is None,
        "reason": said.reason,
        "bird": stage(said.p_bird, model.cascade.bird, why.bird),
        "raptor": stage(said.p_raptor, model.cascade.raptor, why.raptor),
        "path": path_of(flight),
        "history": labels.history(session, track.id),
        "attachments": session.scalars(select(Attachment).filter_by(track_id=track.id).order_by(Attachment.id)).all(),
    }
    return ReportOut.model_validate(parts)


def path_of(flight: Tracks) -> PathOut:
    count = len(flight.time_s)
    shown = np.linspace(0, count - 1, min(count, SHOWN_SAMPLES)).round().astype(int)
    sigma_m = flight.range_sigma_m[np.isfinite(flight.range_sigma_m)]
    return PathOut(
        elapsed_s=(flight.time_s[shown] - flight.time_s[0]).round(3).tolist(),
        position_m=flight.position_m[shown].round(2).tolist(),
        range_sigma_m=float(np.median(sigma_m)) if sigma_m.size else None,
        sensor_m=flight.sensor_m[0].tolist(),
    )
