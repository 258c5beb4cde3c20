"""The files say what the truth says."""

import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pycdfpp
import pytest
import xarray as xr
from scipy.interpolate import CubicSpline
from simulator.plain_fits import nec_axes, read_stream, rms, seconds

from platmag.indices import read_f107
from platmag.mission import load_mission
from platmag.reference.field import mission_reference
from platmag.simulator import simulate


def position_km(latitude, longitude, radius_m):
    return -nec_axes(latitude, longitude)[:, 2] * radius_m[:, None] / 1000


def true_position_km(truth):
    return position_km(truth.Latitude.values, truth.Longitude.values, truth.Radius.values)


def reference_along(mission, time, latitude, longitude, radius_m):
    model = mission_reference(mission)
    return model.evaluate(time.astype("M8[ms]"), latitude, longitude, radius_m / 1000).total


def assert_reference_is_the_truths(mission, truth):
    some = truth.isel(Timestamp=slice(None, None, 50))
    place = (some[name].values for name in ("Timestamp", "Latitude", "Longitude", "Radius"))
    assert rms(reference_along(mission, *place) - some.B_REF_NEC.values) < 1e-6


def read_companion(directory):
    files = [pycdfpp.load(str(path)) for path in sorted(directory.glob("champ/*.cdf"))]
    names = ("Latitude", "Longitude", "Radius", "B_NEC", "F", "Flags_B", "Flags_q")
    data = {name: np.concatenate([file[name].values for file in files]) for name in names}
    data["time"] = np.concatenate([pycdfpp.to_datetime64(file["Timestamp"]) for file in files])
    return data


def test_truth_is_on_the_magnetometers_times(default, aligned):
    time = read_stream(default.directory, "mag").index.values
    assert np.array_equal(time, aligned.truth.Timestamp.values)
    assert len(time) == default.rows
    steps = np.diff(seconds(time))
    assert steps.min() == 16
    assert steps.max() > 900


def test_orbit_files_give_the_true_positions(default, aligned):
    orbit = read_stream(default.directory, "orbit")
    found = CubicSpline(seconds(orbit.index), orbit)(seconds(aligned.truth.Timestamp))
    assert np.abs(found - true_position_km(aligned.truth)).max() < 1e-3
    assert aligned.truth.Radius.mean() / 1000 - 6378.137 == pytest.approx(255, abs=1)


def test_readings_are_the_true_field_in_the_satellite_frame(aligned):
    true = aligned.in_satellite_frame("B_NEC")[aligned.good]
    for reading in aligned.readings[aligned.good].reshape(-1, 3, 3).transpose(1, 0, 2):
        assert 50 < rms(reading - true) < 800
    assert rms(aligned.readings / 3.05 - np.round(aligned.readings / 3.05)) < 1e-9
    down = np.degrees(np.arccos(aligned.nec_to_satellite[:, 2, 2]))
    assert 0.3 < rms(down) < 3


def test_truth_is_the_missions_reference_plus_the_natural_signals(default, aligned, tmp_path):
    truth = aligned.truth
    parts = truth.B_REF_NEC + truth.B_POLAR_NEC + truth.B_DAY_NEC + truth.B_STORM_NEC
    assert rms((truth.B_NEC - parts).values) < 1e-3
    moved = shutil.copytree(default.directory, tmp_path / "moved")
    mission = load_mission(moved / "mission.toml")
    assert_reference_is_the_truths(mission, truth)
    for name, table in mission.settings.streams.items():
        assert len(mission.data_files(name, table.files)) == 2


def test_every_file_is_labelled_simulated(default):
    assert load_mission(default.mission).settings.simulated
    files = [path for path in default.directory.rglob("*") if path.is_file()]
    assert len(files) > 15
    for path in files:
        if path.suffix == ".parquet":
            label = pq.read_schema(path).metadata[b"simulated"].decode()
        elif path.suffix == ".cdf":
            label = pycdfpp.load(str(path)).attributes["SIMULATED"][0]
        elif path.suffix == ".nc":
            label = xr.load_dataset(path).simulated
        else:
            label = path.read_text()[:200]
        assert "Simulated by platmag" in label, path


def test_columns_are_what_their_roles_say(default, aligned):
    streams = [read_stream(default.directory, name) for name in ("hk", "thermal", "states")]
    columns = {name: table[name] for table in streams for name in table}
    roles = aligned.roles
    assert sorted(columns) == sorted(roles.index)
    assert len(columns) == 270

    def having(role):
        assert (roles.role == role).any()
        return [columns[name] for name in roles.index[roles.role == role]]

    assert all(column.nunique() == 1 for column in having("constant"))
    assert all(column.nunique() > 1 for column in having("cause") + having("decoy"))
    assert all(column.isna().any() for column in having("gappy"))
    for column in having("duplicate"):
        assert abs(column.corr(columns[roles.source[column.name]])) == pytest.approx(1, abs=1e-9)
    readings = read_stream(default.directory, "mag")
    for column in having("magnetometer copy"):
        assert "FGM" not in column.name
        assert column.abs().max() < 100
        assert readings.corrwith(column).abs().max() == pytest.approx(1, abs=1e-9)


def test_states_are_logged_only_on_change(default):
    states = read_stream(default.directory, "states")
    assert (states != states.shift()).any(axis=1).all()
    assert set(states.DFACS_MODE) == {"DRAG_FREE", "CALIBRATION", "COAST"}


def test_indices_agree_on_one_storm_among_quiet_days(default, aligned):
    mission = load_mission(default.mission)
    time = aligned.truth.Timestamp.values.astype("M8[ms]")
    kp, dst = aligned.kp, aligned.dst
    assert dst.min() < -100
    assert kp.max() > 6
    assert abs(time[kp.argmax()] - time[dst.argmin()]) < np.timedelta64(12, "h")
    assert aligned.quiet.mean() > 0.55
    margins = time[[0, -1]] + np.array([-44, 44], "m8[D]")
    assert (read_f107(mission.reference_files("f107")).at(margins) > 60).all()


@pytest.mark.parametrize("local_time", [18, "drift"])
def test_a_day_has_conjunctions_that_see_the_same_field(tmp_path, local_time):
    simulation = simulate(tmp_path, days=1, features=60, local_time=local_time)
    truth, other = xr.load_dataset(simulation.truth), read_companion(tmp_path)
    place = other["Latitude"], other["Longitude"], other["Radius"]
    mission = load_mission(simulation.mission)
    residual = other["B_NEC"] - reference_along(mission, other["time"], *place)
    flagged = (other["Flags_B"] > 0) | (other["Flags_q"] > 0)
    assert np.median(np.abs(residual[flagged]).max(axis=1)) > 30
    strength = np.linalg.norm(other["B_NEC"], axis=1)
    assert rms((strength - other["F"])[~flagged]) < 1

    near = pd.Index(seconds(other["time"])).get_indexer(seconds(truth.Timestamp), "nearest")
    distance = np.linalg.norm(position_km(*place)[near] - true_position_km(truth), axis=1)
    close = (distance < 1000) & ~flagged[near]
    pairs = close & (np.abs(truth.QDLatitude.values) < 60)
    assert pairs.sum() > 250
    difference = residual[near] - (truth.B_NEC - truth.B_REF_NEC).values
    assert np.percentile(np.abs(difference[pairs]), 90) < 5


def test_real_reference_serves_from_either_folder(tmp_path, test_data):
    real = test_data / "reference"
    simulation = simulate(tmp_path, days=1, features=60, reference=real)
    truth = xr.load_dataset(simulation.truth)
    for folder in (None, real):
        mission = load_mission(simulation.mission, reference=folder)
        assert mission.settings.reference.model == "CHAOS-7.8.mat"
        assert all(mission.reference_files(key) for key in ("rc", "kp", "f107", "dst"))
        assert_reference_is_the_truths(mission, truth)
