"""The jobs that train a detector and score it."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy.orm import Session

from app import storage
from app.db import reading
from app.detection import lessons, service
from app.detection.lessons import Example
from app.detection.searching import in_charge
from app.detection.tables import Lesson
from app.jobs.run import Run
from app.progress import Progress, part
from app.registry import service as registry
from app.registry.schemas import Card, Measure
from app.registry.tables import ModelKind, ModelVersion
from app.science.selection.scores import rate
from app.science.vision.boxes import UNKNOWN, partners
from app.science.vision.detector_training import QUICK, THOROUGH, Effort, most_useful, train_detector
from app.science.vision.model_files import save_detector
from app.science.vision.searching import Search, searcher
from app.surveys.tables import Frame

UNSCORED = "Not scored: that takes fully checked frames which it has not learnt from. Check more, then compare it."
ROUGH = "It learnt from a few marks, so its boxes are not a count yet. Reject some wrong ones and find the rest again."


def train(run: Run) -> None:
    site_id, by = run.job.site_id, run.job.created_by
    with reading() as session:
        in_use = registry.active(session, site_id, ModelKind.SURVEYS)
        seen = lessons.learnt_by(session, [in_use.id] if in_use else [])
        taught, kept_back = lessons.split(lessons.reviewed(session, site_id), seen)
    files = _learn(taught, THOROUGH, part(run.progress, 0, 0.9))
    card = score(searcher(storage.folder(files)), kept_back, part(run.progress, 0.9, 1))
    with run.finishing(result := {}) as session:
        model = _register(session, run, files, card, taught, "From reviewed frames")
        registry.start_comparison(session, model, by)
        result["model_id"] = model.id


def learn_marks(run: Run) -> None:
    with reading() as session:
        every = lessons.examples(session, Frame.survey_id == run.job.params["survey_id"])
    # Frames that nobody has touched come too: they are nearly all ground, of every kind that the survey has.
    taught = [every[index] for index in most_useful([example.frame for example in every], QUICK)]
    files = _learn(taught, QUICK, run.progress)
    with run.finishing(result := {}) as session:
        if survey := in_charge(session, run):
            model = _register(
                session, run, files, Card(basis=UNSCORED, notes=[ROUGH]), taught, f"From the marks on {survey.name}"
            )
            service.search_again(session, survey, model, run.job.created_by)
            result["model_id"] = model.id


def compare(model: ModelVersion, in_use: ModelVersion | None, progress: Progress) -> tuple[Card, Card]:
    with reading() as session:
        seen = lessons.learnt_by(session, [one.id for one in (model, in_use) if one])
        fresh = lessons.unseen(lessons.reviewed(session, model.site_id), seen)
    ours = score(searcher(registry.folder(model)), fresh, part(progress, 0, 0.5))
    return ours, score(searcher(registry.folder(in_use) if in_use else None), fresh, part(progress, 0.5, 1))


def _learn(taught: Sequence[Example], effort: Effort, progress: Progress) -> dict[str, str]:
    detector = train_detector([example.frame for example in taught], effort, progress)
    with storage.scratch() as folder:
        save_detector(detector, folder)
        return storage.put_folder(folder)


def _register(
    session: Session, run: Run, files: dict[str, str], card: Card, taught: Sequence[Example], title: str
) -> ModelVersion:
    species = sorted({name for example in taught for name in example.frame.species})
    card.notes.append(f"It knows: {', '.join(species)}. It may miss any other species.")
    card.link = "detection"
    model = registry.add(
        session, run.job.site_id, ModelKind.SURVEYS, files, card.model_dump(), title, run.job.created_by
    )
    session.add_all(Lesson(model_id=model.id, frame_key=key) for key in {example.key for example in taught})
    return model


def score(find: Search, checked: Sequence[Example], progress: Progress) -> Card:
    if not checked:
        return Card(basis=UNSCORED)
    found, real, named, on_empty = [], [], [], []  # an array for each frame
    for done, frame in enumerate(example.frame for example in checked):
        progress(done / len(checked), "Scoring on frames that it has not seen")
        said = find(frame.read(), frame.metres_per_px)
        partner = partners(frame.boxes, said.boxes)
        found.append(np.isin(np.arange(len(frame.boxes)), partner))
        real.append(partner >= 0)
        pairs = [(frame.species[true], name) for true, name in zip(partner, said.species, strict=True) if true >= 0]
        named.append(np.array([true == name for true, name in pairs if true != UNKNOWN], bool))
        on_empty += [] if len(frame.boxes) else [len(said.boxes)]
    mistakes = float(np.mean(on_empty)) if on_empty else None
    measures = [
        _share("Animals found", found),
        _share("Detections that are animals", real),
        _share("Named rightly", named),
        Measure(name="Detections on an empty frame", value=mistakes, share=False, higher_is_better=False),
    ]
    frames = "1 checked frame" if len(checked) == 1 else f"{len(checked)} checked frames"
    return Card(basis=f"Scored on {frames}, with no animal that was trained on.", measures=measures)


def _share(name: str, by_frame: list[np.ndarray]) -> Measure:
    share = rate(np.concatenate(by_frame), np.repeat(range(len(by_frame)), list(map(len, by_frame))))
    return Measure(
        name=name, value=share.value, low=share.low, high=share.high, detail=f"{share.count} of {share.total}"
    )
