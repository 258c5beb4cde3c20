import json
import shutil

import numpy as np
import pytest
import xarray as xr
from typer.testing import CliRunner

import platmag
from platmag.cli import app
from platmag.science.rows import main_field

NEEDED = ("Timestamp", "Latitude", "Longitude", "Radius", "B_NEC")


@pytest.fixture
def columns(built):
    """The first two days of August, as another maker would have them."""
    data = xr.load_dataset(max(built.glob("netcdf/*.nc"))).sel(Timestamp=slice("2011-08-02"))
    return {name: data[name].values for name in data.variables}


def only(columns, *names):
    return {name: columns[name] for name in (*NEEDED, *names)}


def test_a_release_equals_its_own_cdf_files(built, tmp_path, check_whole):
    for kind in ("calcorr", "chaos"):
        shutil.copytree(built / kind, tmp_path / "<b>" / kind)
    study = platmag.compare(built, tmp_path / "<b>", tmp_path / "out")
    check_whole(study, figures=4)
    numbers = study.numbers
    assert "<b>" not in study.page.read_text()
    assert numbers["overlap"]["rows"] == numbers["a"]["in_shared_months"]["rows"] > 100_000
    assert [each["rms"] for each in numbers["difference"].values()] == [0, 0, 0]
    assert numbers["residuals"]["a"] == numbers["residuals"]["b"]
    assert sum(numbers["residuals"]["a"]["east"]["counts"]) == numbers["residuals"]["rows"] > 0
    assert (list(numbers["by_month"]), numbers["notes"]) == (["2011-07", "2011-08"], [])


def test_another_makers_files(built, columns, write_cdf, tmp_path):
    theirs = only(columns) | {
        "q_MAG_NEC": columns["q_FGM_NEC"],
        "MAGNETIC_ACTIVITY_FLAG": np.arange(len(columns["B_FLAG"])) % 2,
        "B_FLAG": np.zeros(len(columns["B_FLAG"])),
        "Longitude": columns["Longitude"] % 360,
        "B_NEC": columns["B_NEC"] * (1 + 1e-4) + [3, 0, -2],
    }
    theirs["B_NEC"][:10], theirs["B_NEC"][10:20, 1], theirs["B_FLAG"][20:30] = -1e31, 9999, 4
    write_cdf(tmp_path / "theirs" / "GO_MAG.CDF", theirs)
    numbers = platmag.compare(built, tmp_path / "theirs", tmp_path / "out").numbers
    good = ((columns["B_FLAG"] == 0) & (columns["NaN_FLAG"] == 0))[30:]
    assert numbers["overlap"]["good_rows"] == good.sum()
    for each, offset in zip(numbers["difference"].values(), (3, 0, -2), strict=True):
        assert (each["slope"], each["intercept"]) == pytest.approx((1e-4, offset), abs=1e-7)
    quiet = (columns["KP_DST_FLAG"] == 0) & (theirs["MAGNETIC_ACTIVITY_FLAG"] == 0)
    judged = good & (quiet & (np.abs(columns["QDLatitude"]) < 50))[30:]
    assert numbers["residuals"]["rows"] == judged.sum() > 0
    assert numbers["notes"] == ["Where B has no reference field, the other's stands in."]


@pytest.mark.parametrize("beside", [("Timestamp",), NEEDED], ids=["unplaced", "placed"])
def test_a_model_files_field_is_no_measurement(built, columns, write_cdf, tmp_path, beside):
    parts = {name: columns[name] for name in ("B_COR_NEC", "B_LIT_NEC", "B_EXT_NEC")}
    model = {name: columns[name] for name in beside} | parts | {"B_NEC": sum(parts.values())}
    write_cdf(tmp_path / "theirs" / "chaos" / "day.cdf", model)
    write_cdf(tmp_path / "theirs" / "calcorr" / "day.cdf", only(columns))
    numbers = platmag.compare(built, tmp_path / "theirs", tmp_path / "out").numbers
    assert [each["rms"] for each in numbers["difference"].values()] == [0, 0, 0]
    assert numbers["residuals"]["rows"] > 0
    assert (numbers["residuals"]["a"], numbers["notes"]) == (numbers["residuals"]["b"], [])


def test_one_file_may_hold_data_and_model(built, columns, write_cdf, tmp_path):
    write_cdf(tmp_path / "theirs" / "a.cdf", only(columns, "B_COR_NEC", "B_LIT_NEC", "B_EXT_NEC"))
    numbers = platmag.compare(built, tmp_path / "theirs", tmp_path / "out").numbers
    assert (numbers["overlap"]["rows"], numbers["notes"]) == (len(columns["Radius"]), [])


def test_rows_at_other_times_are_carried_over(built, columns, write_cdf, tmp_path):
    theirs = only(columns)
    place = theirs["Timestamp"], theirs["Latitude"], theirs["Longitude"], theirs["Radius"] / 1000
    moved = np.clip(theirs["Latitude"] + 0.2, -90, 90)
    change = main_field(place[0], moved, *place[2:]) - main_field(*place)
    theirs |= {"Latitude": moved, "B_NEC": theirs["B_NEC"] + change}
    theirs["Timestamp"] = theirs["Timestamp"] + np.timedelta64(3, "s")
    write_cdf(tmp_path / "theirs" / "day.cdf", theirs)
    numbers = platmag.compare(tmp_path / "theirs", built, tmp_path / "out").numbers
    assert numbers["overlap"]["carried"] == len(moved)
    assert change.std() > 30
    assert all(each["rms"] < 0.01 for each in numbers["difference"].values())


def test_changes_of_settings_and_inputs(built, tmp_path):
    other = tmp_path / "other"
    shutil.copytree(built / "netcdf", other / "netcdf")
    manifest = json.loads((built / "manifest.json").read_text())
    manifest["settings"]["selection"]["max_kp"] = 1
    manifest["inputs"][0]["sha256"] = "0"
    manifest["inputs"].pop()
    (other / "manifest.json").write_text(json.dumps(manifest))
    command = ["compare", str(built), str(other), "--out", str(tmp_path / "out")]
    assert CliRunner().invoke(app, command).stdout.startswith("Simulated data")
    changes = json.loads((tmp_path / "out" / "compare.json").read_text())["changes"]
    assert changes["settings"] == [{"key": "settings.selection.max_kp", "a": 2, "b": 1}]
    assert sorted(each["change"] for each in changes["inputs"]) == ["differs", "only in A"]


def test_bad_input_is_refused_and_leaves_nothing(built, columns, write_cdf, tmp_path):
    day = only(columns)
    late = day["Timestamp"] + np.timedelta64(400, "D")
    write_cdf(tmp_path / "late" / "a.cdf", day | {"Timestamp": late})
    write_cdf(tmp_path / "elsewhere" / "a.cdf", day | {"Latitude": -1000 + day["Latitude"]})
    write_cdf(tmp_path / "flat" / "a.cdf", day | {"B_NEC": day["Radius"]})
    for name in "ab":
        write_cdf(tmp_path / "twice" / f"{name}.cdf", day)
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "a.cdf").write_text("no")
    cases = {
        "late": r"2012-09 to 2012-09\) do not overlap",
        "elsewhere": "do not overlap",
        "flat": "B_NEC does not have 3 values",
        "twice": "cover the same time",
        "broken": "not a whole CDF",
        "absent": "no such folder",
    }
    for name, message in cases.items():
        with pytest.raises(platmag.InputError, match=message):
            platmag.compare(built, tmp_path / name, tmp_path / "out")
        assert not (tmp_path / "out").exists()
    with pytest.raises(platmag.InputError, match="inside the release"):
        platmag.compare(built, built, built / "validation" / "study")
