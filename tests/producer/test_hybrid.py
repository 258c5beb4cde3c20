"""Each step of the default method, on a small mission that needs it."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from made_up_fits import equations_of, levels, surplus_of
from scipy.interpolate import make_interp_spline
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation
from small_mission import (
    MISSION,
    NOISE_NT,
    SENSORS,
    START,
    add_field,
    build,
    errors,
    make_table,
    open_release,
    rms,
    wdc_line,
    write_mission,
)

import platmag
from platmag.producer.calibration import training
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.effects.refinement import Refinement, refinement_block
from platmag.producer.calibration.solver.blocks import Series
from platmag.producer.calibration.solver.solution import narrowed_penalty, solve
from platmag.producer.calibration.timeline import Timeline

FLOOR_NT = NOISE_NT / np.sqrt(3)
READINGS = [name for sensor in SENSORS for name in sensor]


def stored(release):
    return json.loads((release.path / "calibration" / "model.json").read_text())


def used(release):
    features = pd.read_csv(release.path / "feature_list.csv")
    return set(features.name[features.used])


def test_effects_that_are_nonlinear_or_act_only_in_a_mode(tmp_path):
    table = make_table(days=3)
    table["wheel"] = np.random.default_rng(1).normal(size=len(table))
    effect = 40 * np.tanh(table.current) * (table["mode"] == "SCIENCE") + 8 * table.wheel**2
    table[["left", "right"]] = np.random.default_rng(2).normal(size=(len(table), 2))
    effect += 12 * table.left * table.right
    add_field(table, np.outer(effect, [1, -0.5, 0.7]))
    _, product = build(tmp_path, table)
    test = product.SPLIT.values == 2
    assert rms(errors(product, table)[test]) < 1.25 * FLOOR_NT
    assert (
        0.9 < np.mean(np.abs(errors(product, table)[test]) < 2 * product.B_ERR.values[test]) < 0.99
    )


def test_a_rare_state_is_learnt_though_the_sample_misses_it(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_SAMPLE_ROWS", (2500, 2500))
    table = make_table(days=10)
    table["valve"] = table.index % 677 == 0
    add_field(table, np.outer(table.valve, [90, -60, 30]))
    release, product = build(tmp_path, table)
    assert "valve" in used(release)
    assert stored(release)["rows_fitted"] > 2530
    assert rms(errors(product, table)[table.valve]) < 2 * FLOOR_NT
    assert not product.B_FLAG[table.valve.to_numpy()].any()


def fit_refinement(time, fields, reference):
    """None unless the rule keeps it."""
    timeline = Timeline.with_drift([], time[[0, -1]], time[[0, -1]])
    block, knots = refinement_block(time, fields.mean(axis=1) / FIELD_SCALE_NT, timeline)
    fold = (time - START).astype("m8[D]").astype(int) % 5
    table = levels((reference[:, None] - fields).mT, noise_nt=2, fold=fold)
    equations = equations_of({"none": Series(np.empty((0, len(time)))), "months": block}, [table])
    if surplus_of(equations, "months", narrowed_penalty(equations)) <= 0:
        return None
    fit = solve(equations, ["months"], narrowed_penalty(equations)).coefficients["months"]
    return Refinement(knots=knots, maps=block.unmixed(fit).mT)


def test_the_refinement_follows_the_months_without_a_step():
    random, rows = np.random.default_rng(2), 40_000
    time = START + np.linspace(0, 200 * 86_400e3, rows).astype("m8[ms]")
    reference = random.normal(0, 20_000, (rows, 3))
    fields = reference[:, None] + random.normal(0, 2, (rows, 2, 3))
    assert fit_refinement(time, fields, reference) is None
    # Whole waves in each half, of which the mission's drift takes nothing.
    wander = 10 * np.cos(2 * np.pi * ((time - START) / np.timedelta64(100, "D")))[:, None, None]
    refinement = fit_refinement(time, fields + wander, reference)
    assert rms(refinement.correction(time, fields) + wander) < 0.5
    edge = np.array(["2011-04-30T23:59:59", "2011-05-01", "2012-01-01", "2020-01-01"], "M8[ms]")
    before, after, later, much_later = refinement.correction(edge, fields[[0] * 4])
    assert np.abs(after - before).max() < 1e-3
    assert (later == much_later).all()


def test_the_months_and_the_drift_do_not_conspire_against_an_unexplained_source(tmp_path):
    table = make_table(days=59).drop(columns="current")
    table = table[(table.time - START).dt.days % 29 == 0].reset_index(drop=True)
    _, product = build(tmp_path, table, index_days=70)
    # The current gives each sensor 30 nT, which only their combination can cancel.
    assert rms(errors(product, table)) < 2 * NOISE_NT
    assert rms(product.B_ERR.values) < 2 * NOISE_NT


def test_a_sensor_that_reads_only_noise_is_left_out(tmp_path):
    table = make_table()
    table[SENSORS[1]] = np.random.default_rng(3).normal(0, 30_000, (len(table), 3))
    _, product = build(tmp_path, table)
    assert rms(errors(product, table)) < 1.25 * NOISE_NT / np.sqrt(2)
    assert (product.B_FLAG > 0).mean() < 0.02


def test_a_pulse_too_brief_to_correct_is_flagged(tmp_path):
    table = make_table(days=3)
    pulse = (table.index // 150 == 60) | (table.index >= len(table) - 200)
    add_field(table, np.outer(pulse, [24, 0, 32]))
    _, product = build(tmp_path, table)
    flagged = product.B_FLAG.values > 0
    assert flagged[pulse].all()
    assert flagged[~pulse].mean() < 0.01


def test_a_storm_that_the_reference_lacks_leaves_the_quiet_days_alone(tmp_path):
    table = make_table(days=5)
    seconds = 16.0 * np.arange(len(table))
    dst = np.interp(seconds, [4 * 86_400 + 7200, 4.3 * 86_400, 5 * 86_400], [0, -150, -50])
    uniform = (
        Rotation.from_quat(table[["q1", "q2", "q3", "q4"]].to_numpy(copy=True))
        .inv()
        .apply([0.05, -0.16, 0.99])
    )
    add_field(table, dst[:, None] * uniform)
    mission, days = write_mission(tmp_path, table), pd.date_range(START, periods=5)
    hourly = dst[::225].round().astype(int).reshape(5, 24) - 5
    (tmp_path / "dst.wdc").write_text("\n".join(map(wdc_line, days, hourly)))
    product = open_release(platmag.build(mission, "0101", tmp_path / "out").path)
    calm = (product.Timestamp < days[4]) & (product.B_FLAG == 0)
    assert calm.sum() > 20_000
    assert rms(errors(product, table)[calm]) < 1.2 * FLOOR_NT


def test_a_glitch_in_a_column_does_not_live_on_in_its_lag(tmp_path):
    table = make_table(days=3)
    seconds, kept = 16.0 * np.arange(len(table)), np.exp(-16 / 600)
    table["box"] = 5 * np.sign(np.sin(seconds / 500 + np.sin(seconds / 3100))) + np.sin(
        seconds / 777
    )
    add_field(table, np.outer(lfilter([1 - kept], [1, -kept], table.box), [8, -5, 3]))
    table.loc[9000:9002, "box"] = 135
    _, product = build(tmp_path, table)
    after = (table.index // 100 == 90) & (product.B_FLAG.values == 0)
    assert after.sum() > 90
    assert rms(errors(product, table)[after]) < 1.5 * FLOOR_NT


def test_no_shift_is_applied_where_there_is_none(built):
    shifts = json.loads((built / "calibration" / "model.json").read_text())["time_shifts"]
    assert abs(shifts["magnetometers"]["seconds"]) < 0.05
    by_fold = list(shifts["magnetometers"]["by_period"].values())
    assert by_fold == pytest.approx([0] * 5, abs=0.05)
    followed = json.loads((built / "calibration" / "followed_states.json").read_text())
    assert [span["states"] for span in followed["spans"]] == [[]]
    assert not any(
        each["applied"] for each in [shifts["magnetometers"], *shifts["housekeeping"].values()]
    )


def test_late_magnetometer_times_are_found_and_mended(tmp_path):
    table = make_table(days=2)
    late = table[["time", *READINGS]].assign(time=table.time + pd.Timedelta(seconds=2))
    late.to_parquet(tmp_path / "late.parquet")
    text = MISSION.replace('[magnetometers]\nfiles = "data*', '[magnetometers]\nfiles = "late')
    release, product = build(tmp_path, table.drop(columns=READINGS), text)
    shift = stored(release)["time_shifts"]["magnetometers"]
    assert shift["applied"]
    assert shift["seconds"] == pytest.approx(-2, abs=0.2)
    residual = product.B_NEC - product.B_COR_NEC - product.B_EXT_NEC
    assert (
        rms(residual.values[(product.SPLIT == 2) & (np.abs(product.QDLatitude) < 50)])
        < 1.3 * FLOOR_NT
    )


def test_a_late_group_is_found_and_mended(tmp_path):
    table = make_table(days=2)
    seconds = 16.0 * np.arange(len(table))
    knots = np.arange(-200, seconds[-1] + 300, 150)
    coil = make_interp_spline(knots, np.random.default_rng(4).normal(size=len(knots)))
    table["coil"] = coil(seconds - 2)  # so it was really measured 2 s before its time
    add_field(table, np.outer(coil(seconds), [150, -100, 60]))
    release, _ = build(tmp_path, table, f'{MISSION}[groups]\ntorquers = ["coil"]')
    shifts = stored(release)["time_shifts"]
    assert shifts["housekeeping"]["torquers"]["applied"]
    assert shifts["housekeeping"]["torquers"]["seconds"] == pytest.approx(-2, abs=0.2)
    assert not shifts["magnetometers"]["applied"]


def test_a_copy_of_the_natural_signal_is_never_used(tmp_path):
    table, random = make_table(days=2), np.random.default_rng(6)
    weather = 3 * np.sin(np.arange(len(table)) / 40)
    across = np.cross(table[["true_x", "true_y", "true_z"]], [1, 0, 0])
    signal = weather + 150 * table.aurora
    add_field(
        table, signal.to_numpy()[:, None] * across / np.linalg.norm(across, axis=1, keepdims=True)
    )
    table["estimate"] = signal + random.normal(0, 1, len(table))
    release, _ = build(tmp_path, table)
    assert not used(release) & {"estimate", "aurora"}


def test_daytime_currents_stay_on_an_orbit_through_all_local_times(tmp_path):
    made = platmag.simulate(
        tmp_path / "in", start="2009-11-03", days=24, features=70, seed=3, local_time="drift"
    )
    product = open_release(platmag.build(made.mission, "0101", tmp_path).path)
    product = product.isel(Timestamp=(product.SPLIT == 2) & (np.abs(product.QDLatitude) < 50))
    truth = xr.load_dataset(made.truth).sel(Timestamp=product.Timestamp)
    error, signal = product.B_NEC.values - truth.B_NEC.values, truth.B_DAY_NEC.values
    assert rms(error) < 1.25 * truth.noise_floor
    assert 1 + np.vdot(error, signal) / np.vdot(signal, signal) > 0.9
