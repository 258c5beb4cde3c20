"""netCDF inputs: the CF conventions, dimensions, groups, damage and threads."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import netCDF4
import numpy as np
import pytest
from made_up_release import ONE_MONTH, made_up_identity, made_up_values

from platmag import InputError
from platmag.mission.streams import Clock
from platmag.producer.release.netcdf import write_netcdf
from platmag.product.monthly import MonthlyFile
from platmag.streams.clock import NO_TIME, read_clock
from platmag.streams.formats import blocks, netcdf
from platmag.streams.formats.netcdf import NetcdfFile
from platmag.times import utc_to_tai

pytestmark = pytest.mark.filterwarnings("error")

FORMATS = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF4_CLASSIC", "NETCDF4"]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "Zoë 王 #1").mkdir()
    return tmp_path / "Zoë 王 #1" / "données.nc"


def add(group, name, values, dimensions=("row",), **attributes):
    """Stores values and attributes as they are."""
    values, fill = np.asarray(values), attributes.pop("_FillValue", None)
    variable = group.createVariable(name, values.dtype, dimensions, fill_value=fill)
    variable.set_auto_maskandscale(False)
    variable[:] = values
    variable.setncatts(attributes)


@contextmanager
def timed(path, rows=3, kind="NETCDF4", unlimited=False):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.createDimension("row", None if unlimited else rows)
        add(file, "time", np.arange(rows, dtype=float), units="seconds since 2011-03-05")
        yield file


def opened(path, time="time"):
    return NetcdfFile(path, time, "`time`")


def column(path, name, time="time"):
    file = opened(path, time)
    return file.read([file.require(name, "`sensors`")], slice(0, file.rows))[0].to_pylist()


f4, i1, i2 = np.float32, np.int8, np.int16
VALUES = {
    "default fill": (i2([1, -32767, 3]), {}, [1, None, 3]),
    "default fill, packed": (i2([1, -32767, 3]), {"scale_factor": 2.0}, [2, None, 6]),
    "bytes have no default fill": (i1([1, -127, 3]), {}, [1, -127, 3]),
    "another fill": (i2([1, -32767, 3]), {"_FillValue": 3}, [1, -32767, None]),
    "two missing values": (f4([1, 2, 3]), {"missing_value": f4([1, 3])}, [None, 2, None]),
    "a double for a float": (f4([1, -999.9, 3]), {"missing_value": -999.9}, [1, None, 3]),
    "the same, packed": (
        f4([1, -999.9, 3]),
        {"missing_value": -999.9, "scale_factor": 2.0},
        [2, None, 6],
    ),
    "range": (f4([1, 2, 3]), {"valid_range": f4([2, 2])}, [None, 2, None]),
    "minimum": (f4([1, 2, 3]), {"valid_min": f4(2)}, [None, 2, 3]),
    "maximum": (f4([1, 2, 3]), {"valid_max": f4(2)}, [1, 2, None]),
    "range of doubles": (f4([0, 0.1, 3]), {"valid_range": [0.05, 0.1]}, [None, f4(0.1), None]),
    "range beyond the type": (i2([-1, 2, 3]), {"valid_range": [0.0, 4e4]}, [None, 2, 3]),
    "range of packed values": (
        i2([1, 2, 3]),
        {"valid_range": i2([0, 2]), "scale_factor": 10.0, "add_offset": 100.0},
        [110, 120, None],
    ),
    "unsigned": (i1([1, -2, -1]), {"_Unsigned": "true", "_FillValue": -1}, [1, 254, None]),
    "unsigned and packed": (
        i1([1, -3, -2]),
        {"_Unsigned": "true", "valid_range": i1([0, -3]), "scale_factor": 2.0},
        [2, 506, None],
    ),
    "a whole scale": (i2([1, 2, 30_000]), {"scale_factor": i2(2)}, [2, 4, 60_000]),
    "packing in single precision": (
        1e9 + np.arange(3.0),
        {"scale_factor": f4(1), "add_offset": f4(0)},
        [1e9, 1e9 + 1, 1e9 + 2],
    ),
}


@pytest.mark.parametrize("kind", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize("case", VALUES)
def test_fills_ranges_and_packing(path, case, kind):
    stored, attributes, expected = VALUES[case]
    with timed(path, kind=kind) as file:
        add(file, "b", stored, **attributes)
    assert column(path, "b") == expected


@pytest.mark.parametrize("kind", FORMATS)
def test_rows_that_were_never_written_have_no_value(path, kind):
    with timed(path, kind=kind, unlimited=True) as file:
        file.createVariable("b", "i4", ("row",))[:2] = [5, 6]
    assert column(path, "b") == [5, 6, None]


@pytest.mark.parametrize("kind", FORMATS)
def test_dimensions_are_matched_by_name_not_by_length(path, kind):
    square = np.arange(9.0).reshape(3, 3)
    with timed(path, kind=kind) as file:
        file.createDimension("axis", 3)
        file.createDimension("slow", 3)
        add(file, "across", square, ("axis", "row"))
        add(file, "along", square, ("row", "axis"))
        add(file, "warmth", square[0], ("slow",))
    assert (column(path, "across[1]"), column(path, "along[1]")) == ([3, 4, 5], [1, 4, 7])
    assert "warmth" not in opened(path).columns
    with pytest.raises(InputError, match="'warmth' does not run along the dimension of 'time'"):
        column(path, "warmth")


def test_text_and_types_that_make_no_column(path):
    words = np.array(["on", "", "été"], object)
    letters = np.char.encode(words.astype(str)).astype("S6").view("S1").reshape(3, 6)
    with timed(path) as file:
        file.createDimension("letter", 6)
        file.createVariable("strings", str, ("row",))[:] = words
        add(file, "letters", letters, ("row", "letter"), _Encoding="utf-8")
        add(file, "initial", np.array([b"a", b"b", b"c"]))
        switch = file.createEnumType("u1", "switch", {"off": 0, "on": 1})
        file.createVariable("heater", switch, ("row",))[:] = np.uint8([0, 1, 0])
        file.createVariable("ragged", file.createVLType("i4", "list"), ("row",))
        pair = file.createCompoundType(np.dtype([("a", "f4"), ("b", "i4")]), "pair")
        file.createVariable("pairs", pair, ("row",))
        file.createVariable("constant", "f8")
    assert opened(path).columns == ["time", "strings", "letters", "initial", "heater"]
    assert column(path, "strings") == column(path, "letters") == list(words)
    assert (column(path, "initial"), column(path, "heater")) == (["a", "b", "c"], [0, 1, 0])


def test_groups_share_the_time_of_a_parent(path):
    with timed(path) as file:
        for number, name in enumerate(["b", "fgm/one/b", "fgm/two/B", "fgm/two/warmth"]):
            add(file, name, np.full(3, number))
    assert opened(path).columns == ["time", "b", "fgm/one/b", "fgm/two/B", "warmth"]
    assert [column(path, name)[0] for name in ("b", "fgm/one/b", "fgm/two/b", "warmth")] == [
        *range(4)
    ]


def test_groups_with_times_of_their_own(path):
    with netCDF4.Dataset(path, "w") as file:
        for number, name in enumerate(["mag", "hk"]):
            group = file.createGroup(name)
            group.createDimension("row", 3)
            for variable in ("time", f"of_{name}", "one/b", "two/b"):
                add(group, variable, np.full(3, number))
    assert opened(path, "hk/time").columns == ["hk/time", "of_hk", "hk/one/b", "hk/two/b"]
    assert column(path, "hk/two/b", "hk/time") == [1, 1, 1]
    with pytest.raises(InputError, match=r"have a 'time'\. Write mag/time or hk/time in `time`"):
        opened(path)
    with pytest.raises(InputError, match=r"have a 'b'\. Write hk/one/b or hk/two/b in `sensors`"):
        column(path, "b", "hk/time")


def clock(path, counts, **attributes):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("row", len(counts))
        add(file, "time", counts, **attributes)
    return read_clock(opened(path), Clock(column="time"), "`time`")


@pytest.mark.parametrize(
    ("units", "calendar", "count"),
    [
        ("days since 0001-01-01", None, 734_202.0),
        ("days since 0001-01-01 00:00:00", "Gregorian", 734_202.0),
        ("days since 0001-01-01", "proleptic_gregorian", 734_200.0),
        ("hours since 1-1-1 00:00:0.0", "standard", 24 * 734_202.0),
        ("seconds since 2011-03-04T23:59:58.5Z", None, 1.5),
        ("seconds since 2011-03-05 00:00:00 UTC", None, 0),
        ("Hours since 2011-3-4 17:00:00 -6:00", None, 1),
        ("h since 2011-03-05 02:00:00+02:00", None, 0),
        ("hours since 2011-03-04T12", None, 12),
        ("min  since  2011-03-04  23:00", None, 60),
        ("days since 20110304", None, 1),
        ("days since 2011/03/04", None, 1),
        ("days since 4 March 2011", None, 1),
        ("seconds since 2011-03-05", "tai", 34),
    ],
)
def test_cf_times(path, units, calendar, count):
    attributes = {"calendar": calendar} if calendar else {}
    assert clock(path, [count], units=units, **attributes) == utc_to_tai(
        np.array(["2011-03-05"], "M8[us]")
    )


def test_nanoseconds_keep_their_precision_beside_a_fill(path):
    time = np.array(["2011-03-05T01:02:03.456789", "2011-03-05T01:02:03.456790"], "M8[ns]")
    counts = [*time.astype(np.int64).tolist(), -1]
    tai_us = clock(path, counts, units="nanoseconds since 1970-01-01", _FillValue=-1)
    assert tai_us.tolist() == [*utc_to_tai(time), NO_TIME]
    assert column(path, "time") == [*counts[:2], None]


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"units": "days since 2011-03-05", "calendar": "noleap"}, "the calendar 'noleap'"),
        ({"units": "days since launch"}, "Say what they count"),
        ({"units": "days since 2011-13-45"}, "Say what they count"),
        ({"units": "months since 2011-03-05"}, "Say what they count"),
    ],
)
def test_times_that_cannot_be_placed_are_refused(path, attributes, message):
    with pytest.raises(InputError, match=message):
        clock(path, [1.0], **attributes)


@pytest.mark.parametrize("unlimited", [False, True])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_that_is_cut_anywhere_is_refused(path, kind, unlimited):
    with timed(path, 500, kind, unlimited) as file:
        add(file, "b", np.arange(500.0))
    assert column(path, "b")[-1] == 499
    whole = path.read_bytes()
    for size in (0, 4, 50, len(whole) // 2, len(whole) - 1):
        cut = path.with_name(f"cut{size}.nc")
        cut.write_bytes(whole[:size])
        with pytest.raises(InputError, match=f"{cut.name}: not a whole netCDF file"):
            opened(cut)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_without_rows(path, kind):
    with timed(path, 0, kind, unlimited=True) as file:
        add(file, "b", np.empty(0))
    assert (opened(path).columns, opened(path).rows) == (["time", "b"], 0)


def test_cdf_5_is_refused_with_a_remedy(path):
    with timed(path, kind="NETCDF3_64BIT_DATA"):
        pass
    with pytest.raises(InputError, match="nccopy"):
        opened(path)


def test_a_file_is_read_though_it_cannot_be_locked(path):
    fcntl = pytest.importorskip("fcntl")
    with timed(path):
        pass
    with path.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert column(path, "time") == [0, 1, 2]


def test_a_pass_over_a_wide_file_opens_it_seldom(path, monkeypatch):
    with timed(path) as file:
        file.createVariable("mode", str, ("row",))[:] = np.array(["a", "b", "c"], object)
        for number in range(400):
            add(file, f"v{number}", i2([0, number, -32767]))
    monkeypatch.setattr(blocks, "_BYTES_AT_ONCE", 8 * 3 * 250)
    file, opens, open_file = opened(path), [], netcdf._opened
    monkeypatch.setattr(netcdf, "_opened", lambda *given: opens.append(1) or open_file(*given))
    for first in range(0, 400, 16):
        expected = {f"v{number}": [number, None] for number in range(first, first + 16)}
        assert file.read(list(expected), slice(1, 3)).to_pydict() == expected
    assert len(opens) == 4 + 2  # until it is seen to be a pass, then once for each block
    mixed = file.read(["v399", "mode", "v0"], slice(0, 2)).to_pydict()
    assert list(mixed.items()) == [("v399", [0, 399]), ("mode", ["a", "b"]), ("v0", [0, 0])]


def read_and_write_in_threads(folder):
    values, time = made_up_values(2000), ONE_MONTH[0] + np.arange(2000)

    def work(number):
        path = folder / f"{number}.nc"
        write_netcdf(path, made_up_identity(), time, values)
        assert column(path, "B_NEC[2]", "Timestamp") == values["B_NEC"][:, 2].tolist()
        assert np.array_equal(MonthlyFile(path).time, time)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(40)))


def test_threads_read_and_write_at_once(tmp_path):
    """In a process of its own, which would crash without the lock."""
    program = (
        f"import pathlib, runpy, sys; sys.path[:] = {sys.path!r}; sys.setswitchinterval(1e-5)\n"
        f"runpy.run_path({__file__!r})['read_and_write_in_threads'](pathlib.Path.cwd())"
    )
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=300)
    contents = [path.read_bytes() for path in tmp_path.glob("*.nc")]
    assert (len(contents), len(set(contents))) == (40, 1)
