"""A site's reviewed frames as a detector learns from them, and which are kept back to score it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from app import storage
from app.detection.service import IS_CONFIRMED, IS_MISTAKE
from app.detection.tables import Lesson
from app.formats.images import read_image
from app.science.vision.boxes import UNKNOWN, as_boxes
from app.science.vision.detector_training import ReviewedFrame
from app.surveys.tables import UNNAMED, Frame, Sighting

KEPT_BACK = 0.25  # of each survey's checked frames, at most
MOST_LOST = 0.5  # of a species' boxes, to the frames kept back and those that overlap them
MOST_SCORED = 60

TEACHES = IS_CONFIRMED | IS_MISTAKE


@dataclass(frozen=True)
class Example:
    key: str
    survey_id: int
    frame: ReviewedFrame


def examples(session: Session, wanted: ColumnElement[bool]) -> list[Example]:
    """The wanted frames, by survey and name."""
    marks = defaultdict(list)
    columns = Sighting.frame_id, Sighting.xmin, Sighting.ymin, Sighting.xmax, Sighting.ymax, Sighting.species
    rows = select(*columns, Sighting.id, Sighting.animal_id, IS_CONFIRMED.label("confirmed")).join(Frame)
    for row in session.execute(rows.where(wanted, TEACHES).order_by(Sighting.id)):
        marks[row.frame_id, bool(row.confirmed)].append(row)

    def example(frame: Frame) -> Example:
        animals, rejected = marks[frame.id, True], marks[frame.id, False]
        reviewed = ReviewedFrame(
            partial(_read, frame.key, frame.name),
            as_boxes([row[1:5] for row in animals]),
            [UNKNOWN if row.species == UNNAMED else row.species for row in animals],
            [str(row.animal_id or row.id) for row in animals],
            frame.checked,
            as_boxes([row[1:5] for row in rejected]),
            frame.scale_m_px,
        )
        return Example(frame.key, frame.survey_id, reviewed)

    return list(map(example, session.scalars(select(Frame).where(wanted).order_by(Frame.survey_id, Frame.name))))


def reviewed(session: Session, site_id: int) -> list[Example]:
    """Every frame that a person has checked, or has marked something on."""
    marked = select(Sighting.frame_id).where(Sighting.site_id == site_id, TEACHES).correlate(None)
    return examples(session, (Frame.site_id == site_id) & (Frame.checked_by.is_not(None) | Frame.id.in_(marked)))


def _read(key: str, name: str) -> np.ndarray:
    return read_image(storage.path(key), name=name)


def learnt_by(session: Session, model_ids: Iterable[int]) -> set[str]:
    return set(session.scalars(select(Lesson.frame_key).where(Lesson.model_id.in_(model_ids))))


def split(every: Sequence[Example], seen: Container[str]) -> tuple[list[Example], list[Example]]:
    """Frames to learn from, and checked frames to score on. No animal and no picture is on both sides.

    Those kept back are each survey's last, of those that the model in use has not `seen`, so both can be compared.
    """
    sharing = defaultdict(set)
    for number, example in enumerate(every):
        for link in _links(example):
            sharing[link].add(number)
    room = Counter(example.survey_id for example in every if example.frame.complete)
    total = Counter(species for example in every for species in example.frame.species)
    kept, taken, lost, barred = list[Example](), Counter[int](), Counter[str](), set[int]()
    for example in sorted(every, key=lambda example: example.key not in seen)[::-1]:
        if not example.frame.complete or taken[example.survey_id] + 1 > KEPT_BACK * room[example.survey_id]:
            continue
        near = set[int]().union(*(sharing[link] for link in _links(example))) - barred
        cost = lost + Counter(species for number in near for species in every[number].frame.species)
        if len(kept) < MOST_SCORED and all(cost[species] <= MOST_LOST * total[species] for species in cost):
            kept.append(example)
            taken[example.survey_id] += 1
            lost, barred = cost, barred | near
    return [example for number, example in enumerate(every) if number not in barred], kept


def unseen(every: Sequence[Example], seen: Container[str]) -> list[Example]:
    """The latest checked frames that share no animal with a frame whose key is in `seen`."""
    known = {link for example in every if example.key in seen for link in _links(example)}
    fresh = [example for example in every if example.frame.complete and known.isdisjoint(_links(example))]
    return fresh[-MOST_SCORED:]


def _links(example: Example) -> list[str]:
    return [example.key, *example.frame.animals]
