"""The prior `sun:`."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from geoclue import PriorError, as_town, require_places
from geoclue_priors import sun


def weight_at(locator, value, town):
    return locator.understand([f"sun:{value}"]).limits[as_town(require_places(town)).number]


def test_the_example_of_nrels_solar_position_algorithm(atlas):
    """Reda and Andreas (2004), table A5.1: a zenith angle of 50.112° and an azimuth of 194.340°."""
    golden = replace(atlas, lat=np.array([39.742476]), lon=np.array([-105.1786]))
    found = sun.at_places(datetime.fromisoformat("2003-10-17T12:30:30-07:00"), golden)
    assert np.ravel(found) == pytest.approx([90 - 50.112, 194.340], abs=0.03)


@pytest.mark.parametrize(
    ("time", "declination"),
    # The equinox and the solstice as the US Naval Observatory gives them, and Meeus's example 25.b.
    [("2024-03-20T03:06Z", 0), ("2024-06-20T20:51Z", 23.438), ("1992-10-12T23:59Z", -7.784)],
)
def test_published_declinations(atlas, time, declination):
    pole = replace(atlas, lat=np.array([90.0]), lon=np.zeros(1))
    assert sun.at_places(datetime.fromisoformat(time), pole)[0] == pytest.approx(
        declination, abs=0.005
    )


@pytest.mark.parametrize(
    ("value", "fits", "misfit"),
    [
        ("2024-06-20T12:00Z,shadow=0.53", "London", "Madrid"),
        ("2024-06-20 14:00+2, elevation=62", "London", "Oslo"),
        ("2024-06-20T12:00Z,elevation=62,direction=north", "London", "Lagos"),
        ("2024:06:20 13:00:00,shadow=0,53", "London", "Oslo"),  # As a camera writes it.
        ("2024-12-20,shadow=0.5", "Nairobi", "Cairo"),
        ("2024-12-20T12:00Z", "Rome", "Tokyo"),
    ],
)
def test_it_favours_where_the_sun_stood_so(locator, value, fits, misfit):
    assert weight_at(locator, value, fits) > -0.3 > -4 > weight_at(locator, value, misfit) > -np.inf


def test_a_time_without_a_zone_is_local_and_says_so(locator):
    value = "2024-06-20T09:00,elevation=45"
    for town, zone in (("Tokyo", "+09:00"), ("Madrid", "+02:00"), ("Denver", "-06:00")):
        zoned = value.replace(",", f"{zone},")
        assert weight_at(locator, value, town) == pytest.approx(weight_at(locator, zoned, town))
    assert "local time at each place" in locator.understand([f"sun:{value}"]).understood[0]


def test_a_wider_tolerance_lets_more_through(locator):
    value = "2024-06-20T09:00Z,elevation=52"
    strict = weight_at(locator, value, "London")
    assert all(
        weight_at(locator, value + more, "London") > strict + 1
        for more in (",tolerance=9", ",minutes=45")
    )


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("20/06/2024,shadow=1", "year first"), ("2024-13-01", "time is wrong"),
        ("2024-06-20,shade=1", "no setting"), ("2024-06-20,shadow=-1", "from 0 to"),
        ("2024-06-20,shadow=1,elevation=9", "not both"),
    ],
)  # fmt: skip
def test_a_faulty_value_names_its_cause(locator, value, said):
    with pytest.raises(PriorError, match=said):
        locator.understand([f"sun:{value}"])


def test_verify_says_when_the_sun_cannot_cast_that_shadow(locator, palace):
    checked = locator.verify(palace, "Beijing", priors=["sun:2024-12-20T04:00Z,shadow=0.5"])
    assert checked.verdict == "unlikely" and "cannot have cast that shadow" in checked.reason
    assert "63° high, but it stood" in checked.reason
    assert (
        "shadow"
        not in locator.verify(palace, "Beijing", priors=["sun:2024-12-20T04:00Z,shadow=2"]).reason
    )
