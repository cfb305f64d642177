"""Places and positions as people type and paste them."""

import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geoclue
from geoclue import PriorError, require_places
from geoclue.atlas import gazetteer
from geoclue.atlas.beyond import codes_in
from geoclue.atlas.coordinates import read_position


def holds(text, town):
    return bool(
        require_places(text)[0].covers(geoclue.load_atlas())[
            geoclue.as_town(require_places(town)).number
        ]
    )


def in_parts(value, sides):
    seconds = round(abs(value) * 3600, 1)
    return int(seconds // 3600), int(seconds // 60 % 60), f"{seconds % 60:.1f}", sides[value < 0]


FORMS = [
    "{0:.5f}, {1:.5f}", "({0:.5f} {1:.5f})", "lon={1:.5f}; lat={0:.5f}",
    "geo:{0:.5f},{1:.5f},12;u=30",
    "{2}°{3}'{4}\"{5} {6}°{7}'{8}\"{9}", "{5} {2}° {3}′ {4}″, {9} {6}° {7}′ {8}″",
    "{6} deg {7}' {8}\" {9}, {2} deg {3}' {4}\" {5}", "{2} {3} {4} {5} {6} {7} {8} {9}",
    "https://www.google.com/maps/@{0:.5f},{1:.5f},17z", "maps.google.de/?q={0:.5f}%2C{1:.5f}",
    "https://www.google.com/maps/place/A+B/@1.0,2.0,9z/data=!8m2!3d{0:.5f}!4d{1:.5f}",
    "https://maps.apple.com/?q=Here&ll={0:.5f},{1:.5f}",
    "https://www.bing.com/maps?cp={0:.5f}~{1:.5f}",
    "https://www.openstreetmap.org/?mlat={0:.5f}&mlon={1:.5f}#map=5/1.0/2.0",
]  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
@given(st.floats(-89, 89).filter(lambda lat: abs(lat) > 0.01), st.floats(-179, 179))
def test_every_form_gives_the_same_position(form, lat, lon):
    text = form.format(lat, lon, *in_parts(lat, "NS"), *in_parts(lon, "EW"))
    assert read_position(text) == pytest.approx((lat, lon), abs=1e-4)
    assert read_position(f"{lat:.4f} {lon:.4f}".replace(".", ",")) == pytest.approx(
        (lat, lon), abs=1e-4
    )


def test_plus_codes_whole_and_short():
    for text in ("8FW4V75V+8Q", "V75V+8Q Paris, France"):
        assert require_places(text)[0].position == pytest.approx((48.8583, 2.2944), abs=0.001)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("59,33,18,07", "ambiguous"), ("48.8 N, 2.3 N", "one latitude"), ("V75V+8Q", "its town"),
        ("https://maps.app.goo.gl/abc", "never follows"),
        ("https://yandex.ru/maps/?ll=37.6,55.7", "no position"),
        ("https://www.google.com/maps/place/Oslo", "no position"),
        ("Paris, Germany", "none in 'Germany'"), ("Sweeden or Norway", "Did you mean Sweden"),
        ("beach", "describe:"), ("near Sweden", "is an area"), ("Givernyx", "Name a country"),
        ("a," * 6000, "at most"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_what_cannot_be_read_names_its_cause(text, said):
    with pytest.raises(PriorError, match=said):
        require_places(text)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Lviv Ukraine", "Lviv, Ukraine"), ("Quebec, Canada", "Quebec, Canada"),
        ("Perth WA", "Perth, Western"), ("New York, NY", "New York City"),
        ("state of New York", "New York, United"), ("S. Korea", "South Korea"),
        ("Central African Rep.", "Central African Republic"), ("Korea, Republic of", "South Korea"),
        ("Siam", "Thailand"), ("Paris, Idaho", "Paris, Idaho"), ("Giverny", "Giverny, Normandy"),
        ("West Virginia USA", "West Virginia"), ("North Wales PA", "North Wales, Penn"),
        ("Louvre", "Louvre Museum"), ("Notre Dame", "Notre-Dame de Paris"),
        ("Mt Fuji", "Mount Fuji"), ("Bretagne", "Brittany, France"),
    ],
)  # fmt: skip
def test_names(text, name):
    assert require_places(text)[0].full_name.startswith(name)


@pytest.mark.parametrize(
    ("text", "inside", "outside"),
    [
        ("southern France", "Toulouse", "Dijon"), ("the north-east of Brazil", "Recife", "Manaus"),
        ("north of Paris", "Amiens", "Orléans"), ("Alps", "Innsbruck", "Milan"),
        ("Donbas", "Mariupol", "Kharkiv"), ("Borneo", "Kuching", "Jakarta"),
        ("Europe but not France", "Rome", "Lyon"), ("streetview", "Nairobi", "Cairo"),
        ("Paris, Texas or Lyon", "Lyon", "Paris"),
        ("Luxembourg, Belgium, France", "Luxembourg, LU", "Bonn"),
        ("within 80 km of Vienna", "Bratislava", "Graz"),
        ("Bosnia and Herzegovina and Serbia", "Niš", "Split"),
    ],
)  # fmt: skip
def test_areas(text, inside, outside):
    assert holds(text, inside) and not holds(text, outside)


def test_every_further_name_means_something(atlas):
    listed = gazetteer.more_names()
    names = [*gazetteer._further_index(), *listed["synonyms"]]
    names += [f"{country}-{code}" for country, own in listed["states"].items() for code in own]
    assert all(gazetteer.meanings(name)[0].covers(atlas).any() for name in names)


def test_the_shared_examples_are_understood_as_priors_and_claims(locator, palace, data):
    observed = locator.observe(palace)
    for row in csv.DictReader((data / "places" / "typed.csv").read_text("utf-8").splitlines()):
        if not row["typed"].startswith(("sign:", "describe:")) and "error" not in row["means"]:
            assert (
                observed.verify(row["typed"]).reason and observed.answer([row["typed"]]).countries
            )


def test_not_turns_a_prior_into_an_exclusion_and_back(locator):
    def limits(*priors, exclude=()):
        return locator.understand(priors, exclude).limits.tolist()

    assert limits("not Europe") == limits(exclude=["Europe"]) != limits("Europe")
    assert limits(exclude=["not Europe"]) == limits("Europe")


def test_a_file_lists_a_maps_countries(locator, tmp_path):
    (text := tmp_path / "map.txt").write_bytes(
        "\ufeff# My map\r\nSweden\r\n\r\nke\r\nCôte d'Ivoire\r\n".encode()
    )
    (table := tmp_path / "map.csv").write_text("rounds;Country\n3;SE\n1;Kenya\n2;Ivory Coast\n")
    for value in (str(text), f"area:{table}"):
        assert codes_in(np.isfinite(locator.understand([value]).limits)) == ["CI", "KE", "SE"]
    text.write_text("Sweden\nNorwya\n")
    with pytest.raises(PriorError, match="Did you mean Norway"):
        locator.understand([str(text)])


@pytest.mark.parametrize(
    ("priors", "said", "unsaid"),
    [
        (["Paris", "Texas"], "Paris, Texas", "France"),
        (["Georgia", "US"], "Georgia, United", "any of"),
        (["Peru", "US"], "any of these 2 areas", "Indiana"),
        (["Paris", "terrain:coast"], "France", "write"),
        (["Cambridge", "see:drives on the right"], "Massachusetts", "England"),
        (["Congo"], "DR Congo", "any"), (["Newcastle"], "Newcastle upon Tyne", "any"),
        (["Laos"], "Laos", "write"), (["Brooklyn"], "New York", "write"),
    ],
)  # fmt: skip
def test_an_ambiguous_name_fits_the_other_priors(locator, priors, said, unsaid):
    words = " ".join(locator.understand(priors).understood)
    assert said in words and unsaid not in words


def test_describe_reads_what_see_would_and_names_the_rest(locator):
    [words] = locator.understand(
        ["describe:Welsh road sign, car driving on the left, sheep on hills, no trams"]
    ).understood
    assert words.startswith("probably hills, signs in Welsh, traffic on the left; not understood")
    assert "landscape: sheep;" in words and words.endswith("no trams")
    assert "Spanish" not in locator.understand(["describe:Spanish moss"]).understood[0]


@pytest.mark.parametrize("name", ["exiftool_csv_dms", "hemisphere_letters", "england"])
def test_data_sets_read_the_same_forms(data, name):
    dataset = geoclue.read_dataset(data / "faults" / f"labels_{name}")
    assert len(dataset.photos) == 2 and not dataset.unusable


def test_own_places_read_the_same_forms(tmp_path):
    (path := tmp_path / "places.csv").write_text(
        "name,position\nGiverny,\nCambridge MA,\nHut,\"59°20'N 18°04'E\"\n", "utf-8"
    )
    own = geoclue.Locator(places=path).atlas
    assert [own.country_of(number).code for number in range(3)] == ["FR", "US", "SE"]
