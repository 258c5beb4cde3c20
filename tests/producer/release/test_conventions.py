"""Outside checkers of ISTP, CF and ACDD. As commands, since they load an HDF5 of their own."""

import json
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import h5netcdf
import pytest
from made_up_release import make_release

from platmag.product.schema import VARIABLES

CREDIT = {"author": "A", "institution": "B", "license": "C", "doi": "10.0/x", "contact": "D"}


def command(name):
    found = shutil.which(name, path=Path(sys.executable).parent)
    return found or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    make_release(folder / "bare")
    make_release(folder / "credited", credit=CREDIT, simulated=False, version="0102")
    return folder


def test_astralint_finds_no_istp_error(releases, tmp_path):
    def lint(path):
        words = [command("astralint"), "lint", path, "--suite", "ISTP"]
        return subprocess.run(words, capture_output=True, text=True, cwd=tmp_path)

    for path in releases.rglob("*.cdf"):
        shutil.copy(path, tmp_path)
    done = lint(tmp_path)
    assert done.returncode == 0, done.stdout
    assert all(path.name in done.stdout for path in tmp_path.iterdir())
    spoilt = next(tmp_path.iterdir())
    spoilt.write_bytes(spoilt.read_bytes().replace(b"PI_name", b"XX_name"))
    assert "PI_name" in (failed := lint(spoilt)).stdout
    assert failed.returncode != 0


@pytest.fixture(scope="module")
def reports(releases):
    checker, paths = command("compliance-checker"), list(releases.rglob("*.nc"))
    # The checker would download any other table of standard names than the one that it ships.
    table = distribution("compliance-checker").locate_file("compliance_checker/data")
    with h5netcdf.File(paths[0]) as file:
        version = file.attrs["standard_name_vocabulary"].rpartition("v")[2]
    assert f"<version_number>{version}<" in (table / "cf-standard-name-table.xml").read_text()
    output = releases / "reports.json"
    tests = ["--test", "cf:1.11", "--test", "acdd:1.3", "--criteria", "strict"]
    subprocess.run([checker, *tests, "-f", "json_new", "-o", output, *paths], check=False)
    found = list(json.loads(output.read_bytes()).values())
    assert len(found) == 2
    return found


def findings(results):
    assert results
    return {
        result["name"]: result["msgs"]
        for result in results
        if min(result["value"]) < max(result["value"])
    }


def test_the_cf_checker_finds_nothing(reports):
    for report in reports:
        assert findings(report["cf:1.11"]["all_priorities"]) == {}


def test_of_what_acdd_highly_recommends_only_names_that_cf_lacks_are_missing(reports):
    nameless = {v.name for v in VARIABLES if not v.meanings} - {"Latitude", "Longitude", "Radius"}
    expected = {
        f'variable "{name}" missing the following attributes:': ["standard_name"]
        for name in nameless
    }
    for report in reports:
        assert findings(report["acdd:1.3"]["high_priorities"]) == expected
