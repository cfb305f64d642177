import pytest

import geoclue


def read(tmp_path, text):
    (tmp_path / "places.csv").write_text(text, "utf-8")
    return geoclue.Locator(places=tmp_path / "places.csv").atlas


@pytest.mark.parametrize(
    "text",
    [
        "X,Y,name\n-95.55,33.66,Paris",
        "Name,Latitude (deg),Longitude (deg)\nParis,33.66,-95.55",
        "Name;Lat [°N];Long [°E]\nParis;33,66;-95,55",
        "name,lat_dd,lon_dd\nParis,33.66,-95.55",
        "name,GPS Latitude,GPS Longitude\nParis,33.66,-95.55",
        'WKT,name\n"POINT (-95.55 33.66)",Paris',
        "geometry,name\nPoint Z (-95.55 33.66 180),Paris",
        "name,Province\nParis,Texas",
        "name,Country name\nParis,United States",
    ],
)
def test_paris_is_in_texas_however_the_columns_are_headed(tmp_path, text):
    atlas = read(tmp_path, text)
    assert (atlas.lat[0], atlas.lon[0]) == pytest.approx((33.66, -95.55), abs=0.02)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name,Breite,Länge\nParis,33.66,-95.55", "'Breite' and 'Länge'"),
        ('name,Where\nParis,"33.66, -95.55"', "'Where'"),
        ("name,Easting,Northing\nParis,263500,3727400", "'Easting' and 'Northing'"),
        ("name,Latitude (N),Longitude (W)\nParis,33.66,95.55", "only one of"),
        ("name,lat,NS,lon,EW\nParis,33.66,N,95.55,W", "hemispheres"),
        ("X,Y,name\n-10636577,3983234,Paris", "out of range"),
        ('name,WKT\nParis,"LINESTRING (1 2, 3 4)"', "not a position"),
        ("name,Bundesstaat\nParis,Texas", "'Bundesstaat'"),
        ("name,lat,lon,country\nAgra,78.04,27.17,India\nKharkiv,36.23,49.99,Ukraine", "swapped"),
        (
            "name,lat,lon,country\nOslo,59.9,10.7,NO\nRome,41.9,12.5,IT\nAgra,78.04,27.17,India",
            "line 4.*swapped",
        ),
        ("name,lat,lon,country\nParis,33.66,95.55,US", "line 2.*longitude.*wrong sign"),
    ],
)
def test_columns_that_cannot_be_read_are_named(tmp_path, text, said):
    with pytest.raises(geoclue.DataError, match=said):
        read(tmp_path, text)


def test_other_columns_and_far_territories_are_no_fault(tmp_path):
    assert len(read(tmp_path, "name,population,area,note\nKyoto,1463723,827.83,nice")) == 1
    assert len(read(tmp_path, "name,lat,lon,country\nCayenne,4.93,-52.33,France")) == 1
