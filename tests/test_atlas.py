import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geoclue_weights
from geoclue import Kind, countries_at, find_places, fold
from geoclue.atlas.geometry import inside_rings, km_between, to_points


def test_it_covers_the_world(atlas):
    assert len(atlas.countries) == 250 and len(np.unique(atlas.country)) == 250
    assert sum(country.un_member for country in atlas.countries) == 193
    assert np.sum(atlas.kind == Kind.TOWN) >= 34_000 and len(np.unique(atlas.id)) == len(atlas)
    assert (np.diff(atlas.kind.astype(int)) >= 0).all()  # Shipped vectors rely on rural cells last.
    for lat, lon in ((23, 10), (-25, 125), (66, 110), (72, -40), (-5, -65)):
        assert atlas.km_from(lat, lon).min() < 75


def test_places_lie_in_their_country_and_region(atlas):
    codes = np.array([country.code for country in atlas.countries])[atlas.country]
    assert (np.array([region.country for region in atlas.regions])[atlas.region] == codes).all()
    assert np.mean(countries_at(atlas.lat[::20], atlas.lon[::20]) == codes[::20]) > 0.995


def test_crimea_is_ukraine(atlas):
    assert countries_at(np.array([44.95, 44.6]), np.array([34.1, 33.5])) == ["UA", "UA"]
    in_crimea = (atlas.km_from(45.1, 34.1) < 110) & (atlas.lon < 36.4)
    assert in_crimea.sum() > 10 and atlas.in_countries(["UA"])[in_crimea].all()


@pytest.mark.parametrize(
    ("typed", "level", "country"),
    [
        *[(name, "country", "SE") for name in ("Sweden", "se", "SWE", "Sverige", " sweden ")],
        ("Holland", "country", "NL"), ("UK", "country", "GB"), ("U.K.", "country", "GB"),
        ("Türkiye", "country", "TR"), ("turkiye", "country", "TR"), ("NA", "country", "NA"),
        ("Cote d'Ivoire", "country", "CI"), ("Côte d’Ivoire", "country", "CI"),
        ("Georgia", "country", "GE"), ("Georgia, US", "region", "US"), ("Bavaria", "region", "DE"),
        ("Texas", "region", "US"), ("Paris", "place", "FR"), ("Paris, Texas", "place", "US"),
        ("Portland, OR", "place", "US"), ("malmo", "place", "SE"), ("München", "place", "DE"),
        ("Minsk", "place", "BY"), ("Washington", "region", "US"),
        ("Europe", "group", None), ("Southeast Asia", "group", None), ("EU", "group", None),
    ],
)  # fmt: skip
def test_names_as_people_type_them(typed, level, country):
    first = find_places(typed)[0]
    assert (first.level, first.country) == (level, country)


@pytest.mark.parametrize("capital", ["Sofia", "Minsk", "Kyiv", "Moscow", "Buenos Aires", "Zagreb"])
def test_a_capitals_name_takes_in_the_capital(atlas, capital):
    found = find_places(capital)
    city = next(named for named in found if named.level == "place")
    assert found[0].covers(atlas)[city.number]


def test_every_country_is_found_by_its_own_name_and_codes(atlas):
    for country in atlas.countries:
        for name in (country.name, country.code, country.iso3):
            first = find_places(name)[0]
            assert (first.level, first.country) == ("country", country.code), name


@given(st.text(max_size=30))
def test_any_text_can_be_looked_up(text):
    assert find_places(text) == find_places(f" {text} ")
    assert "\t" not in fold(text) and "\n" not in fold(text)


def test_distances_cross_the_180th_meridian():
    assert km_between(to_points(0, 179.5), to_points(0, -179.5)) == pytest.approx(111.19, abs=0.01)


def test_a_hole_is_outside():
    square = np.array([(0, 0), (9, 0), (9, 9), (0, 9)], float)
    spots = np.array([1.0, 4.5, 10.0])
    assert inside_rings([square, square / 3 + 3], spots, spots).tolist() == [True, False, False]


def test_shipped_files_are_small_and_each_has_a_card():
    files = [path for path in geoclue_weights.FOLDER.glob("[!_]*/*") if path.suffix != ".md"]
    assert len(files) >= 8 and sum(path.stat().st_size for path in files) < 71e6
    for path in files:
        card = path.with_name("README.md").read_text("utf-8")
        assert f"## {path.name}" in card or f"`{path.name}`" in card
