from datetime import date, datetime, timedelta, timezone

import numpy as np
import pytest
from made_up_release import add_report, made_up_values, make_release

import platmag
from platmag.errors import InputError, RefusedError

TIME = np.arange("2010-01-31", "2010-03-02", 30, "M8[m]").astype("M8[ms]")
VALUES = made_up_values(len(TIME))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return add_report(make_release(tmp_path_factory.mktemp("release"), TIME))


@pytest.fixture
def url(release, archive, web):
    platmag.publish(release, archive)
    return f"{web.url}/archive"


def assert_rows(data, keep):
    assert keep.any()
    np.testing.assert_array_equal(data["Timestamp"], TIME[keep])
    for name, values in VALUES.items():
        np.testing.assert_array_equal(data[name].values, values[keep], strict=True)


def test_good_and_quiet_are_separate(url, archive):
    good = (VALUES["B_FLAG"] == 0) & (VALUES["NaN_FLAG"] == 0)
    quiet = VALUES["KP_DST_FLAG"] == 0
    assert (good & ~quiet).any()
    assert_rows(platmag.open(archive, "goce"), good)
    assert_rows(platmag.open(archive / "catalog.yaml", "goce", quiet=True), good & quiet)
    assert_rows(platmag.open(url, "goce", good=False, quiet=True), quiet)
    assert_rows(platmag.open(url, "goce_v0101", good=False), np.ones(len(TIME), bool))


def test_a_range_fetches_only_its_months_and_ends_before_its_end(url, web):
    february = TIME.astype("M8[M]") == np.datetime64("2010-02")
    for start, end in [
        ("2010-02", "2010-03"),
        ("2010-02-01 00:00", "2010-03-01T01:00+01:00"),
        (date(2010, 2, 1), np.datetime64("2010-03-01")),
        (datetime(2010, 1, 31, 19, tzinfo=timezone(timedelta(hours=-5))), datetime(2010, 3, 1)),
    ]:
        assert_rows(platmag.open(url, "goce", start=start, end=end, good=False), february)
    assert web.months_fetched() == {"201002"}
    data = platmag.open(url, "goce", "2010-02-28T12:00", "2010-03-01T06:00", good=False)
    assert_rows(data, np.isin(TIME, TIME[-72:-36]))
    assert not {"time_coverage_start", "geospatial_lat_min"} & set(data.attrs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": "01/02/2010"}, "`start` is '01/02/2010'"),
        ({"end": 2010}, "`end` is 2010"),
        ({"start": "2010-02-02", "end": "2010-02-02"}, "must come before"),
        ({"start": "2010-03-05"}, "spans 2010-01-31"),
        ({"version": "0102"}, "Choose from: goce 0101"),
    ],
)
def test_a_mistake_is_named(url, options, message):
    with pytest.raises(InputError, match=message):
        platmag.open(url, "goce", **options)


def test_the_cache_is_used_while_it_is_whole(url, web, private_home):
    def downloads():
        web.fetched.clear()
        assert_rows(platmag.open(url, "goce", start="2010-03", good=False), TIME[-48] <= TIME)
        return sum(path.endswith(".nc") for path in web.fetched)

    web.short_replies = 1
    assert [downloads(), downloads()] == [2, 0]
    (cached,) = (private_home / "cache").rglob("*.nc")
    cached.write_bytes(cached.read_bytes()[::-1])
    assert [downloads(), downloads()] == [1, 0]


def test_a_changed_file_is_neither_read_nor_cached(url, archive, private_home):
    january, _, march = sorted((archive / "goce/v0101/netcdf").iterdir())
    march.write_bytes(january.read_bytes())
    for address in (url, archive):
        with pytest.raises(RefusedError, match=f"{march.name} does not have the SHA-256"):
            platmag.open(address, "goce", start="2010-03")
    assert not list((private_home / "cache").rglob("*.nc"))
