import csv

import pytest
from click.testing import CliRunner

from app.cli.alerts import alerts
from app.errors import BadInput


def flight(name, label, north_m):
    """East at 12 m/s, reaching x = 0 at hub height after 40 s. Too sparse to classify, so a target."""
    return [f"{name},2026-05-20T12:00:{s:02}Z,{12 * (s - 40)},{north_m},{80 + s},{label}" for s in range(0, 45, 5)]


@pytest.fixture
def run(tmp_path):
    def invoke(command, rows, *options):
        (tmp_path / "tracks.csv").write_text("\n".join(["track_id,timestamp,x,y,z,label", *rows]))
        (tmp_path / "turbines.csv").write_text("name,x,y,hub_height_m,rotor_diameter_m,lead_s\nT1,0,0,120,150,10\n")
        arguments = [command, str(tmp_path / "tracks.csv"), "--turbines", str(tmp_path / "turbines.csv"), *options]
        return list(csv.DictReader(CliRunner().invoke(alerts, arguments, catch_exceptions=False).stdout.splitlines()))

    return invoke


def test_replay_prints_each_level_once_and_the_stop_a_lead_time_before_entry(run):
    rows = run("replay", flight("far", "", 3000) + flight("near", "", 0))
    assert [(row["track_id"], row["asset"], row["level"]) for row in rows] == [
        ("near", "T1", level) for level in ("watch", "warn", "stop")
    ]
    assert "2026-05-20T12:00:05Z" < rows[-1]["raised_at"] <= "2026-05-20T12:00:23Z"  # it enters at 33 s


def test_replay_of_a_quiet_sky_prints_no_rows(run):
    assert run("replay", flight("far", "", 3000)) == []


def test_evaluate_prints_the_curve_for_another_lead_and_more_turns(run):
    rows = run("evaluate", flight("near", "big_raptor", 0), "--lead", "20", "--turns", "3")
    default = next(row for row in rows if row["scale"] == "1")
    assert (default["entries"], default["protected"], default["stop_orders"]) == ("3", "3", "3")


def test_evaluate_needs_labels(run):
    with pytest.raises(BadInput, match="label column"):
        run("evaluate", flight("near", "", 0))
