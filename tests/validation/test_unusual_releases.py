"""Releases that are good, though they give the gate little to work with."""

import numpy as np
import pytest
from validation.spoiling import Rows, rewrite, with_table

from platmag import build
from platmag.mission import load_mission
from platmag.product.schema import TIME
from platmag.validation import validate


@pytest.mark.parametrize(("bias", "failures"), [(0, []), (15, ["residuals"])])
def test_a_month_with_no_test_rows_is_named_and_still_judged(mission, release, bias, failures):
    rows = Rows.of(release)
    month = [str(rows[TIME][-1].astype("M8[M]"))]
    rows["SPLIT"][rows.last_month & (rows["SPLIT"] == 2)] = 1
    rows.set_residual(rows.residual + np.outer(rows.last_month, [bias, 0, 0]))
    rewrite(release, rows)
    report = validate(mission, release)
    assert report.failures == failures
    assert report.checks["coverage"].values["months_with_too_few_test_rows"] == month
    assert report.checks["residuals"].values["months_judged_on_all_quiet_rows"] == month


@pytest.mark.parametrize(("bias", "status"), [(5, "passed"), (15, "failed")])
def test_with_daytime_rows_alone_the_mean_has_its_widest_limit(mission, release, bias, status):
    rows = Rows.of(release)
    rows["MLT"][:] = 12
    rows.set_residual(rows.residual + np.array([bias, 0, 0]))
    rewrite(release, rows)
    assert validate(mission, release).checks["residuals"].status == status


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
    report = validate(shortened, release)
    assert report.passed, {name: report.checks[name].summary for name in report.failures}
    months = list(report.checks["coverage"].values["months"].values())
    assert sum(month["excluded_rows"] for month in months) >= 12_001
    assert months[-1]["input_rows"] == 1
    undeclared = validate(with_table(shortened, "selection", exclude=[]), release)
    assert undeclared.failures == ["structure", "coverage"]
