import erfa
import numpy as np
import pandas as pd
import pytest
from chaosmagpy import data_utils

from platmag.times import SECOND_US, from_mjd2000, mjd2000, periods, tai_to_utc, utc_to_tai


def times(*texts):
    return np.array(texts, dtype="M8[ms]")


@pytest.fixture
def time():
    """Any millisecond from 1972 to 2025."""
    start, end = times("1972-01-01", "2025-01-01").astype(np.int64)
    return np.random.default_rng(0).integers(start, end, 2000).astype("M8[ms]")


def test_days_since_2000(time):
    assert mjd2000(times("2000-01-01T12:00", "1999-12-31")).tolist() == [0.5, -1]
    assert np.abs(mjd2000(time) - data_utils.mjd2000(time)).max() < 1e-10
    assert np.array_equal(from_mjd2000(mjd2000(time)), time)


def test_tai_matches_erfa_and_comes_back(time):
    date = pd.DatetimeIndex(time)
    offset_us = utc_to_tai(time) - time.astype("M8[us]").astype(np.int64)
    assert np.array_equal(offset_us / SECOND_US, erfa.dat(date.year, date.month, date.day, 0.0))
    utc, in_leap_second = tai_to_utc(utc_to_tai(time))
    assert np.array_equal(utc, time)
    assert not in_leap_second.any()


def test_a_leap_second():
    before, after = utc_to_tai(times("2016-12-31T23:59:59", "2017-01-01T00:00:00"))
    assert after - before == 2 * SECOND_US
    utc, in_leap_second = tai_to_utc(before + np.array([999, 1000, 1999, 2000]) * 1000)
    assert in_leap_second.tolist() == [False, True, True, False]
    last_second = ["2016-12-31T23:59:59.999", "2016-12-31T23:59:59", "2016-12-31T23:59:59.999"]
    assert np.array_equal(utc, times(*last_second, "2017-01-01"))


def test_periods_skip_empty_days_and_months():
    time = times("2011-12-31T23:59:59.999", "2012-01-01", "2012-01-01T05:00", "2012-03-01")
    rows = [slice(0, 1), slice(1, 3), slice(3, 4)]
    for unit, starts in (
        ("D", ["2011-12-31", "2012-01-01", "2012-03-01"]),
        ("M", ["2011-12", "2012-01", "2012-03"]),
    ):
        found = [(str(start), part) for start, part in periods(time, unit)]
        assert found == list(zip(starts, rows, strict=True))
    assert list(periods(times(), "D")) == []
