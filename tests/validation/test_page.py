"""The page and the JUnit file."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from selenium import webdriver
from small_mission import build, make_table
from validation.spoiling import Rows, netcdf_files, rewrite

from platmag.mission import load_mission
from platmag.product.manifest import is_plain_path
from platmag.product.report import CheckResult, Report, read_report
from platmag.validation import validate
from platmag.validation.bins import Bins
from platmag.validation.pages.page import Page
from platmag.validation.report import residuals
from platmag.validation.report.junit import junit_xml

SCRIPT = "<script>alert(1)</script>"


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture
def small(tmp_path):
    table = make_table().rename(columns={"current": SCRIPT, "warmth": "=1+1"})
    return build(tmp_path, table)[0].path, load_mission(tmp_path / "mission.toml")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in [*flags.split(), "disable-component-update", "disable-sync"]:
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver"))) as driver:
        yield driver


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_opens_alone_and_offline(browser, validated, tmp_path, width):
    alone = Path(shutil.copy(validated[0] / "validation" / "index.html", tmp_path))
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.get(alone.as_uri())
    run = browser.execute_script
    images = run("return [...document.images].map(image => [image.naturalWidth, image.width])")
    assert len(images) == len(list((validated[0] / "validation" / "figures").iterdir())) > 15
    assert np.min(images) >= 300
    assert browser.get_log("browser") == []
    assert run("return performance.getEntriesByType('resource').length") == 0
    assert run("return document.documentElement.scrollWidth") <= width
    assert run("return document.querySelector('.headline').offsetTop") < 400
    assert run("return [...document.links].every(link => document.querySelector(link.hash))")


def test_a_good_release_shows_every_picture_and_says_that_it_is_simulated(validated):
    release, report = validated
    folder = release / "validation"
    assert report.page_problems == []
    assert all(is_plain_path(path.relative_to(folder).as_posix()) for path in folder.rglob("*"))
    drawn = " ".join(path.stem for path in (folder / "figures").iterdir())
    kinds = "map_north poles_east latitude_centre histogram_before histogram_after storm_2011-08"
    kinds += " conjunctions_geometry conjunctions_differences coverage flags response uncertainty"
    assert [kind for kind in kinds.split() if kind not in drawn] == []
    page = (folder / "index.html").read_text()
    assert page.count("<table") == page.count(">Simulated data<") > 15
    assert report.checks["conjunctions"].values["files"][0]["sha256"] in page


def test_names_stay_text(small):
    release, mission = small
    validate(mission, release)
    page = (release / "validation" / "index.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in page
    assert re.search(r">\s*=1\+1\s*<", page)
    for path in release.rglob("*.csv"):
        assert not re.search(r'(^|,)"?=', path.read_text(), re.MULTILINE)


def all_nan(release):
    rows = Rows.of(release)
    rows["B_NEC"][:] = rows["B_MAG"][:] = np.nan
    rewrite(release, rows)


def truncated(release):
    netcdf_files(release)[0].write_bytes(b"\x89HDF")


@pytest.mark.parametrize("spoil", [all_nan, truncated])
def test_a_spoilt_release_gets_a_page_with_its_failures_first(small, spoil):
    release, mission = small
    spoil(release)
    report = validate(mission, release)
    assert not [problem for problem in report.page_problems if "Could not" in problem]
    page = (release / "validation" / "index.html").read_text()
    assert report.verdict in page
    assert re.findall(r'<section id="(\w+)"', page)[1:][: len(report.failures)] == report.failures
    junit = ElementTree.parse(release / "validation" / "junit.xml")
    assert [case.get("name") for case in junit.findall(".//testcase[failure]")] == report.failures


@pytest.mark.parametrize(
    ("owner", "name"), [(residuals, "world_map"), (Bins, "add"), (Page, "write")]
)
def test_a_fault_in_drawing_is_told_and_leaves_the_verdict(small, monkeypatch, owner, name):
    release, mission = small
    monkeypatch.setattr(owner, name, lambda *_, **__: 1 / 0)
    report = validate(mission, release)
    assert report.passed
    assert "division by zero" in read_report(release).notes[-1]
    if owner is not Page:
        assert "division by zero" in (release / "validation" / "index.html").read_text()


def test_junit_counts_a_required_skip_as_a_failure():
    statuses = {"files": "failed", "dst": "skipped", "conjunctions": "skipped", "inputs": "passed"}
    checks = {name: CheckResult(status=each, summary="<&\x00") for name, each in statuses.items()}
    report = Report(passed=False, manifest_sha256="", required=["dst"], checks=checks)
    (suite,) = ElementTree.fromstring(junit_xml(report, "goce v0101"))
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["4", "2", "1"]
    assert suite.find("testcase/failure").get("message") == "<&?"


def test_bins_leave_out_what_is_off_the_grid_or_not_finite():
    bins = Bins((0, 4, 2), components=1)
    bins.add(np.array([[1.0], [3], [np.nan], [7], [9]]), np.array([0, 1.9, 1, 5, np.nan]))
    np.testing.assert_array_equal([bins.mean[0], bins.std[0]], [[2, np.nan], [1, np.nan]])


def test_the_documented_workflow_passes_actionlint():
    workflow = Path(__file__).parents[2] / "docs" / "release-workflow.yml"
    done = subprocess.run([program("actionlint"), workflow], capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (0, b"")
