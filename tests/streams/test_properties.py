"""What must hold for any input. The examples are the same on every run."""

import pickle
from datetime import datetime

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from platmag.mission.streams import StreamTable
from platmag.streams.channel import Continuous, States
from platmag.streams.clock import read_clock
from platmag.streams.formats.pickled import listed_values
from platmag.streams.formats.text import TextFile
from platmag.times import tai_to_utc, utc_to_tai

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
dates = st.datetimes(datetime(1981, 1, 1), datetime(2040, 1, 1))
instants = st.lists(st.integers(0, 1000), min_size=1, max_size=30, unique=True).map(sorted)
numbers = st.floats(-1e9, 1e9)


def text_file(folder, text, time="time"):
    path = folder.mktemp("text") / "data.txt"
    path.write_text(text)
    table = StreamTable.model_validate({"files": path.name, "time": time, "decimal": "."})
    return TextFile(path, table, "`time`"), table.time


@seeded
@given(instants, instants, instants, st.integers(0, 100))
def test_alignment_matches_numpy_and_pandas(samples, first, second, max_gap):
    samples = np.array(samples)
    values = np.sin(samples)
    continuous = Continuous(samples, values, max_gap)
    for wanted in map(np.array, (first, second, first)):
        near = np.abs(wanted[:, None] - samples).min(axis=1) <= max_gap
        linear = np.where(near, np.interp(wanted, samples, values), np.nan)
        np.testing.assert_allclose(continuous.at(wanted), linear, atol=1e-12)
        held = pd.Series(values, samples).reindex(wanted, method="ffill")
        np.testing.assert_array_equal(States(samples, values).at(wanted), held)


@seeded
@given(st.lists(dates, min_size=1))
def test_tai_keeps_order_and_comes_back(found):
    time = np.sort(np.array(found, "M8[ms]"))
    assert (np.diff(utc_to_tai(time)) >= np.diff(time).astype("m8[us]").astype(int)).all()
    assert np.array_equal(tai_to_utc(utc_to_tai(time))[0], time)


@seeded
@given(dates, dates, st.sampled_from(["d", "h", "s", "ms", "us", "ns"]))
def test_counted_time_from_any_epoch(tmp_path_factory, time, epoch, unit):
    count = (time - epoch).total_seconds() / (pd.Timedelta(1, unit.replace("d", "D")).value / 1e9)
    clock = {"column": "time", "epoch": epoch, "unit": unit, "scale": "tai"}
    file, clock = text_file(tmp_path_factory, f"time,b\n{count!r},1\n", clock)
    assert abs(read_clock(file, clock, "")[0] - np.datetime64(time, "us").astype(int)) <= 1


@seeded
@given(
    st.lists(st.tuples(dates, numbers), min_size=1, max_size=8),
    st.sampled_from([",", ";", "\t", "|", " ", "    "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from(["", "A log by time\n", "# time, in UTC\n"]),
)
def test_text_comes_back(tmp_path_factory, rows, delimiter, line_end, title):
    lines = [f"time{delimiter}b", *(f"{time}{delimiter}{value!r}" for time, value in rows)]
    file, clock = text_file(tmp_path_factory, title + line_end.join(lines))
    times, values = zip(*rows, strict=True)
    assert file.read(["b"], slice(0, file.rows))["b"].to_pylist() == list(values)
    assert np.array_equal(read_clock(file, clock, ""), utc_to_tai(np.array(times, "M8[us]")))


@seeded
@given(st.lists(st.none() | st.text() | numbers | st.integers()), st.sampled_from([0, 2, 5]))
def test_a_pickled_list_is_read_without_unpickling(values, protocol):
    assert listed_values(pickle.dumps(values * 2, protocol)) == values * 2
    assert listed_values(pickle.dumps([*values, datetime.min], protocol)) is None
