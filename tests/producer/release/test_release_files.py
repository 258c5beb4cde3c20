import csv
import time as clock

import cdflib
import h5netcdf
import numpy as np
import pandas as pd
import pycdfpp
import pytest
import xarray as xr
from made_up_release import ONE_MONTH, made_up_identity, made_up_values, make_release

from platmag.producer.release.feature_list import write_feature_list
from platmag.producer.release.files import write_month
from platmag.product.manifest import read_manifest
from platmag.product.schema import VARIABLES

# Either side of a leap second, with days of one row and a day with none between.
TIMES = np.array(
    [
        "2012-06-28T12:00:00.123",
        "2012-06-30T00:00:00.000",
        "2012-06-30T10:00:00.007",
        "2012-06-30T23:59:59.999",
        "2012-07-01T00:00:00.001",
    ],
    "M8[ms]",
)
VALUES = made_up_values(len(TIMES))


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return make_release(tmp_path_factory.mktemp("release"), TIMES)


def global_attributes(release):
    """Those of a file of each kind, as text."""
    for kind in ("calcorr", "chaos"):
        cdf = pycdfpp.load(str(next((release / kind).iterdir())))
        yield {name: attribute[0] for name, attribute in cdf.attributes.items()}
    with xr.open_dataset(next((release / "netcdf").iterdir())) as month:
        yield {name: str(value) for name, value in month.attrs.items()}


def all_texts(release):
    readme = (release / "README.txt").read_text(encoding="utf-8")
    return [" ".join(readme.split()), *(" ".join(a.values()) for a in global_attributes(release))]


def test_file_names(tmp_path):
    assert list(read_manifest(make_release(tmp_path)).files) == [
        "README.txt",
        "calcorr/GO_MAG_ACAL_CORR_ML_20100201T000000_20100201T235959_0101.cdf",
        "chaos/GO_MODEL_CHAOS7_20100201T000000_20100201T235959_0101.cdf",
        "feature_list.csv",
        "netcdf/GO_MAG_ACAL_CORR_ML_201002_0101.nc",
    ]


@pytest.mark.parametrize("kind", ["calcorr", "chaos"])
def test_another_cdf_library_reads_the_same_values_and_times(release, kind):
    days = [pycdfpp.load(str(path)) for path in sorted((release / kind).iterdir())]
    times = [pycdfpp.to_datetime64(day["Timestamp"]).ravel() for day in days]
    assert [len(part) for part in times] == [1, 3, 1]
    np.testing.assert_array_equal(np.concatenate(times), TIMES)
    for variable in VARIABLES:
        assert (variable.name in days[0]) == (kind in variable.files)
        if kind in variable.files:
            found = np.concatenate([day[variable.name].values for day in days])
            np.testing.assert_array_equal(found, VALUES[variable.name], strict=True)


def test_cdflib_reads_its_own_file(release):
    day = cdflib.CDF(sorted((release / "calcorr").iterdir())[1])
    np.testing.assert_array_equal(cdflib.cdfepoch.to_datetime(day.varget("Timestamp")), TIMES[1:4])
    np.testing.assert_array_equal(day.varget("B_NEC"), VALUES["B_NEC"][1:4])
    assert list(day.varget(day.varattsget("B_NEC")["LABL_PTR_1"])) == ["N", "E", "C"]


def test_netcdf_gives_the_same_values_types_and_times(release):
    paths = sorted((release / "netcdf").iterdir())
    with xr.open_mfdataset(paths) as data:
        np.testing.assert_array_equal(data["Timestamp"], TIMES)
        for name, values in VALUES.items():
            np.testing.assert_array_equal(data[name].values, values, strict=True)
        np.testing.assert_array_equal(data["B_NEC"].sel(NEC="E"), VALUES["B_NEC"][:, 1])
        assert list(data["B_FLAG"].attrs["flag_masks"]) == [1, 2, 4, 8, 16]
    with h5netcdf.File(paths[0]) as file:
        assert file.dimensions["Timestamp"].isunlimited()


def test_the_readmes_example_selects_the_good_rows(tmp_path, monkeypatch):
    times = TIMES[0] + np.arange(400) * np.timedelta64(15, "m")
    monkeypatch.chdir(make_release(tmp_path, times))
    lines = (tmp_path / "README.txt").read_text().splitlines()
    names = {}
    exec("\n".join(line.strip() for line in lines if line.startswith("    ")), names)
    values = made_up_values(len(times))
    good = (values["B_FLAG"] == 0) & (values["NaN_FLAG"] == 0)
    assert 0 < good.sum() < (values["B_FLAG"] == 0).sum()
    np.testing.assert_array_equal(names["good"]["Timestamp"], times[good])


def test_a_later_build_elsewhere_has_the_same_bytes(release, tmp_path):
    clock.sleep(1.1)  # A clock time in a file would count seconds.
    again = make_release(tmp_path, TIMES)
    assert (again / "manifest.json").read_bytes() == (release / "manifest.json").read_bytes()


@pytest.mark.parametrize("simulated", [True, False])
def test_every_file_says_what_is_simulated_or_coarse(tmp_path, simulated):
    reference = {"description": "IGRF-14", "tag": "IGRF14", "coarse": not simulated}
    for text in all_texts(make_release(tmp_path, simulated=simulated, reference=reference)):
        assert ("data are simulated" in text) == simulated
        assert ("reference field is coarse" in text) == (not simulated)


def test_credit_reaches_every_file_as_typed(tmp_path):
    credit = {"author": "Zoë Å. 王", "institution": "Université", "license": "©", "doi": "10.0/x"}
    for text in all_texts(make_release(tmp_path, credit=credit)):
        assert all(value in text for value in credit.values())


def test_no_credit_is_made_up(release):
    calcorr, _, month = global_attributes(release)
    assert calcorr["PI_name"] == calcorr["PI_affiliation"] == "Not stated"
    assert not {"DOI", "Rules_of_use"} & set(calcorr)
    assert not {"creator_name", "institution", "license", "doi"} & set(month)


@pytest.mark.parametrize(
    ("times", "changes", "message"),
    [
        (ONE_MONTH[::-1], {}, "strictly increasing"),
        (TIMES[-2:], {}, "one month"),
        (ONE_MONTH, {"B_NEC": np.zeros((3, 2))}, "B_NEC has shape"),
    ],
)
def test_wrong_arrays_write_nothing(tmp_path, times, changes, message):
    with pytest.raises(ValueError, match=message):
        write_month(tmp_path, made_up_identity(), times, made_up_values(2) | changes)
    assert not list(tmp_path.iterdir())


def test_feature_names_stay_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", " @x", "-y", "'z", 'a,"b"\rc', "Tµ"]
    features = pd.DataFrame({"name": names, "used": [True, False] * 3, "reason": "+", "gain": -1.5})
    write_feature_list(tmp_path, features)
    with (tmp_path / "feature_list.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert rows[0] == {"name": "'=1+1", "used": "true", "reason": "'+", "gain": "-1.5"}
    assert rows[1]["used"] == "false"
    assert [row["name"] for row in rows] == [f"'{name}" for name in names[:4]] + names[4:]


def test_a_mission_without_features_has_a_header(tmp_path):
    write_feature_list(tmp_path, pd.DataFrame(columns=["name", "used", "reason"]))
    assert (tmp_path / "feature_list.csv").read_text() == "name,used,reason\n"
