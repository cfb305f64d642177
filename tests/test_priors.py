import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from geoclue import PriorError, as_town, find_places
from geoclue.arrays import softmax
from geoclue.atlas.geometry import km_between, to_points
from geoclue_priors.describe import split_negations


def shares(locator, *priors, exclude=()):
    """By country, before any photo."""
    atlas = locator.atlas
    before = np.log(atlas.photos + 0.1).astype(float)
    belief = softmax(before + locator.understand(priors, exclude).log_weights(before))
    totals = zip(atlas.countries, np.bincount(atlas.country, belief), strict=True)
    return {country.code: share for country, share in totals if share > 0}


def weight_at(locator, prior, town):
    return locator.understand([prior]).limits[as_town(find_places(town)).number]


def test_a_prior_keeps_the_answer_inside_and_says_when_it_overrules_the_photo(cli, palace):
    [record] = cli("predict", palace, "--prior", "sverige", "--format", "json").json
    assert record["countries"] == [{"code": "SE", "name": "Sweden", "probability": 1.0}]
    assert {guess["country"] for guess in record["regions"] + record["places"]} == {"SE"}
    assert record["priors"] == [{"given": "sverige", "understood": "Sweden"}]
    assert "overrule" in record["warnings"][0] and "China" in record["warnings"][0]
    assert cli("predict", palace, "--prior", "China", "--format", "json").json[0]["warnings"] == []


def test_a_prior_that_overrules_the_photo_within_its_country_is_told_the_town(locator, palace):
    [warning] = locator.predict(palace, priors=["near:Urumqi,50km"]).warnings
    assert warning.endswith(f"suggests {locator.predict(palace).pin.name}, China.")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--prior", "Swedn"], "Did you mean Sweden"),
        (["--prior", "terain:coast"], "Did you mean terrain"),
        (["--prior", "terrain:mountian"], "Did you mean mountains"),
        (["--prior", "see:a red car"], "driving side"),
        (["--prior", "near:59,33,18,07,5km"], "ambiguous"),
        (["--prior", "near:-33.85 N, 151.21 E"], "contradicts N"),
        (["--prior", "near:Oslo,50"], "unit"),
        (["--prior", "near:118.07,59.33,5km"], "latitude comes first"),
        (["--prior", "area:missing.geojson"], "missing.geojson"),
        (["--prior", "Sweden@170%"], "percentage"),
        (["--prior", "terrain:coast@70%"], "Only an area"),
        (["--prior", "Sweden", "--exclude", "Europe"], "'Sweden' with excluding 'Europe'"),
        (["--prior", "Sweden@70%", "--prior", "Norway@70%"], "cannot all hold"),
    ],
)
def test_a_wrong_prior_exits_2_before_any_photo_is_read(cli, arguments, said):
    run = cli("predict", "never-opened.jpg", *arguments)
    assert run.code == 2 and said in run.err and "never-opened" not in run.err


def test_how_areas_combine(locator):
    assert shares(locator, "Europe", "Sweden") == pytest.approx({"SE": 1})
    assert set(shares(locator, "Europe", "Sweden", "Japan")) == {"SE", "JP"}
    assert set(shares(locator, "Sweden", "near:Oslo,50km")) == {"SE", "NO"}
    assert set(shares(locator, "Scandinavia", exclude=["Norway"])) == {"SE", "DK"}
    assert shares(locator, "Luxembourg", "US") == pytest.approx({"LU": 0.5, "US": 0.5})
    nested = shares(locator, "Scandinavia@80%", "Sweden@30%")
    assert (nested["SE"], nested["NO"] + nested["DK"]) == pytest.approx((0.3, 0.5), abs=1e-4)


def test_russia_lies_in_two_continents(locator):
    assert weight_at(locator, "Europe", "Moscow") == weight_at(locator, "Asia", "Irkutsk") == 0
    assert weight_at(locator, "Europe", "Irkutsk") == -np.inf


@given(st.sampled_from(["SE", "US", "MC", "TV", "NA"]), st.integers(1, 99))
def test_a_percentage_holds_whatever_the_size_of_the_area(locator, code, percent):
    assert shares(locator, f"{code}@{percent}%")[code] == pytest.approx(percent / 100, abs=1e-4)


def test_a_percentage_is_what_a_blank_image_gets(locator, tmp_path):
    Image.new("RGB", (300, 300), "white").save(tmp_path / "blank.png")
    leader = locator.predict(tmp_path / "blank.png", priors=["Sweden@70%"]).countries[0]
    assert (leader.code, leader.probability) == ("SE", pytest.approx(0.7, abs=0.02))


def test_it_says_how_to_name_the_other_place(locator):
    assert "'Georgia, US'" in locator.understand(["Georgia"]).statements[0].understood


@pytest.mark.parametrize(
    ("lat", "lon", "km"), [(-25.5, 131.9, 1), (59.33, 18.07, 80), (-17, 179.99, 30)]
)
def test_the_pin_is_inside_a_circle_even_an_empty_one(locator, palace, lat, lon, km):
    pin = locator.predict(palace, priors=[f"near:{lat},{lon},{km}km"]).pin
    assert km_between(to_points(pin.lat, pin.lon), to_points(lat, lon)) <= km


@pytest.mark.parametrize(
    ("west", "south", "east", "north", "country"),
    [(17, 59, 19, 60, "SE"), (131.9, -25.51, 131.91, -25.5, "AU"), (177, -19, 181, -16, "FJ")],
)
def test_the_pin_is_inside_a_polygon(locator, palace, tmp_path, west, south, east, north, country):
    ring = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}}
    path = tmp_path / "search.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    answer = locator.predict(palace, priors=[f"area:{path}"])
    assert [guess.code for guess in answer.countries] == [country]
    assert south <= answer.pin.lat <= north and (answer.pin.lon - west) % 360 <= (east - west) % 360


def area(locator, tmp_path, *rings):
    path = tmp_path / "area.geojson"
    path.write_text(json.dumps({"type": "MultiPolygon", "coordinates": [[one] for one in rings]}))
    return np.isfinite(locator.understand([f"area:{path}"]).limits)


@given(st.integers(-180, 170), st.integers(10, 360))
def test_a_box_of_any_width_holds_what_lies_between_its_edges(
    locator, atlas, tmp_path_factory, west, width
):
    east = min(west + width, 180)
    ring = [[west, -70], [east, -70], [east, 70], [west, 70], [west, -70]]
    expected = (atlas.lon >= west) & (atlas.lon <= east) & (abs(atlas.lat) <= 70)
    on_seam = abs(atlas.lon) == 180
    assert ((area(locator, tmp_path_factory.mktemp("area"), ring) == expected) | on_seam).all()


def test_many_polygons_and_many_points_need_little_memory(locator, atlas, tmp_path):
    turn = np.linspace(0, 2 * np.pi, 200_000)
    circle = np.c_[10 + 8 * np.cos(turn), 50 + 8 * np.sin(turn)].round(6).tolist()
    specks = [[[x, -80], [x + 0.01, -80], [x, -80.01]] for x in np.linspace(0, 99, 5000).tolist()]
    tracemalloc.start()
    inside = area(locator, tmp_path, circle, *specks)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (inside != (np.hypot(atlas.lon - 10, atlas.lat - 50) < 8)).sum() < 3 and peak < 100e6


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[" * 100_000, "nested"),
        ('{"type": "Feature", "geometry":' * 500 + "null" + "}" * 500, "nested"),
        ("[" + "[1,2]," * 3_000_000, "limit of 3,000,000 points"),
        ('{"type": "Polygon", "coordinates": [[[1, 2], [3]]]}', "not valid GeoJSON"),
        (
            '{"type": "Polygon", "coordinates": [[[170,0], [175,-9], [-175,-5], [-170,0], '
            "[-175,9], [175,1], [172,20], [170,0]]]}",
            "180th meridian",
        ),
    ],
    ids=["lists", "features", "points", "ragged", "uncut"],
)
def test_a_senseless_area_is_refused_in_words(locator, tmp_path, text, said):
    (tmp_path / "area.json").write_text(text)
    with pytest.raises(PriorError, match=said):
        locator.understand([f"area:{tmp_path / 'area.json'}"])


@pytest.mark.parametrize("typed", ["-33.85 S, 151.21 E", "33.85S 151.21E", "−33.85°S, +151.21°E"])
def test_a_sign_and_a_letter_say_the_same_once(locator, typed):
    assert set(shares(locator, f"near:{typed}")) == {"AU"}


def test_a_file_without_a_polygon_is_refused(locator, tmp_path):
    (tmp_path / "point.json").write_text('{"type": "Point", "coordinates": [18, 59]}')
    with pytest.raises(PriorError, match="no polygon"):
        locator.understand([f"area:{tmp_path / 'point.json'}"])


@pytest.mark.parametrize(
    ("prior", "fits", "misfit"),
    [
        ("terrain:coast", "Lisbon", "Madrid"),
        ("terrain:mountains", "Innsbruck", "Amsterdam"),
        ("terrain:river", "Budapest", "Riyadh"),
        ("terrain:lake", "Chicago", "Riyadh"),
        ("terrain:island", "Honolulu", "Lisbon"),
        ("terrain:desert", "Riyadh", "Oslo"),
        ("terrain:tropical", "Manaus", "Oslo"),
        ("describe:dry hills with olive trees near the sea", "Heraklion", "Minsk"),
        ("describe:farmland, no mountains", "Groningen", "Innsbruck"),
        ("see:drives on the left", "Nairobi", "Accra"),
        ("see:cyrillic", "Sofia", "Bucharest"),
        ("see:not cyrillic", "Bucharest", "Sofia"),
        ("see:mph", "Leeds", "Dublin"),
        ("see:portuguese", "Recife", "Lima"),
        ("sign:Apotek +46 8 123 456 www.example.se", "Uppsala", "Bergen"),
        ("sign:Tel. +44 20 7946 0000", "London", "Dublin"),
        ("sign:info@example.co.nz", "Auckland", "Sydney"),
        ("sign:Україна", "Lviv", "Kazan"),
        ("sign:ร้านอาหาร", "Bangkok", "Hanoi"),
        ("sign:Uppsala 12", "Uppsala", "Malmö"),
    ],
)
def test_soft_priors_favour_what_fits_and_rule_nothing_out(locator, prior, fits, misfit):
    assert weight_at(locator, prior, fits) > weight_at(locator, prior, misfit) + 1 > -np.inf


def test_excluding_an_observation_turns_it_round(locator):
    assert shares(locator, exclude=["see:drives on the right"])["GB"] > 3 * shares(locator)["GB"]


@pytest.mark.parametrize(
    ("text", "affirmed", "denied"),
    [
        ("no mountains", "", "mountains"),
        ("flat, no hills or lakes, by the sea", "flat, by the sea", "hills or lakes"),
        ("not near the sea but by a river", "by a river", "near the sea"),
        ("a city without hills on the coast", "a city, on the coast", "hills"),
        ("no hills, lakes or rivers", "", "hills, lakes or rivers"),
    ],
)
def test_negation_reaches_to_the_end_of_its_clause(text, affirmed, denied):
    found = split_negations(text)
    assert (found[0], found[1].strip()) == (affirmed, denied)


@given(st.sampled_from(["", "near:", "terrain:", "see:", "sign:"]), st.text(max_size=25))
def test_any_value_is_understood_or_refused_in_words(locator, provider, value):
    from geoclue import UsageError

    try:
        limits = locator.understand([provider + value]).limits
    except UsageError as error:
        assert len(str(error)) > 20
    else:
        assert np.isfinite(limits).any() and not np.isnan(limits).any()
