import numpy as np
import pytest
import xarray as xr
from scipy.spatial.transform import Rotation
from small_mission import MISSION, NOISE_NT, SENSORS, build, errors, make_table, open_release, rms

A, B, C = SENSORS
ONE_SENSOR = MISSION.replace(', ["bx", "by", "bz"], ["cx", "cy", "cz"]', "").replace(
    '"true_*"', '"true_*", "b?", "c?"'
)


def test_on_the_simulated_mission(simulation, built):
    product = open_release(built)
    truth = xr.load_dataset(simulation.truth).sel(Timestamp=product.Timestamp)
    error, test = (product.B_NEC - truth.B_NEC.values).values, product.SPLIT.values == 2
    latitude = product.QDLatitude.values
    assert rms(error[test & (np.abs(latitude) < 50)]) < 1.12 * truth.noise_floor
    assert rms(error[test & (np.abs(latitude) > 60)]) < 1.2 * truth.noise_floor
    for pole in (latitude > 60, latitude < -60):
        signal = truth.B_POLAR_NEC.values[test & pole]
        assert abs(np.sum(error[test & pole] * signal) / np.sum(signal**2)) < 0.02

    outlier = product.B_FLAG.values & 1 > 0
    assert outlier[truth.SPIKE == 1].mean() > 0.98
    assert outlier[truth.BAD_ATTITUDE == 1].mean() > 0.98
    natural = ((truth.SPIKE == 0) & (truth.BAD_ATTITUDE == 0)).values
    for rows in (product.KP_DST_FLAG.values == 1, np.abs(latitude) > 60):
        assert outlier[natural & rows].mean() < 0.01


def test_readings_of_test_rows_change_nothing_that_is_fitted(tmp_path):
    table = make_table(days=6)
    first, product = build(tmp_path / "first", table)
    day = product.Timestamp.values.astype("M8[D]")
    held_out = np.isin(day, day[product.SPLIT == 2])
    table.loc[held_out, [*A, *B, "current"]] += 40
    second, changed = build(tmp_path / "second", table)
    for name in ("calibration/model.json", "calibration/model.safetensors"):
        assert first.manifest.files[name] == second.manifest.files[name]
    assert rms((changed.B_NEC - product.B_NEC).values[held_out]) > 10


@pytest.mark.parametrize("fault", ["missing", "frozen", "fill value", "never on"])
def test_a_sensor_that_drops_out_does_not_spoil_its_rows(tmp_path, fault):
    table = make_table()
    rows = slice(0, 5400) if fault == "never on" else slice(1000, 1800)
    table.loc[rows, B] = {"frozen": table.loc[999, B].to_numpy(float), "fill value": 99999}.get(
        fault, np.nan
    )
    _, product = build(tmp_path, table)
    assert rms(errors(product, table)[rows]) < 1.25 * NOISE_NT / np.sqrt(2)
    assert (product.B_FLAG[rows] > 0).mean() < 0.02


def test_a_break_lets_the_calibration_step(tmp_path):
    table = make_table(days=2)
    table.loc[5000:, A] = 1.05 * table.loc[5000:, A] + [900, -400, 0]
    text = ONE_SENSOR.replace('unit = "nT"', f'unit = "nT"\nbreaks = [{table.time[5000]}]')
    _, product = build(tmp_path, table, text)
    assert rms(errors(product, table)) < 1.15 * NOISE_NT
    assert not product.B_FLAG.any()


def test_with_one_sensor_faults_are_flagged_and_nature_is_not(tmp_path):
    table = make_table(days=2)
    spikes = np.arange(100, 10_000, 397)
    table.loc[spikes, A] += 2500 * Rotation.random(len(spikes), rng=1).apply([1, 0, 0])
    turn = Rotation.from_rotvec([0.002, 0.004, -0.003])
    bad = np.arange(6000, 6347)
    quaternion = ["q1", "q2", "q3", "q4"]
    table.loc[bad, quaternion] = (
        Rotation.from_quat(table.loc[bad, quaternion].to_numpy(copy=True)) * turn
    ).as_quat()
    _, product = build(tmp_path, table, ONE_SENSOR)
    outlier = product.B_FLAG.values == 1
    assert outlier[spikes].all()
    assert outlier[bad].all()
    assert not np.delete(outlier, [*spikes, *range(5820, 6530)]).any()
    assert rms(errors(product, table)[~outlier]) < 1.15 * NOISE_NT


def test_the_three_sigma_rule_flags_whole_orbits(tmp_path):
    table = make_table()
    # Bounded, and far wider than the other residuals, so that only the spike is three sigma off.
    swings = 400 * np.sin(np.arange(len(table))[:, None] / [7, 11, 13])
    table[["u", "v", "w"]] = swings
    table[A + B + C] += np.tile(swings, 3)
    table.loc[3000, A] += 5000
    _, product = build(tmp_path, table, f'{MISSION}[selection]\noutliers = "three-sigma"')
    north = product.Latitude.values >= 0
    orbit = np.cumsum(np.append(False, north[1:] & ~north[:-1]))
    flagged = product.B_FLAG.values == 1
    assert flagged[3000]
    assert (flagged == np.isin(orbit, orbit[flagged])).all()
    assert not flagged.all()
