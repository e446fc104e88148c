"""Labels that look wrong to a model that has not seen them."""

import numpy as np

from app.progress import Progress, part
from app.science.flight.examples import Examples, Supply
from app.science.flight.features import features
from app.science.flight.learning import RAPTOR_RECALL, fit_stage
from app.science.flight.recipes import STAGES
from app.science.flight.tracks import AIRCRAFT, BIG_RAPTOR, OTHER_BIRD

OTHER_ANSWER = {"bird": (AIRCRAFT, "bird"), "raptor": (OTHER_BIRD, BIG_RAPTOR)}  # to a label of yes, and of no


def doubts(examples: Examples, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """For each label, the probability that it is wrong and the likelier answer, from fits without its group.

    The model in use cannot tell, since it has learned most of these labels by heart.
    """
    names, x = features(examples.tracks)
    doubt, instead = np.zeros(len(x)), np.full(len(x), "", object)
    for number, stage in enumerate(STAGES):
        rows, y = examples.question(stage)
        groups = examples.groups[rows]
        if Supply.of(groups[~y]).enough:
            share = part(progress, number / len(STAGES), (number + 1) / len(STAGES))
            _, unseen = fit_stage(names, x[rows], y, groups, RAPTOR_RECALL, share)
            wrong = np.where(y, 1 - unseen, unseen)
            instead[rows] = np.where(wrong > doubt[rows], np.where(y, *OTHER_ANSWER[stage]), instead[rows])
            doubt[rows] = np.maximum(wrong, doubt[rows])
    return doubt, instead
