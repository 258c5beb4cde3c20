"""What released versions wrote stays readable. The fixtures are described in their README."""

import json
import shutil
from pathlib import Path

import intake
import numpy as np
import pytest
import xarray as xr
from small_mission import open_release

import platmag

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture(params=sorted(path.parent.name for path in FIXTURES.glob("format_*/archive")))
def stored(request, tmp_path):
    return shutil.copytree(FIXTURES / request.param, tmp_path / "stored")


def assert_as_expected(product, stored, method):
    expected = xr.load_dataset(stored / "calibrations" / f"{method}.nc")
    assert expected.sizes["Timestamp"] > 2000
    assert np.array_equal(product.Timestamp, expected.Timestamp)
    for name in ("B_NEC", "B_ERR"):
        difference = product[name].values - expected[name].values
        assert np.isfinite(difference).all()
        assert np.abs(difference).max() < 0.02
    return expected


def test_the_first_hybrid_fixture_has_every_optional_part():
    path = FIXTURES / "format_1" / "calibrations" / "hybrid" / "calibration" / "model.json"
    calibration = json.loads(path.read_text())
    assert calibration["format_version"] == 1
    assert calibration["model"]["network"]
    assert calibration["model"]["refinement"]
    assert calibration["time_shifts"]["magnetometers"]["applied"]


def test_the_second_hybrid_fixture_has_the_parts_that_the_first_lacks():
    path = FIXTURES / "format_2" / "calibrations" / "hybrid" / "calibration" / "model.json"
    calibration = json.loads(path.read_text())
    assert calibration["format_version"] == 2
    assert calibration["model"]["pointing"]
    assert calibration["model"]["following"]["loads"]
    assert any(feature["source"]["memory"] for feature in calibration["features"])


def test_intake_and_open_read_the_archive(stored):
    catalog = intake.open_catalog(str(stored / "archive" / "catalog.yaml"))
    for product in (
        catalog["goce"].read(),
        catalog["goce_v0101"].read(),
        platmag.open(stored / "archive", "goce", good=False),
    ):
        expected = assert_as_expected(product, stored, "hybrid")
        assert np.array_equal(product.B_FLAG, expected.B_FLAG)
    september = catalog["goce_2011-09"].read().Timestamp
    assert np.array_equal(september, expected.Timestamp.sel(Timestamp="2011-09"))


def test_the_archive_verifies_until_a_byte_changes(stored):
    assert platmag.verify(stored / "archive").passed
    path = next((stored / "archive").glob("goce/v0101/netcdf/*.nc"))
    path.write_bytes(path.read_bytes() + b"\0")
    assert not platmag.verify(stored / "archive").passed


def test_the_release_passes_the_gate(stored):
    release = stored / "archive" / "goce" / "v0101"
    (release / "SHA256SUMS").unlink()
    shutil.rmtree(release / "validation")
    report = platmag.validate(stored / "mission" / "mission.toml", release)
    assert report.passed, report.failures


def test_a_newer_version_is_published_beside_it(stored, tmp_path):
    archive = stored / "archive"
    old = {path: path.read_bytes() for path in archive.glob("goce/v0101/**/*") if path.is_file()}
    mission, calibration = stored / "mission" / "mission.toml", archive / "goce" / "v0101"
    platmag.release(mission, archive, "0102", tmp_path / "out", calibration=calibration)

    assert all(path.read_bytes() == content for path, content in old.items())
    assert platmag.verify(archive).passed
    catalog = intake.open_catalog(str(archive / "catalog.yaml"))
    for entry, version in {"goce": "0102", "goce_v0102": "0102", "goce_v0101": "0101"}.items():
        product = catalog[entry].read()
        assert product.product_version == version
        assert_as_expected(product, stored, "hybrid")


@pytest.mark.parametrize(
    ("version", "method"),
    sorted((path.parents[1].name, path.stem) for path in FIXTURES.glob("*/calibrations/*.nc")),
)
def test_a_stored_calibration_gives_the_same_field(tmp_path, version, method):
    stored = shutil.copytree(FIXTURES / version, tmp_path / "stored")
    mission, calibration = stored / "mission" / "mission.toml", stored / "calibrations" / method
    release = platmag.build(mission, "0102", tmp_path / "out", calibration=calibration)
    product = open_release(release.path)
    expected = assert_as_expected(product, stored, method)
    assert np.array_equal(product.NaN_FLAG, expected.NaN_FLAG)
