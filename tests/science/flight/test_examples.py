import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from app.science.flight.examples import CLASSES, Supply, set_aside, supplies_of


def days(count, per_day=12):
    labels = np.random.default_rng(0).choice([*CLASSES, "clutter"], count * per_day)
    return labels, np.repeat([f"day {n}" for n in range(count)], per_day)


@given(st.lists(st.tuples(st.sampled_from(CLASSES), st.integers(0, 7), st.integers(1, 40)), min_size=1, max_size=16))
def test_setting_aside_splits_no_group_and_leaves_every_class_learnable(batches):
    labels, groups, sizes = zip(*batches, strict=True)
    labels, groups = np.repeat(labels, sizes), np.repeat(groups, sizes).astype(str)
    aside = set_aside(labels, groups, labels)
    assert not set(groups[aside]) & set(groups[~aside])
    left = supplies_of(labels[~aside], groups[~aside])
    assert all(left[label].enough for label, supply in supplies_of(labels, groups).items() if supply.enough)


def test_about_a_quarter_is_set_aside_and_none_that_the_model_in_use_learned_from():
    labels, groups = days(60)
    first = set_aside(labels[:480], groups[:480], labels[:480])
    assert 0.2 < first.mean() < 0.35
    seen = set(groups[:480][~first])
    second = set_aside(labels, groups, labels, seen)
    assert 0.2 < second.mean() < 0.35 and not seen & set(groups[second])


@given(st.integers(0, 1000))
def test_a_species_seen_on_few_days_is_still_learned(start):
    groups = np.repeat([f"day {start + n}" for n in range(8)], [15, 15, *[100] * 6])
    species = np.where(np.arange(len(groups)) < 30, "White stork", "")
    aside = set_aside(np.full(len(groups), "big_raptor"), groups, species)
    assert aside[:30].sum() <= 15 and aside.sum() >= 100


def test_needs_are_put_in_words():
    assert Supply(19, 3).need("kite") == "1 more kite track"
    assert Supply(50, 1).need("kite") == "1 more kite track from another day or group"
    assert Supply(0, 0).need("kite") == "20 more kite tracks from at least 2 days or groups"
