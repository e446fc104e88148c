import subprocess
import sys

import pytest

RIG = """Module;X;Y;Z;Azimuth (°);Tilt (°);Baseline (cm);Width (px);Height (px);Focal length (px)
M1;0;0;6;90;0,0;400;3840;2160;3000
"""
PIXELS = "track_id,timestamp,module,x_top,y_top,x_bottom,y_bottom\nB,2026-05-20T17:00:00.0625Z,M1,1920,1080,1920,1040\n"


@pytest.fixture
def convert(tmp_path):
    def run(content, *options, rig=RIG):
        (tmp_path / "in.csv").write_text(content, "utf-8")
        (tmp_path / "rig.csv").write_text(rig, "utf-8")
        options = [option.format(rig=tmp_path / "rig.csv") for option in options]
        command = [sys.executable, "-m", "app", "tracks", "convert", tmp_path / "in.csv", *options]
        return subprocess.run(command, capture_output=True, text=True)

    return run


def test_a_mapped_file_is_printed_and_its_bad_row_reported(convert):
    content = "id,when,lat,lon,h\nb,01/02/2026 12:00:01,0,1,20\nb,never,0,1,20\n"
    maps = "--map track_id=id --map timestamp=when --map height=h --height-datum sea --date-order dmy"
    done = convert(content, "--origin", "0,0,25", "--timezone", "Europe/Amsterdam", *maps.split())
    assert done.stdout == "track_id,timestamp,x,y,z\nb,2026-02-01T11:00:01Z,111319.491,0,-5\n"
    assert "in.csv, line 3: when 'never' is not a date" in done.stderr


def test_stereo_is_placed_by_the_rig(convert):
    assert convert(PIXELS, "--rig", "{rig}").stdout.split()[1].startswith("B,2026-05-20T17:00:00.062500Z,300,0,10,")


@pytest.mark.parametrize(
    ("options", "rig", "message"),
    [
        (["--timezone", "Mars/Olympus"], RIG, "is not a time zone"),
        (["--origin", "53.45,6.81"], RIG, "give three numbers"),
        (["--rig", "{rig}"], RIG.replace(";400;", ";0;"), "rig.csv, line 2: Module M1 needs a baseline"),
        (["--rig", "{rig}"], RIG + RIG.split("\n")[1], "line 3: module M1 is listed twice"),
    ],
    ids=["zone", "origin", "baseline", "twice"],
)
def test_a_refusal_names_its_cause(convert, options, rig, message):
    done = convert(PIXELS, *options, rig=rig)
    assert (done.returncode > 0, done.stdout) == (True, "")
    assert message in done.stderr
