"""Whatever is written in a maker's layout comes back. The examples are the same on every run."""

from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_mission import celestrak_line

from platmag.indices import read_dst, read_f107, read_kp

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=25)
days = st.dates(date(1957, 1, 1), date(2040, 1, 1))
line_ends = st.sampled_from(["\n", "\r\n", "\n\n"])


def records(values, parts):
    """Some days in any order, each with its values; None is missing."""
    day = st.lists(st.none() | values, min_size=parts, max_size=parts)
    return st.dictionaries(days, day, min_size=1, max_size=3)


def tenths(thirds, fill):
    return fill if thirds is None else round(thirds * 10 / 3)


def celestrak_text(day, kp=(0,) * 8, flux=100.0):
    return ["BEGIN OBSERVED", celestrak_line(day, [tenths(each, -1) for each in kp], flux)]


def celestrak_csv(day, kp=(0,) * 8, flux=100.0):
    fields = [day, 1, 1, *(tenths(each, -1) for each in kp), *[0] * 13, flux, 1, "OBS", 1, 1, 1, 1]
    return ["DATE,BSRN,ND,KP1", ",".join(map(str, fields))]


def gfz_kp(thirds):
    return "-1.000" if thirds is None else f"{thirds / 3:.3f}"


def gfz_daily(day, kp=(0,) * 8, flux=100.0):
    return [f"{day:%Y %m %d} 1 1.5 1 1 {' '.join(map(gfz_kp, kp))}{' 0' * 10} {flux} 1 1"]


def gfz_three_hourly(day, kp):
    return [f"{day:%Y %m %d} {3 * n:04.1f} 1 1 1 {gfz_kp(each)} 0 1" for n, each in enumerate(kp)]


def omni(day, kp=(0,) * 8, dst=(0,) * 24):
    return [
        f"{day:%Y %j} {hour}{' 0' * 35} {tenths(kp[hour // 3], 99)} 0 "
        f"{99999 if value is None else value}{' 0' * 14}"
        for hour, value in enumerate(dst)
    ]


def wdc(day, dst):
    """Against a base of -100 nT."""
    hours = "".join(f"{9999 if value is None else value + 100:4}" for value in dst)
    return [f"DST{day:%y%m}*{day:%d}  X2{day.year // 100}  -1{hours}   0"]


def assert_comes_back(folder, read, lines, line_end, written, unit=1):
    path = folder.mktemp("index") / "index.txt"
    path.write_text(line_end.join(line for day in lines for line in day))
    series = read([path])
    for day, values in written.items():
        step = np.timedelta64(86_400 // len(values), "s")
        starts = np.datetime64(day) + np.arange(len(values)) * step
        for time in (starts, starts + step - 1):
            np.testing.assert_array_equal(series.at(time), np.array(values, float) / unit)
    known = [value for values in written.values() for value in values if value is not None]
    assert np.isfinite(series.values).sum() == len(known)


@pytest.mark.parametrize(
    "write", [celestrak_text, celestrak_csv, gfz_daily, gfz_three_hourly, omni]
)
@seeded
@given(records(st.integers(0, 27), 8), line_ends)
def test_kp(tmp_path_factory, write, written, line_end):
    lines = [write(day, kp=thirds) for day, thirds in written.items()]
    assert_comes_back(tmp_path_factory, read_kp, lines, line_end, written, unit=3)


@pytest.mark.parametrize("write", [wdc, omni])
@seeded
@given(records(st.integers(-999, 200), 24), line_ends)
def test_dst(tmp_path_factory, write, written, line_end):
    lines = [write(day, dst=hours) for day, hours in written.items()]
    assert_comes_back(tmp_path_factory, read_dst, lines, line_end, written)


@pytest.mark.parametrize("write", [celestrak_text, celestrak_csv, gfz_daily])
@seeded
@given(records(st.integers(1000, 1290), 1), line_ends)  # too alike for any to be a burst
def test_f107(tmp_path_factory, write, written, line_end):
    lines = [write(day, flux=(flux or -10) / 10) for day, (flux,) in written.items()]
    assert_comes_back(tmp_path_factory, read_f107, lines, line_end, written, unit=10)
