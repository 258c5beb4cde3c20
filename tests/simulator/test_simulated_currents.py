"""The natural signals that the reference lacks behave like the real ones."""

import numpy as np
import pytest
import xarray as xr
from simulator.plain_fits import rms, seconds

from platmag.simulator import simulate


def local_time(truth):
    return (seconds(truth.Timestamp) / 3600 + truth.Longitude.values / 15) % 24


def ascending_nodes(truth):
    latitude = truth.Latitude.values
    return np.flatnonzero((np.abs(latitude[:-1]) < 0.6) & (np.diff(latitude) > 0))


def test_field_aligned_currents_grow_and_move_equatorward_with_activity(aligned):
    power = np.sum(aligned.truth.B_POLAR_NEC.values**2, axis=1)
    quiet, active = aligned.quiet, aligned.kp >= 5
    assert power[active].mean() > 4 * power[quiet].mean()
    latitude = np.abs(aligned.latitude)
    centres = [np.average(latitude[rows], weights=power[rows]) for rows in (quiet, active)]
    assert 68 < centres[0] < 78
    assert centres[1] < centres[0] - 3
    assert rms(aligned.truth.B_POLAR_NEC.values[quiet & (latitude < 50)]) < 0.01


def test_field_aligned_currents_hardly_change_the_strength(aligned):
    polar, main = aligned.truth.B_POLAR_NEC.values, aligned.truth.B_REF_NEC.values
    along = np.sum(polar * main, axis=1) / np.linalg.norm(main, axis=1)
    assert rms(along) < 0.01 * rms(polar)


def test_the_polar_cap_field_points_sunward_in_the_north_and_away_in_the_south(aligned):
    """So region 1 flows down at dawn and up at dusk. The sun lies to the left, along -Y."""
    sunward = -aligned.in_satellite_frame("B_POLAR_NEC")[:, 1]
    assert sunward[aligned.latitude > 84].mean() > 10
    assert sunward[aligned.latitude < -84].mean() < -10


def test_a_storm_depresses_the_field_most_at_dusk(aligned):
    north = aligned.truth.B_STORM_NEC.values[:, 0]
    equator, dusk = np.abs(aligned.latitude) < 10, aligned.truth.MLT.values > 12
    assert north[equator & dusk].min() < -20
    assert north[equator & ~dusk].min() >= 0


def test_the_default_orbit_is_dawn_dusk_and_meets_little_daytime_signal(aligned):
    assert local_time(aligned.truth)[ascending_nodes(aligned.truth)] == pytest.approx(18, abs=0.05)
    assert rms(aligned.truth.B_DAY_NEC.values) < 1


def test_a_noon_orbit_crosses_sq_and_the_electrojet(tmp_path):
    truth = xr.load_dataset(simulate(tmp_path, days=1, features=60, local_time="12").truth)
    field, latitude = truth.B_DAY_NEC.values, truth.QDLatitude.values
    day = np.abs(local_time(truth) - 12) < 2
    assert not field[np.abs(local_time(truth) - 12) > 8].any()
    # Seen from above, eastward currents give a southward field.
    on_equator = field[day & (np.abs(latitude) < 1), 0].mean()
    beside = field[day & (np.abs(np.abs(latitude) - 10) < 1), 0].mean()
    assert on_equator < beside - 10 < -15
    assert field[day & (np.abs(latitude - 25) < 5), 2].mean() < -5


def test_a_drifting_orbit_passes_through_all_local_times(tmp_path):
    truth = xr.load_dataset(simulate(tmp_path, days=4, features=60, local_time="drift").truth)
    assert set(local_time(truth)[ascending_nodes(truth)].astype(int)) == set(range(24))
