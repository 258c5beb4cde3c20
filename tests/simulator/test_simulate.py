"""Arguments, repeatability, and the edges of months and blocks."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from simulator.plain_fits import read_stream, seconds

from platmag.errors import InputError
from platmag.simulator import plan, run, simulate

SMALL = {"days": 1, "features": 60}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"days": 0}, "days = 0"),
        ({"days": float("nan")}, "days = nan"),
        ({"days": 1e9}, "1 to 1500"),
        ({"features": 5}, "60 to 5000"),
        ({"seed": -1}, "seed = -1"),
        ({"start": "last week"}, "such as 2011-07-20"),
        ({"start": "1980-01-01"}, "from 1997"),
        ({"start": "2029-12-01"}, "together cover"),
        ({"local_time": 25}, "'drift'"),
        ({"local_time": "noon"}, "local_time = noon"),
        ({"effects": ["steps", "gremlins"]}, "called gremlins.*polar_torquers.*clock_wander"),
    ],
)
def test_bad_arguments_are_named_and_write_nothing(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(tmp_path / "mission", **arguments)
    assert not list(tmp_path.iterdir())


def test_a_reference_folder_must_hold_one_of_each_file(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        simulate(tmp_path / "mission", reference=tmp_path / "absent")
    for name in ("CHAOS-7.mat", "CHAOS-8.mat", "RC.h5", "SW-All.txt"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match=r"(?s)CHAOS-7.mat, CHAOS-8.mat.*no file matches \*.wdc"):
        simulate(tmp_path / "mission", reference=tmp_path)


def test_real_indices_must_cover_the_mission(tmp_path, test_data):
    with pytest.raises(InputError, match="no Dst for 2003"):
        simulate(tmp_path / "mission", start="2003-10-01", reference=test_data / "reference")


def test_an_occupied_directory_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        simulate(tmp_path, **SMALL)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_a_failed_run_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "write_companion", interrupt)
    with pytest.raises(KeyboardInterrupt):
        simulate(tmp_path / "mission", **SMALL)
    assert not list(tmp_path.iterdir())


def test_the_seed_alone_decides_the_files(tmp_path):
    def contents(name, **arguments):
        folder = simulate(tmp_path / name, **SMALL, **arguments).directory
        return {path.name: path.read_bytes() for path in folder.rglob("*.*")}

    first = contents("a", start="2011-07-20")
    assert contents("b", start=date(2011, 7, 20)) == first
    assert contents("c", seed=1)["mag_201107.parquet"] != first["mag_201107.parquet"]


def test_signals_do_not_depend_on_where_blocks_end(tmp_path, monkeypatch):
    whole = simulate(tmp_path / "whole", **SMALL)
    monkeypatch.setattr(plan, "_BLOCK_TICKS", 700)
    cut = simulate(tmp_path / "cut", **SMALL)
    truths = [xr.load_dataset(simulation.truth) for simulation in (whole, cut)]
    assert np.abs(truths[0].B_NEC.values - truths[1].B_NEC.values).max() < 1e-6

    def both(stream):
        return [read_stream(simulation.directory, stream) for simulation in (whole, cut)]

    pd.testing.assert_frame_equal(*both("states"))
    pd.testing.assert_frame_equal(*both("orbit"))
    # Only the white noise is drawn block by block.
    assert np.abs(np.subtract(*both("thermal")).FGM1_TEMP.values).max() < 0.3
    no_spike = (truths[0].SPIKE + truths[1].SPIKE).values == 0
    assert np.abs(np.subtract(*both("mag")).values[no_spike]).max() < 35


def test_the_satellite_flies_on_through_a_leap_second(tmp_path):
    simulate(tmp_path, start="2012-06-30T12:00:00", **SMALL)
    orbit = read_stream(tmp_path, "orbit")
    steps = np.diff(seconds(orbit.index))
    assert sorted(steps)[:2] == [19, 20]
    distances = np.linalg.norm(np.diff(orbit, axis=0), axis=1)
    leap = steps.argmin()
    assert distances[leap] == pytest.approx(distances[leap - 1], rel=1e-3)
    # One reading would fall at 23:59:60, and is left out.
    time = read_stream(tmp_path, "mag").index
    around = time[(time > "2012-06-30T23:59:30") & (time < "2012-07-01T00:00:30")]
    assert list(around.strftime("%M:%S")) == ["59:44", "00:15"]


@pytest.mark.parametrize("start", ["2010-01-31T23:59:59", "2010-01-31T00:00:17"])
def test_a_month_may_hold_a_single_reading(tmp_path, start):
    simulation = simulate(tmp_path, start=start, **SMALL)
    assert min(len(pd.read_parquet(path)) for path in tmp_path.glob("mag_*")) == 1
    assert len(read_stream(tmp_path, "mag")) == simulation.rows > 5000
