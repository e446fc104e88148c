import pytest

from app.errors import BadInput
from app.science.fuzzy.traits import parse_traits


@pytest.mark.parametrize(
    ("name", "text", "trait", "ranges"),
    [
        ("wingspan_cm", "80..90", "wingspan_cm", [(80, 90)]),
        ("Wingspan (in)", "34 - 30", "wingspan_cm", [(76.2, 86.36)]),
        ("wingspan", "0,8 to 0,9 m", "wingspan_cm", [(80, 90)]),
        ("wingspan_cm", "100", "wingspan_cm", [(90, 110)]),
        ("wingspan", "Crow", "wingspan_cm", [(80, 105)]),
        ("speed", "10–20 m/s", "speed_kmh", [(36, 72)]),
        ("SPEED_KNOTS", "10..20", "speed_kmh", [(18.52, 37.04)]),
        ("wingbeat", "4..6", "wingbeat_hz", [(4, 6)]),
        ("darkness", "Rather non-black", "darkness", [(0.24, 0.71)]),
        ("darkness", "0.97", "darkness", [(0.72, 1.31)]),
        ("plumage", "pale..dark", "darkness", [(0.24, 2.26)]),
        ("activity", "evening, morning", "activity", [(1.91, 2.86), (0, 0.47)]),
        ("activity", "morning..evening", "activity", [(1.91, 2.86), (0.48, 1.9), (0, 0.47)]),
        ("flocking", "0", "flocking", [(0, 1.42)]),
    ],
)
def test_ranges_words_and_units_are_read(name, text, trait, ranges):
    value = parse_traits([(name, text)])[trait]
    assert list(value.ranges) == [pytest.approx(span) for span in ranges]
    assert list(parse_traits([(trait, str(value))])[trait].ranges) == [pytest.approx(span) for span in ranges]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("beak_cm", "3..4", "not a trait"),
        ("wingspan", "80..90", "units"),
        ("wingspan_cm", "80..90 kg", "units"),
        ("wingspan_m", "80..90", "outside"),
        ("wingspan_cm", "0.8..0.9", "outside"),
        ("wingspan_cm", "nan..inf", "not understood"),
        ("speed_kmh", "-5..10", "not understood"),
        ("speed_kmh", "0", "outside"),
        ("darkness", "purple", "white, pale"),
    ],
)
def test_a_slip_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_traits([(name, text)])
