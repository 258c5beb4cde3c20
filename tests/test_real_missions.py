"""The mission files in products/, on real files as they were published."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from small_mission import SENSORS, make_table, open_release, rms

import platmag
from platmag.api.inputs import inspect
from platmag.frames import nec_to_itrf, to_geocentric
from platmag.mission.streams import StreamTable
from platmag.streams.clock import read_clock
from platmag.streams.formats.opening import open_file
from platmag.times import tai_to_utc

PRODUCTS = Path(__file__).parents[1] / "products"


@pytest.fixture(scope="module")
def reference(test_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    for path in [*(test_data / "reference").iterdir(), test_data / "formats" / "CHAOS-8.3.mat"]:
        (folder / path.name).symlink_to(path)
    return folder


def changed(folder, name, pattern, new):
    text, count = re.subn(pattern, new, (PRODUCTS / name).read_text())
    assert count
    (folder / name).write_text(text)
    return folder / name


def test_dmsp_has_no_problems(test_data, reference):
    data = test_data / "missions" / "dmsp-f16"
    report = inspect(PRODUCTS / "dmsp_f16.toml", data=data, reference=reference)
    assert (report.rows, report.problems) == (445_501, [])


def test_the_iss_log_builds_and_passes(test_data, reference, tmp_path):
    folders = {"data": test_data / "missions" / "iss-astropi", "reference": reference}
    mission = PRODUCTS / "iss_astropi.toml"
    assert inspect(mission, **folders).problems == []
    release = platmag.build(mission, "0101", tmp_path, **folders)
    assert release.manifest.rows.left_out == {"outside start and end": 20}
    product = open_release(release.path)
    residual = product.B_NEC - product.B_COR_NEC - product.B_LIT_NEC - product.B_EXT_NEC
    held_out = rms(residual.values[product.SPLIT.values == 2])
    print(f"ISS, held out: {held_out:.0f} nT rms")
    assert held_out <= 450
    assert platmag.validate(mission, release.path, **folders).passed


def test_the_step_in_the_iss_log_is_found(test_data, reference, tmp_path):
    mission = changed(tmp_path, "iss_astropi.toml", r"breaks = .*", "")
    data = test_data / "missions" / "iss-astropi"
    (problem,) = inspect(mission, data=data, reference=reference).problems
    found = np.datetime64(re.search(r"at (\S+)\. Add that time to `breaks`", problem)[1])
    assert abs(found - np.datetime64("2022-01-31T21:12:43")) <= np.timedelta64(30, "s")


@pytest.mark.parametrize(
    ("model", "used"),
    [
        ('"CHAOS-8.3.mat"', "CHAOS-8.3"),
        ('"CHAOS-8.3.mat"\nrc = "RC_index.h5"', "CHAOS-8.3 without the magnetosphere"),
        ('"CHAOS-7.8.mat"', "IGRF-14's core field alone"),
    ],
)
def test_gracefo_with_whatever_covers_it(test_data, reference, tmp_path, model, used):
    mission = changed(tmp_path, "gracefo_c.toml", r'"CHAOS-8.3.mat"', model)
    report = inspect(mission, data=test_data / "missions" / "gracefo-c", reference=reference)
    assert (report.rows, report.start, report.problems) == (100, "2023-05-31T23:59:42.083Z", [])
    assert report.reference.startswith(used)
    print(report.reference, report.sensors[0])
    assert report.sensors[0].mean == pytest.approx([-535, 15, 250], abs=40)
    assert max(report.sensors[0].std) < 12


def test_records_of_varying_length_are_refused_by_name(test_data, reference, tmp_path):
    mission = changed(tmp_path, "gracefo_c.toml", "IHK1B", "AHK1B")
    report = inspect(mission, data=test_data / "missions" / "gracefo-c", reference=reference)
    assert "vary in length, as in AHK1B" in report.problems[0]


def test_a_cdf_file_from_swarm(test_data):
    (path,) = (test_data / "oracles").glob("SW_*_Filtered.cdf")
    table = StreamTable(files=[path.name], time="Timestamp")
    file = open_file(path, table, "magnetometers")
    first = tai_to_utc(read_clock(file, table.time, "`time`"))[0][0]
    assert (file.rows, first) == (192, np.datetime64("2016-01-01T00:28:00"))
    *vector, strength = file.read(["B_NEC[0]", "B_NEC[1]", "B_NEC[2]", "F"], slice(0, 192)).columns
    assert rms(np.linalg.norm(vector, axis=0) - np.array(strength)) < 1


def test_the_goce_file_reads_a_made_up_table_of_its_layout(reference, tmp_path):
    table = make_table()
    place = to_geocentric(table[[*"xyz"]].to_numpy())
    to_itrf = Rotation.from_quat(table[["q1", "q2", "q3", "q4"]].to_numpy())
    quaternions = (nec_to_itrf(*place[:2]).inv() * to_itrf).as_quat()
    columns = dict(zip(["lat.trs", "lon.trs", "r.trs"], place, strict=True))
    columns |= {f"q{number}_fgm12nec": part for number, part in enumerate(quaternions.T, 1)}
    for number, sensor in enumerate(SENSORS, 1):
        columns |= {f"FGM{number}_{name[1].upper()}": table[name] for name in sensor}
    gps_sec = (table.time - pd.Timestamp("1980-01-06")).dt.total_seconds() + 15
    frame = pd.DataFrame(columns).assign(gps_sec=gps_sec, mtr1_current=table.current)
    with warnings.catch_warnings(action="ignore"):
        frame.set_index(table.time).to_hdf(tmp_path / "201103.h5", key="df")
    report = inspect(PRODUCTS / "goce.toml", data=tmp_path, reference=reference)
    assert (report.start, report.problems) == ("2011-03-05T00:00:00.000Z", [])
    assert report.sensors[0].residual < 100
