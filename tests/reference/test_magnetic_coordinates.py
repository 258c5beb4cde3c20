import erfa
import numpy as np
import pandas as pd
import pytest
from reference.oracle import assert_within

from platmag.errors import InputError
from platmag.frames import to_geocentric, unit_vectors
from platmag.reference.magnetic_coordinates import magnetic_coordinates, sun_direction_itrf
from platmag.times import from_mjd2000, mjd2000

# Time, latitude, longitude and radius; then QD latitude, QD longitude and MLT by apexpy 2.1.1.
PINNED = [
    ("1995-01-01", 0, 0, 6626, -11.771, 72.115, 23.679),
    ("2012-07-02", -70, 120, 6626, -85.181, 177.2, 7.163),
    ("2030-01-01", 55, -100, 7800, 62.691, -31.677, 16.705),
    ("2012-07-02", 90, 0, 7200, 83.389, 171.383, 6.775),
    ("2022-01-01", -12, -60, 6800, -5.019, 11.211, 19.571),
]


def assert_same_coordinates(found, expected, degrees, hours):
    """Longitude and MLT count as arcs, since they have no value at a magnetic pole."""
    assert_within(found[0], expected[0], degrees)
    for k, period, tolerance in ((1, 360, degrees), (2, 24, hours)):
        difference = (found[k] - expected[k] + period / 2) % period - period / 2
        assert_within(difference * np.cos(np.radians(expected[0])), 0 * difference, tolerance)


def test_pinned_values():
    time, *columns = zip(*PINNED, strict=True)
    found = magnetic_coordinates(np.array(time, dtype="M8[ms]"), *np.array(columns[:3]))
    assert_within(found, columns[3:], 0.002)


@pytest.mark.parametrize(
    "year", [1995, 1998.3, 2003.9, 2007.5, 2010, 2012.5, 2018, 2022.5, 2027.1, 2030]
)
def test_apexpy_is_matched_everywhere(year):
    apex = pytest.importorskip("apexpy").Apex(float(year))
    random, count = np.random.default_rng(int(year)), 3000
    height_km = random.uniform(100, 2000, count)
    latitude, longitude = random.uniform(-90, 90, count), random.uniform(-180, 180, count)
    latitude[:2] = 90, -90
    on_magnetic_poles_and_equator = np.resize([90.0, -90.0, 0.0, 0.0], 100)
    latitude[-100:], longitude[-100:], _ = apex.qd2geo(
        on_magnetic_poles_and_equator, longitude[-100:], height_km[-100:], precision=1e-3
    )
    start, end = np.array([int(year) - 1970, int(year) - 1969], dtype="M8[Y]").astype("M8[ms]")
    time = start + (end - start) * (year % 1)
    position_m = erfa.gd2gc(1, np.radians(longitude), np.radians(latitude), height_km * 1000)

    found = magnetic_coordinates(np.full(count, time), *to_geocentric(position_m / 1000))

    expected = apex.geo2qd(latitude, longitude, height_km)
    assert_same_coordinates(
        found, (*expected, apex.mlon2mlt(expected[1], time.item())), 0.001, 0.001
    )
    assert ((found[2] >= 0) & (found[2] < 24) & (np.abs(found[1]) <= 180)).all()


def test_the_values_of_vires(test_data):
    table = pd.read_csv(test_data / "oracles/QuasiDipoleTestData.tsv", sep="\t")
    table = table[table.Radius.between(6480, 8450) & (table.DecimalYear < 2030)]
    assert len(table) > 400
    days, *position = table[["MJD2000", "Latitude", "Longitude", "Radius"]].to_numpy().T
    expected = table[["QDLatitude", "QDLongitude", "MagneticLocalTime"]].to_numpy().T
    assert_same_coordinates(
        magnetic_coordinates(from_mjd2000(days), *position), expected, 0.001, 0.005
    )


@pytest.mark.parametrize(
    ("date", "radius_km", "message"),
    [
        ("1994-12-31", 6800, "1995-01-01T00:00:00 to 2030-01-01T00:00:00, but not 1994-12-31"),
        ("2030-01-02", 6800, "but not 2030-01-02"),
        ("2010-01-01", 6400, "90 to 2100 km, but at 2010-01-01.* is 22 km"),
        ("2010-01-01", 8578, "is 2200 km"),
        ("2010-01-01", np.nan, "impossible"),
    ],
)
def test_outside_the_table_is_refused(date, radius_km, message):
    with pytest.raises(InputError, match=message):
        magnetic_coordinates(np.array([date], dtype="M8[ms]"), *np.array([[0], [0], [radius_km]]))


def test_no_rows():
    found = magnetic_coordinates(np.array([], dtype="M8[ms]"), *np.empty((3, 0)))
    assert np.shape(found) == (3, 0)


def test_the_sun_is_where_erfa_puts_it(scattered):
    time = scattered(200, -1826, 10958)[0]
    date = 2451544.5, mjd2000(time)
    sun_gcrs = -unit_vectors(erfa.epv00(*date)[0]["p"])
    expected = erfa.rxp(erfa.c2t06a(*date, *date, 0, 0), sun_gcrs)
    assert_within(sun_direction_itrf(time), expected, np.radians(0.02))
