import pytest

from app.errors import BadInput
from app.formats.assets import read_assets
from app.science.conflict.zones import Runway, Turbine
from app.science.geodesy import Origin

ORIGIN = Origin(0, 0, 100)
OURS = "name,x,y,hub_height_m,rotor_diameter_m\n"
USWTDB = "case_id,p_name,t_hh,t_rd,t_ttlh,xlong,ylat\n"
OURAIRPORTS = (
    "id,airport_ident,width_ft,closed,le_ident,le_latitude_deg,le_longitude_deg,le_elevation_ft,"
    "he_ident,he_latitude_deg,he_longitude_deg,he_elevation_ft\n"
)


@pytest.fixture
def read(tmp_path):
    def run(content, origin=ORIGIN):
        (tmp_path / "assets.csv").write_text(content, "utf-8")
        return read_assets(tmp_path / "assets.csv", origin)

    return run


def test_the_lead_is_40_s_and_the_ground_the_sites_unless_given(read):
    assert read(OURS + "T1,10,-20,120,150\n", None) == [Turbine("T1", 10, -20, 120, 150, 0, 40)]


def test_a_spreadsheet_with_a_title_units_and_blanks(read):
    content = "Wind farm\n\nTurbine;X;Y;Hub height (ft);Rotor diameter;Elevation (m);Lead time (s)\n"
    first, second = read(content + "A;1,5;2;250;90;130;25\n\nB;3;4;250;90;;\n")
    assert first == Turbine("A", 1.5, 2, 76.2, 90, 30, 25)
    assert second == Turbine("B", 3, 4, 76.2, 90, 0, 40)


def test_only_nearby_turbines_are_taken_from_the_national_database(read):
    (turbine,) = read(USWTDB + "301,Here,80,100,130,0.001,0\n302,Elsewhere,-9999,,,5,5\n")
    assert (turbine.name, turbine.hub_height_m, turbine.rotor_diameter_m) == ("301", 80, 100)
    assert (turbine.x_m, turbine.y_m) == pytest.approx((111.3, 0), abs=0.1)


def test_the_open_runways_of_the_nearest_airport_are_taken(read):
    rows = (
        "1,HERE,150,0,9,0,-0.01,300,27,0,0.01,400",
        "2,HERE,,1,18,,,,36,,,",
        "3,HERE,50,0,H1,,,,,,,",
        "6,Here.,150,0,04,0.01,0.01,,22,0.02,0.02,",
        "4,NEXT,150,0,09,0.05,-0.01,300,27,0.05,0.01,300",
        "5,FAR,,0,N,,,,S,,,",
    )
    runway, other = read(OURAIRPORTS + "\n".join(rows))
    assert (runway.name, other.name) == ("09/27", "04/22")
    assert (runway.length_m, runway.width_m, runway.ground_m) == pytest.approx((2226.4, 45.72, 6.68), abs=0.05)


def test_a_runway_in_local_metres(read):
    assert read("name,x1,y1,x2,y2,corridor_m\nMain,0,0,900,0,1500\n") == [Runway("Main", 0, 0, 900, 0, corridor_m=1500)]


@pytest.mark.parametrize(
    ("content", "origin", "message"),
    [
        (OURS, ORIGIN, "lists no turbines"),
        ("name,colour\nT1,white\n", ORIGIN, "needs the columns"),
        (OURS + "T1,0,0,120,150\nt1,500,0,120,150\n", ORIGIN, "line 3: t1 is listed twice"),
        (OURS + "T1,0,0,,150\n", ORIGIN, "line 2: hub_height_m is empty"),
        (OURS + "T1,512000,5920000,120,150\n", ORIGIN, "line 2: x '512000' is not between"),
        (USWTDB + "301,Here,-9999,100,130,0,0\n", ORIGIN, "line 2: 301: the hub height is -9999"),
        (USWTDB + "301,Here,80,100,130,0,0\n", None, "--origin"),
        (USWTDB + "301,Far,80,100,130,5,5\n", ORIGIN, "nothing within 10 km"),
        (OURAIRPORTS + "1,A,,0,09,0,0,,27,0,0.01,\n2,A,,0,18,,,,36,,,\n", ORIGIN, "line 3: le_latitude_deg is empty"),
    ],
)
def test_a_refusal_names_its_cause(read, content, origin, message):
    with pytest.raises(BadInput, match=message):
        read(content, origin)
