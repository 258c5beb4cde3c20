"""The verdict, and how it is kept."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from typing import get_args

import pytest
from validation.spoiling import run_only, with_table

import platmag
from platmag.errors import InputError
from platmag.hashing import sha256_of
from platmag.mission.gate import CheckName
from platmag.product.report import read_report
from platmag.validation import validate
from platmag.validation.checks import CHECKS
from platmag.validation.judging import running


def strict_json(path):
    return json.loads(path.read_text(), parse_constant=lambda word: pytest.fail(f"{path}: {word}"))


def test_a_good_release_passes(validated):
    release, report = validated
    assert report.passed, {name: report.checks[name].summary for name in report.failures}
    statuses = {name: check.status for name, check in report.checks.items()}
    assert statuses == dict.fromkeys(get_args(CheckName), "passed")
    assert report.manifest_sha256 == sha256_of(release / "manifest.json")
    assert (report.simulated, report.coarse_reference) == (True, True)
    assert report.changed_limits == {}
    assert strict_json(release / "validation" / "report.json") == report.model_dump()
    saved = strict_json(release / "validation" / "expectations" / "residuals.json")["mae"]
    assert saved["suite"]["expectations"][-1]["kwargs"] == {"column": "value", "max_value": 10}
    assert [result["success"] for result in saved["results"]] == [True] * 3
    assert len(saved["table"]) == 5  # test and training in two months, and all test rows


def test_a_failure_replaces_a_pass_and_shows_the_changed_limit(mission, release, validated):
    shutil.copytree(validated[0] / "validation", release / "validation")
    (release / "validation" / "old.png").touch()
    report = validate(
        with_table(mission, "gate", max_residual_mae=1, min_coverage=0.8), release, page=False
    )
    assert report.failures == ["residuals"]
    assert not read_report(release).passed
    assert report.model_dump()["changed_limits"] == {
        "max_residual_mae": {"value": 1, "default": 10}
    }
    assert not (release / "validation" / "old.png").exists()


def test_a_crash_leaves_no_verdict(mission, release, validated, monkeypatch):
    def interrupt(subject):
        raise KeyboardInterrupt

    shutil.copytree(validated[0] / "validation", release / "validation")
    monkeypatch.setattr(running, "run_checks", interrupt)
    with pytest.raises(KeyboardInterrupt):
        validate(mission, release)
    assert read_report(release) is None


@pytest.mark.parametrize("stage", ["__init__", "observe", "conclude"])
def test_a_check_that_raises_fails_alone(mission, release, monkeypatch, stage):
    monkeypatch.setattr(CHECKS["structure"], stage, lambda *_: 1 / 0)
    report = run_only(["structure", "coverage"], mission, release)
    assert report.checks["coverage"].status == "passed"
    assert report.failures == ["structure"]
    assert "ZeroDivisionError" in report.checks["structure"].summary


def test_a_required_check_may_not_be_skipped(mission, release):
    mission = with_table(mission, "gate", required=["conjunctions", "coverage"])
    alone = replace(mission, settings=mission.settings.model_copy(update={"conjunctions": None}))
    report = run_only(["conjunctions", "coverage"], alone, release)
    assert report.checks["conjunctions"].status == "skipped"
    assert not report.passed
    assert report.failures == ["conjunctions"]


def test_no_check_passes_on_an_empty_release(mission, release):
    manifest = strict_json(release / "manifest.json")
    (release / "manifest.json").write_text(json.dumps(manifest | {"days": {}}))
    report = validate(mission, release)
    assert report.failures == list(CHECKS)
    assert report.page_problems == []
    for path in (release / "validation").rglob("*.json"):
        strict_json(path)


def test_missing_inputs_fail_and_say_where_to_point(mission, release, tmp_path):
    report = validate(replace(mission, data_dir=tmp_path), release, page=False)
    assert report.failures == ["inputs", "conjunctions", "signal_response", "polar_signal"]
    assert "--data" in report.checks["inputs"].summary


def test_a_folder_that_is_no_release_is_refused_and_left_alone(mission, tmp_path):
    (tmp_path / "validation").mkdir()
    (tmp_path / "validation" / "notes.txt").touch()
    with pytest.raises(InputError, match=r"manifest\.json"):
        validate(mission, tmp_path)
    assert (tmp_path / "validation" / "notes.txt").exists()


def test_a_published_release_is_refused_but_its_copy_is_validated(mission, validated, tmp_path):
    platmag.publish(validated[0], tmp_path / "archive")
    published = tmp_path / "archive" / "goce" / "v0101"
    with pytest.raises(InputError, match="Copy the folder, delete SHA256SUMS from the copy"):
        validate(mission, published, page=False)
    assert platmag.verify(tmp_path / "archive").passed
    copy = shutil.copytree(published, tmp_path / "copy")
    (copy / "SHA256SUMS").unlink()
    assert validate(mission, copy, page=False).passed


def test_a_release_of_another_mission_is_refused(mission, release):
    other = replace(mission, settings=mission.settings.model_copy(update={"name": "other"}))
    with pytest.raises(InputError, match="describes 'other'"):
        validate(other, release)


def test_the_import_is_light_and_the_gate_connects_to_nothing(mission, release):
    script = """
import pathlib, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event)
        raise OSError
sys.addaudithook(refuse)
import platmag.validation.report.terminal
from platmag.mission import load_mission
assert not {"great_expectations", "chaosmagpy", "xarray", "numba"} & set(sys.modules)
assert platmag.validation.validate(load_mission(sys.argv[1]), pathlib.Path(sys.argv[2])).passed
assert not any(name.startswith("platmag.producer") for name in sys.modules)
"""
    command = [sys.executable, "-c", script, mission.path, release]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "Warning" not in done.stderr
