"""Releases that are good, though they give the gate little to work with."""

from pathlib import Path

import numpy as np
import pytest
from small_mission import MISSION, make_table, write_mission
from validation.spoiling import Rows, rewrite, run_only, with_table

from platmag import build
from platmag.mission import load_mission
from platmag.producer.release.finish import finish_release
from platmag.product.manifest import ReleaseRecord, read_manifest
from platmag.product.schema import TIME
from platmag.validation import validate


@pytest.mark.parametrize(("bias", "failures"), [(0, []), (15, ["residuals", "conjunctions"])])
def test_a_month_with_no_test_rows_is_named_and_still_judged(mission, release, bias, failures):
    rows = Rows.of(release)
    month = [str(rows[TIME][-1].astype("M8[M]"))]
    rows["SPLIT"][rows.last_month & (rows["SPLIT"] == 2)] = 1
    rows.set_residual(rows.residual + np.outer(rows.last_month, [bias, 0, 0]))
    rewrite(release, rows)
    report = validate(mission, release, page=False)
    assert report.failures == failures
    assert report.checks["coverage"].values["months_with_too_few_test_rows"] == month
    assert report.checks["residuals"].values["months_judged_on_all_quiet_rows"] == month


@pytest.mark.parametrize(("bias", "status"), [(5, "passed"), (15, "failed")])
def test_with_daytime_rows_alone_the_mean_has_its_widest_limit(mission, release, bias, status):
    rows = Rows.of(release)
    rows["MLT"][:] = 12
    rows.set_residual(rows.residual + np.array([bias, 0, 0]))
    rewrite(release, rows)
    assert run_only(["residuals"], mission, release).checks["residuals"].status == status


def test_exclusions_and_rows_beyond_the_end_do_not_count_against_coverage(mission, built, tmp_path):
    time = Rows.of(built)[TIME].astype("M8[s]")
    last = time[-1].astype("M8[M]").astype("M8[s]")
    spans = [(time[0], time[6000]), (time[3000], time[12_000]), (time[12_000], time[12_001])]
    text = mission.path.read_text().replace(
        "[magnetometers]\n", f"[magnetometers]\nend = {last + 10}\n"
    )
    text += "".join(f"\n[[selection.exclude]]\nstart = {a}\nend = {b}\n" for a, b in spans)
    path = tmp_path / "mission.toml"
    path.write_text(text)
    folders = {"data": mission.data_dir, "reference": mission.reference_dir}
    release = build(path, version="0101", out=tmp_path, **folders).path
    shortened = load_mission(path, **folders)
    report = validate(shortened, release, page=False)
    # Not the accuracy: the four days left for training hardly hold the test day's mode.
    for name in ("files", "inputs", "structure", "reference", "coverage"):
        assert report.checks[name].status == "passed", report.checks[name].summary
    months = list(report.checks["coverage"].values["months"].values())
    assert sum(month["excluded_rows"] for month in months) >= 12_001
    assert months[-1]["input_rows"] == 1
    undeclared = validate(with_table(shortened, "selection", exclude=[]), release, page=False)
    assert set(undeclared.failures) - set(report.failures) == {"structure", "coverage"}


def test_a_stored_calibration_has_no_training_rows_and_no_gap(mission, release):
    source = ReleaseRecord(name="goce", version="0100", manifest_sha256="0" * 64)
    finish_release(release, read_manifest(release).model_copy(update={"calibration_from": source}))
    assert run_only(["structure"], mission, release).failures == ["structure"]
    rows = Rows.of(release)
    rows["SPLIT"][rows["SPLIT"] == 1] = 2
    rows["SPLIT"][rows["NaN_FLAG"] == 1] = 0
    rewrite(release, rows)
    report = validate(mission, release)
    assert (report.failures, report.page_problems) == ([], [])
    assert report.checks["train_test_gap"].status == "skipped"
    assert "goce v0100" in report.checks["train_test_gap"].summary


def test_days_that_differ_by_chance_do_not_fail(mission, release):
    rows = Rows.of(release)
    days, day = np.unique(rows.day, return_inverse=True)
    is_test = np.isin(days, rows.day[rows["SPLIT"] == 2])
    scale = np.where(is_test, 1.25, 0.7 + 0.6 * (np.cumsum(~is_test) % 2))
    rows.set_residual(rows.residual * scale[day, None])
    rewrite(release, rows)
    checks = run_only(["train_test_gap", "uncertainty"], mission, release).checks
    assert checks["train_test_gap"].values["ratio"] > 1.15
    assert checks["uncertainty"].values["lowest_share"] < 0.9
    assert {check.status for check in checks.values()} == {"passed"}


def one_sensor_and_a_break(table):
    table.loc[len(table) // 2 :, ["ax", "ay", "az"]] *= 1.05
    sensors = ', ["bx", "by", "bz"], ["cx", "cy", "cz"]]'
    text = MISSION.replace(sensors, "]\nbreaks = [2011-03-06T12:00:00]")
    return table.drop(columns=["bx", "by", "bz", "cx", "cy", "cz"]), text


def a_sensor_that_fails(table):
    table.loc[len(table) // 2 :, ["ax", "ay", "az"]] = np.nan
    return table, MISSION


def no_polar_rows(table):
    table.loc[table["z"].abs() > 4500, table.columns.str.fullmatch("[abc][xyz]")] = np.nan
    return table, f"{MISSION}\n[gate]\nmin_coverage = 0.3"


@pytest.mark.parametrize("change", [one_sensor_and_a_break, a_sensor_that_fails, no_polar_rows])
def test_another_kind_of_mission_passes(tmp_path, change):
    path = write_mission(tmp_path, *change(make_table(days=3)))
    report = validate(load_mission(path), build(path, "0101", tmp_path / "out").path)
    assert report.passed, {name: report.checks[name].summary for name in report.failures}
    assert report.page_problems == []
    skipped = {name for name, check in report.checks.items() if check.status == "skipped"}
    assert skipped == {"conjunctions", "dst", *["polar_signal"] * (change is no_polar_rows)}


def test_real_dmsp_passes_and_reports_its_weak_storm(test_data, tmp_path):
    path = Path(__file__).parents[2] / "products" / "dmsp_f16.toml"
    folders = {"data": test_data / "missions" / "dmsp-f16", "reference": test_data / "reference"}
    report = validate(load_mission(path, **folders), build(path, "0101", tmp_path, **folders).path)
    assert (report.failures, report.page_problems) == ([], [])
    assert report.checks["polar_signal"].status == "passed"
    dst = report.checks["dst"].values
    assert dst["correlation"] > 0.5
    assert 0.5 < dst["slope"] < 1.5
    assert dst["whole_mission"]["correlation"] > 0.7
