from datetime import date, time

import pytest

from app.errors import BadInput
from app.formats.strikes import read_strikes

CURRENT = """\
INDEX_NR,INCIDENT_DATE,TIME,AIRPORT_ID,AIRPORT,OPERATOR,HEIGHT,INDICATED_DAMAGE,DAMAGE_LEVEL,ING_ENG1,ING_ENG2,SPECIES,NUM_STRUCK
1,3/25/2021 0:00,6:05,KAAA,ALPHA INTL,ALPHA AIR,1000,TRUE,M?,FALSE,TRUE,Canada goose,10-Feb
2,4/2/2021 0:00,,KAAA,ALPHA INTL,UNKNOWN,,FALSE,,FALSE,FALSE,,1
3,4/3/2021 0:00,45,KAAA,ALPHA INTL,BUSINESS,high,TRUE,,,,Gulls,More than 100
4,someday,1200,KAAA,ALPHA INTL,ALPHA AIR,0,FALSE,N,FALSE,FALSE,Mallard,1
5,4/5/2021 0:00,1200,KBBB,BRAVO INTL,ALPHA AIR,0,FALSE,N,FALSE,FALSE,Mallard,1
6,4/6/2021 0:00,1200,,,ALPHA AIR,0,FALSE,N,FALSE,FALSE,Mallard,1
"""
EXTRACT = """\
Airport Name,Aircraft Make Model,Effect Amount of damage,Flight Date,Aircraft Airline Operator,Wildlife Species
ALPHA INTL,B-737,None,1999-05-07,ALPHA AIR,Unknown bird - small
ALPHA INTL,B-737,None,1999-05-07,ALPHA AIR,Unknown bird - small
ALPHA INTL,T-38A,C,1999-06-01,MILITARY,Turkey vulture
ALPHA INTL,B-737,Dented,1999-06-02,ALPHA AIR,Mallard
"""


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "strikes.csv").write_text(text)
        return read_strikes(tmp_path / "strikes.csv", **options)

    return read


@pytest.mark.parametrize("airport", ["kaaa", "Alpha Intl", "alpha", "KAAA ALPHA INTL"])
def test_a_current_export_gives_one_airports_strikes(read, airport):
    found = read(CURRENT, airport=airport)
    facts = [
        (s.day, s.clock, s.species, s.number_struck, s.damage, s.ingested, s.air_carrier, s.height_m)
        for s in found.strikes.values()
    ]
    assert facts == [
        (date(2021, 3, 25), time(6, 5), "Canada goose", 2, "uncertain", True, True, pytest.approx(304.8)),
        (date(2021, 4, 2), None, "Unknown", 1, None, False, None, None),
        (date(2021, 4, 3), time(0, 45), "Gulls", 101, "uncertain", None, False, None),
    ]
    assert (found.airport, found.elsewhere) == ("KAAA ALPHA INTL", 2)
    assert [line for line, _ in found.rejected] == [5]
    assert found.doubts == [(4, "HEIGHT 'high' is not a number")]


@pytest.mark.parametrize(("airport", "cause"), [("", "2 airports"), ("intl", "2 airports"), ("KCCC", "no strikes at")])
def test_an_unsettled_airport_is_refused_with_the_choices(read, airport, cause):
    with pytest.raises(BadInput, match=f"{cause}.*KAAA ALPHA INTL, KBBB BRAVO INTL"):
        read(CURRENT, airport=airport)


def test_the_old_extract_keeps_twin_rows_and_stray_codes(read):
    found = read(EXTRACT)
    assert [strike.damage for strike in found.strikes.values()] == ["none", "none", "uncertain", None]
    assert {(strike.number_struck, strike.ingested) for strike in found.strikes.values()} == {(None, None)}
    assert [line for line, _ in found.doubts] == [5]


def test_keys_survive_sorting_and_saving_another_way(read):
    header, *rows = EXTRACT.upper().replace(",", ";").splitlines()
    assert set(read("\n".join(["Strikes", "", header, *reversed(rows)])).strikes) == set(read(EXTRACT).strikes)


@pytest.mark.parametrize(
    ("written", "least"),
    [("2-10", 2), ("2 to 10", 2), ("11-100", 11), ("Nov-00", 11), ("2/10/2024", 2), ("3", 3), ("many", None)],
)
def test_numbers_struck(read, written, least):
    (strike,) = read(f"INCIDENT_DATE,SPECIES,BIRDS_STRUCK\n2020-01-05,Gulls,{written}\n").strikes.values()
    assert strike.number_struck == least


def test_an_open_date_order_is_asked_for(read):
    text = "INCIDENT_DATE,SPECIES\n1/2/2020,Gulls\n"
    with pytest.raises(BadInput, match="day or the month first"):
        read(text)
    assert [strike.day for strike in read(text, date_order="mdy").strikes.values()] == [date(2020, 1, 2)]


def test_record_numbers_that_a_spreadsheet_spoiled_lose_no_strike(read):
    rows = ("601001.0,Gulls", '"601,001",Gulls', "6.01001E+05,Gulls", "601001,Mallard", *["6.01E+05,Rook"] * 2)
    found = read("INDEX_NR,SPECIES,INCIDENT_DATE\n" + "".join(f"{row},2020-01-05\n" for row in rows))
    assert [strike.species for strike in found.strikes.values()] == ["Gulls", "Mallard", "Rook", "Rook"]
    assert found.strikes["601001"].species == "Gulls"
