"""Simulated FAA exports, and importing them."""

HEADER = "INDEX_NR,INCIDENT_DATE,TIME,AIRPORT_ID,OPERATOR,HEIGHT,DAMAGE_LEVEL,ING_ENG1,SPECIES,NUM_STRUCK"
ROWS = [
    "1,2015-12-31,,KAAA,ALPHA AIR,,N,0,Canada goose,1",  # the day before the five years 2016 to 2020
    "2,2016-01-01,06:30,KAAA,ALPHA AIR,500,S,0,Canada goose,2-10",
    "3,2020-12-31,23:59,KAAA,BUSINESS,0,S,0,CANADA GOOSE,1",
    "4,2018-06-01,,KAAA,ALPHA AIR,,N,0,Branta canadensis,1",
    "5,2018-06-02,,KAAA,ALPHA AIR,,,,Unknown bird - small,",
    "6,2018-06-03,,KAAA,ALPHA AIR,,N,0,,1",
    "7,2019-06-04,,KAAA,ALPHA AIR,,N,0,Common buzzard,1",
    "8,2019-06-05,,KAAA,ALPHA AIR,,N,0,<b>Roc</b>,1",
    "9,2021-01-01,,KAAA,ALPHA AIR,,N,0,Canada goose,1",  # the day after
    "10,2018-06-01,,KBBB,ALPHA AIR,,N,0,Mallard,1",
]
EXPORT = "\n".join([HEADER, *ROWS])


def import_strikes(site, content=EXPORT, airport="KAAA"):
    return site.admin.ok("POST", "strike-imports", content=content, params={"name": "faa.csv", "airport": airport})


def matrix_rows(site, end="2020-12-31"):
    return {row["species"]: row for row in site.admin.ok("GET", "risk-matrix", params={"end": end})["species"]}
