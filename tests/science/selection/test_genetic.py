import json
from dataclasses import asdict

import numpy as np
import pytest
from pydantic import TypeAdapter
from sklearn.metrics import roc_auc_score

from app.science.selection import classifiers, correlation, forest
from app.science.selection.fitness import Goal, fitness, search_judges, split_judge
from app.science.selection.genetic import Search, Settings, evolve, offspring, winner
from app.science.selection.splits import quarter

GOAL, SMALL = Goal(75, 90, 0.4), Settings(population=24, generations=8)


def table(rows=600, columns=12):
    """Only columns 2 and 7 tell the class. Column 0 is constant and column 1 was never measured."""
    random = np.random.default_rng(0)
    x = random.normal(size=(rows, columns)).astype(np.float32)
    x[:, 0], x[:, 1] = 3, np.nan
    return x, 2 * x[:, 2] - x[:, 7] + random.normal(0, 0.5, rows) > 0.5, np.arange(rows) // 10


@pytest.mark.parametrize(
    ("accuracy", "recall", "expected"), [(0.772, 0.935, 5.7), (0.75, 0.90, 0), (0.71, 0.92, -8.4), (0.66, 0.89, -36.4)]
)
def test_fitness_follows_equations_3_to_5(accuracy, recall, expected):
    assert fitness(accuracy, recall, GOAL) == pytest.approx(expected)


def test_the_fast_forest_agrees_with_scikit_learn():
    x, y, groups = table()
    learning, judged = split = quarter(y, groups, 0)
    truth, ours = split_judge("forest", x, y, split, 0)(np.arange(12))
    theirs, again = (classifiers.fit("forest", x[learning], y[learning], n).probability(x[judged]) for n in (0, 1))
    assert roc_auc_score(truth, ours) == pytest.approx(roc_auc_score(truth, theirs), abs=0.015)
    assert np.mean(np.abs(ours - theirs)) < 1.5 * np.mean(np.abs(again - theirs))


def test_no_row_is_judged_by_trees_that_saw_its_group():
    groups = np.arange(800) // 10
    random = np.random.default_rng(1)
    x, y = random.normal(size=(80, 6))[groups], (random.random(80) < 0.5)[groups]  # copies, with random classes
    for judge in search_judges("forest", x, y, groups, 0):
        assert roc_auc_score(*judge(np.arange(6))) < 0.7


def test_a_mostly_empty_feature_keeps_its_detail():
    column = np.concatenate([np.zeros(950), np.arange(1, 51)])[:, None]
    assert len(np.unique(forest.encode(column, np.zeros(1000, bool)))) > 25


def test_offspring_come_from_the_fitter_half_with_the_stated_mutation():
    search = Search(["0" * 78] * 200 + ["1" * 78] * 200, [0.0] * 200 + [1.0] * 200)
    random = np.random.default_rng(0)
    children = offspring(search, Settings(mutation=0), random)
    assert children.mean() == pytest.approx(1 - 0.5**5, abs=0.025)
    assert np.abs(np.diff(children.astype(int))).sum(axis=1).max() == 1  # a single crossing point
    clones = Search(["0" * 78] * 400, [0.0] * 400)
    assert offspring(clones, Settings(), random).mean() == pytest.approx(0.025, abs=0.003)


def test_the_search_finds_the_telling_features_and_resumes_to_the_same_end():
    x, y, groups = table()
    screen, rescore = search_judges("forest", x, y, groups, 0)
    steps = list(evolve(screen, GOAL, 12, SMALL, 0, Search()))
    columns, _ = winner(rescore, GOAL, steps[-1])
    assert {2, 7} <= set(columns)
    assert steps[-1].history[-1].mean_fitness > steps[-1].history[0].mean_fitness

    stored = TypeAdapter(Search).validate_json(json.dumps(asdict(steps[3])))
    screen, _ = search_judges("forest", x, y, groups, 0)
    assert list(evolve(screen, GOAL, 12, SMALL, 0, stored)) == steps[4:]
    assert list(evolve(screen, GOAL, 12, SMALL, 1, Search())) != steps


@pytest.mark.parametrize("kind", ["tree", "boosting", "svm", "network"])
def test_the_search_works_with_any_classifier(kind):
    x, y, groups = table(80, 8)
    screen, rescore = search_judges(kind, x, y, groups, 0)
    *_, search = evolve(screen, GOAL, 8, Settings(population=4, generations=1), 0, Search())
    assert winner(rescore, GOAL, search)[1].fitness == max(search.finalists.values())


def test_cancelling_stops_within_a_generation():
    def cancel(share, message):
        raise InterruptedError

    x, y, groups = table()
    with pytest.raises(InterruptedError):
        next(evolve(search_judges("forest", x, y, groups, 0)[0], GOAL, 12, Settings(), 0, Search(), cancel))


def test_the_filter_ranks_by_correlation_and_sweeps_count_and_threshold():
    x, y, groups = table(300, 8)
    assert correlation.correlations(x, y)[[0, 1, 2]] == pytest.approx([0, 0, np.corrcoef(x[:, 2], y)[0, 1]])
    assert correlation.ranking(x, y)[:2].tolist() == [2, 7]
    sweep = correlation.sweep("forest", x, y, groups, GOAL, 0)
    recall = np.array(sweep.recall)
    assert recall.shape == (8, 41)
    assert (recall[:, 0] == 1).all() and (np.diff(recall) <= 0).all()
    count, best = sweep.best(GOAL)
    assert count >= 2 and best.accuracy > sweep.accuracy[0][16]
