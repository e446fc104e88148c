import csv
import io

import pytest
from click.testing import CliRunner

from app.cli.identify import identify
from app.errors import BadInput

# The worked example of Osadchyi et al. (2017): three rows of its Table 4, and its Table 9.
TABLE_4 = """Species;Length (cm);Wingspan (m);Wingbeat (Hz);Speed (km/h);Plumage;Activity;Flocking
Rook;60-70;1,3-1,4;3-4;50-60;absolutely black;0,48-1,90;1,43-2,86
Raven;60-70;1,2-1,3;3-4;40-50;rather black;0,48-1,90;0-1,42
Mallard;57-62;0,85-0,95;5-7;72-97;undefined;1,91-2,86;1,43-2,86
"""
TABLE_9 = "length_cm=50..60 wingspan_cm=80..90 wingbeat_hz=4..6 speed_kmh=70..90 darkness=pale activity=morning flocking=alone"  # noqa: E501


def run(*arguments):
    result = CliRunner().invoke(identify, list(map(str, arguments)), catch_exceptions=False)
    return list(csv.DictReader(io.StringIO(result.stdout)))


@pytest.fixture
def table_4(tmp_path):
    (tmp_path / "table4.csv").write_text(TABLE_4)
    return tmp_path / "table4.csv"


def test_the_papers_example_follows_its_formula(table_4):
    rows = run("--reference", table_4, "--sensitivity", *TABLE_9.split())
    assert [(row["species"], row["df"], row["plausible"]) for row in rows] == [
        ("Mallard", "7", "true"),
        ("Raven", "7", "false"),
        ("Rook", "7", "false"),
    ]
    assert [float(row["chi2"]) for row in rows] == pytest.approx([5.805, 53.819, 92.532], abs=1e-3)
    assert float(rows[1]["chi2_x4"]) == pytest.approx(53.819 / 4, abs=1e-3)


def test_rook_and_raven_cannot_be_told_apart(table_4):
    rows = run("--reference", table_4, "--pairs", "--significance", 0.3)
    assert [row["separable"] for row in rows] == ["false", "true", "true"]
    assert float(rows[0]["chi2"]) == pytest.approx(7.991, abs=1e-3)


def test_the_built_in_reference_narrowed_to_a_region():
    rows = run("--region", "north america", "wingspan_in=66..70", "length_in=26..30", "darkness=dark..black")
    assert rows[0]["species"] == "Turkey vulture"
    assert "Red kite" not in [row["species"] for row in rows]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give what you saw"),
        (["wingspan_cm"], "TRAIT=VALUE"),
        (["wingspan_cm=80", "wingspan_m=1"], "twice"),
        (["wingspan_cm=80", "--region", "Mars"], "Europe"),
        (["wingspan_cm=80", "--weight", "speed=much"], "number"),
        (["wingspan_cm=80", "--significance", "0.95"], "at most 0.3"),
    ],
)
def test_refusals_name_the_cause(arguments, cause):
    with pytest.raises(BadInput, match=cause):
        run(*arguments)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("species,wingspan_cm\nRook,90..99\nRaven,big\n", "line 3: Wingspan"),
        ("species,wingspan_min,wingspan_max\nRook,90,99\n", "wingspan_min is not understood"),
        ("species,wingspan_cm\nRook,90..99\nrook,80..90\n", "listed twice"),
        ("species,notes\nRook,black\n", "no traits"),
    ],
)
def test_a_faulty_reference_is_refused(tmp_path, text, cause):
    (tmp_path / "birds.csv").write_text(text)
    with pytest.raises(BadInput, match=cause):
        run("--reference", tmp_path / "birds.csv", "wingspan_cm=90")
