"""A plain fit of the readings is a fair witness, however much the satellite disturbs them."""

import numpy as np
import pytest
from small_mission import MISSION, SENSORS, add_field, build, errors, make_table, rms
from validation.spoiling import Rows, rewrite, run_only

from platmag.mission import load_mission

CHECKS = ["residuals", "signal_response"]


def strong_fields_by_day_and_mode(table):
    heater = 1.0 * (table["time"].dt.day % 3 == 0)
    add_field(table, np.outer(heater, [2000, -1000, 3000]))
    add_field(table, np.outer(table["mode"] == "SLEW", [-800, 500, 0]))
    table["heater"] = heater


def strong_torquers_near_the_poles(table):
    table["torquer"] = table["current"].to_numpy()[::-1] * (table["z"] / 6771) ** 4
    add_field(table, np.outer(table["torquer"], [1500, 1000, -2000]))


def late_magnetometers(table):
    columns = np.ravel(SENSORS)
    table[columns] = 0.75 * table[columns] + 0.25 * table[columns].shift(-1).ffill()


def a_sensor_outvoted_for_hours(table):
    table.loc[9000:10_500, SENSORS[0]] += 3000


def a_sensor_that_drops_out(table):
    table.loc[9000:, SENSORS[1]] = np.nan


def built_and_passed(folder, change):
    table = make_table(days=5)
    change(table)
    release, product = build(folder, table, f'{MISSION}\n[inspect]\noverrule = ["clock"]')
    good = product.isel(Timestamp=(product.B_FLAG == 0).values)
    assert good.sizes["Timestamp"] > 0.95 * len(table)
    assert rms(errors(good, table)) < 30
    mission = load_mission(folder / "mission.toml")
    report = run_only(CHECKS, mission, release.path)
    assert report.passed, {name: report.checks[name].summary for name in report.failures}
    assert np.isfinite(report.checks["signal_response"].values["departure"])
    return mission, release.path


@pytest.mark.parametrize(
    "change", [strong_fields_by_day_and_mode, strong_torquers_near_the_poles, late_magnetometers]
)
def test_what_the_plain_fit_cannot_remove_is_not_held_against_the_product(tmp_path, change):
    built_and_passed(tmp_path, change)


@pytest.mark.parametrize("change", [a_sensor_outvoted_for_hours, a_sensor_that_drops_out])
def test_a_bad_sensor_neither_fails_a_release_nor_hides_a_fault(tmp_path, change):
    mission, release = built_and_passed(tmp_path, change)
    rows = Rows.of(release)
    spoilt = (rows.day == rows.day[10_000]) & (np.abs(rows["QDLatitude"]) > 50)
    rows.set_residual(rows.residual + np.outer(spoilt, [0, 0, 1000]))
    rewrite(release, rows)
    (problem,) = run_only(CHECKS, mission, release).checks["signal_response"].problems
    assert problem.startswith(str(rows.day[10_000]))


def test_a_month_too_short_to_fit_is_named(mission, release):
    rows = Rows.of(release)
    rows.flag(rows.last_month & (np.cumsum(rows.last_month) > 100), 1)
    rewrite(release, rows)
    check = run_only(["signal_response"], mission, release).checks["signal_response"]
    assert check.status == "passed"
    assert check.values["months_too_short_to_compare"] == [str(rows.day[-1].astype("M8[M]"))]
