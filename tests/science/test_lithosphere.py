import json
import shutil

import numpy as np
import pytest
import xarray as xr

import platmag
from platmag.reference.constants import IGRF_FILE
from platmag.reference.shc import read_shc, write_shc


@pytest.fixture(scope="module")
def study(built, tmp_path_factory):
    return platmag.lithosphere(built, tmp_path_factory.mktemp("map"))


def test_the_map_shows_the_lithosphere(study, built, check_whole):
    check_whole(study, figures=9)
    centre = study.numbers["low_latitude"]["centre"]
    assert centre["correlation"] > 0.9
    assert centre["slope"] == pytest.approx(1, abs=0.1)
    grid = xr.load_dataset(study.path / "lithosphere.nc")
    assert grid.attrs["simulated"] == "true"
    assert grid.B_NEC.sizes == {"Latitude": 45, "Longitude": 90, "NEC": 3}

    rows = xr.concat(map(xr.load_dataset, built.glob("netcdf/*.nc")), "Timestamp")
    inside = (abs(rows.Latitude - 20) < 2) & (abs(rows.Longitude + 50) < 2)
    inside &= (rows.B_FLAG == 0) & (rows.NaN_FLAG == 0) & (rows.KP_DST_FLAG == 0)
    expected = (rows.B_NEC - rows.B_COR_NEC - rows.B_EXT_NEC).values[inside].mean(axis=0)
    assert grid.B_NEC.sel(Latitude=20, Longitude=-50).values == pytest.approx(expected)


def test_a_chosen_model_counts_from_above_the_core(study, simulation, built, tmp_path):
    crust = -2 * read_shc(simulation.directory / "simulated_lithosphere.shc").coefficients[0]
    crust[:195] = 100
    write_shc(tmp_path / "other.shc", crust, 2010, "")
    other = platmag.lithosphere(built, tmp_path / "out", model=tmp_path / "other.shc")
    own, chosen = (xr.load_dataset(each.path / "lithosphere.nc") for each in (study, other))
    assert np.abs(chosen.B_MODEL_NEC + 2 * own.B_MODEL_NEC).max() < 1e-6
    assert other.numbers["low_latitude"]["centre"]["correlation"] < -0.9


def test_a_simulated_model_marks_the_map(simulation, built, tmp_path, check_whole):
    shutil.copytree(built / "netcdf", tmp_path / "real" / "netcdf")
    manifest = json.loads((built / "manifest.json").read_text()) | {"simulated": False}
    (tmp_path / "real" / "manifest.json").write_text(json.dumps(manifest))
    model = simulation.directory / "simulated_lithosphere.shc"
    study = platmag.lithosphere(tmp_path / "real", tmp_path / "out", model=model)
    check_whole(study, figures=9)
    assert xr.load_dataset(study.path / "lithosphere.nc").attrs["simulated"] == "true"


def test_bad_input_is_refused_and_leaves_nothing(built, tmp_path):
    (tmp_path / "bare").mkdir()
    shutil.copy(min(built.glob("calcorr/*.cdf")), tmp_path / "bare")
    cases = {
        "divides 180": (built, {"bin_degrees": 7}),
        "nothing from degree 14": (built, {"model": IGRF_FILE}),
        "with the model files too": (tmp_path / "bare", {}),
        "--first-degree": (tmp_path / "bare", {"model": IGRF_FILE}),
    }
    for message, (product, options) in cases.items():
        with pytest.raises(platmag.InputError, match=message):
            platmag.lithosphere(product, tmp_path / "out", **options)
        assert not (tmp_path / "out").exists()
