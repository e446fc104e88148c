from datetime import date, timedelta
from itertools import pairwise

import pytest

from app.errors import BadInput
from app.science.risk.matrix import LEVELS, Edges, severity, window_years
from app.science.risk.triggers import presence_trigger, trigger


@pytest.mark.parametrize(
    ("per_year", "percent", "level"), [(0.2, 46, 2), (0.4, 46, 3), (1, 19, 3), (0.8, 19, 2), (10, 2, 2), (50, 1.9, 1)]
)
def test_levels(per_year, percent, level):
    assert Edges().level(per_year, percent) == level


def test_more_strikes_or_more_damage_never_lower_the_level():
    for lines in (LEVELS, zip(*LEVELS, strict=True)):
        assert all(list(line) == sorted(line) for line in lines)


@pytest.mark.parametrize("edges", [(1, 2, 3), (1, 3, 2, 4), (0, 1, 2, 3), (1, 2, 3, float("nan")), (1, 2, 3, 101)])
def test_senseless_edges_are_refused(edges):
    with pytest.raises(BadInput):
        Edges(damage_percent=edges)


def test_severity_prefers_enough_national_reports_then_mass():
    assert severity((200, 50), 1.0).damage_percent == 25
    assert severity((6, 4), 1.0).damage_percent == 14
    assert severity((5, 4), None).damage_percent == 80
    assert severity(None, 10.6).damage_percent == 100
    assert severity(None, None) is None


@pytest.mark.parametrize("last", [date(2002, 12, 31), date(2024, 2, 28), date(2024, 2, 29), date(2025, 2, 28)])
def test_the_window_is_five_years_without_gap_or_overlap(last):
    years = window_years(last)
    assert len(years) == 5 and years[-1][1] == last
    assert all((end - start).days + 1 in (365, 366) for start, end in years)
    assert all(earlier[1] + timedelta(days=1) == later[0] for earlier, later in pairwise(years))


@pytest.mark.parametrize(
    ("facts", "verdict", "missing"),
    [
        ((True, 2, None, None), "yes", ()),
        ((True, None, "destroyed", None), "yes", ()),
        ((True, 1, "none", True), "yes", ()),
        ((True, 1, "minor", False), "no", ()),
        ((None, 1, "minor", False), "no", ()),
        ((False, None, "substantial", None), "no", ()),
        ((True, None, "none", None), "cannot_determine", ("number struck", "engine ingestion")),
        ((True, 1, "uncertain", False), "cannot_determine", ("level of damage",)),
        ((None, 11, "none", None), "cannot_determine", ("kind of operator",)),
    ],
)
def test_a_missing_fact_never_counts_as_a_no(facts, verdict, missing):
    found = trigger(*facts)
    assert (found.verdict, found.missing) == (verdict, missing)


@pytest.mark.parametrize(
    ("facts", "verdict"),
    [
        ((82, 1, True, True), "yes"),
        ((2, 40, True, True), "yes"),
        ((2, 3, True, True), "no"),
        ((2, None, True, True), "cannot_determine"),
        ((None, 1, True, True), "cannot_determine"),
        ((82, 1, False, True), "cannot_determine"),
        ((82, 1, True, False), "cannot_determine"),
    ],
)
def test_wildlife_near_aircraft_counts_by_size_or_number(facts, verdict):
    assert presence_trigger(*facts).verdict == verdict
