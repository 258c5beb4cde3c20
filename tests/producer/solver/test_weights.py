"""Weights that the residuals themselves give, and the windows under them."""

import numpy as np
import pytest
from made_up_fits import Orbit

from platmag.producer.calibration.solver.weights import (
    SHARP_S,
    Weights,
    huber,
    level_weights,
    scatter_weights,
)
from platmag.producer.calibration.solver.windows import Windows, changes

STEPS_S = [2, 16]


def weights_of(orbit, residual, zone=None):
    zone = np.ones(orbit.rows, bool) if zone is None else zone
    weights = level_weights(orbit.windows, residual, orbit.direction, [zone])
    assert np.isfinite([weights.along, weights.across]).all()
    return weights


def weighted_mean(weights, residual):
    return np.linalg.solve(weights.matrices.sum(axis=0), (weights @ residual).sum(axis=0))


def test_weights_act_as_their_matrices():
    weights = Weights(np.array([[0.6, 0, 0.8]]), np.array([10.0]), np.array([2.0]))
    along, across = np.array([[3.0, 0, 4]]), np.array([[4.0, 1, -3]])
    assert weights @ (along + across) == pytest.approx(10 * along + 2 * across)
    assert weights.matrices[0] @ along[0] == pytest.approx(10 * along[0])
    assert weights.product(along + across, along + across) == pytest.approx([10 * 25 + 2 * 26])


@pytest.mark.parametrize("step_s", STEPS_S)
def test_white_noise_weighs_one_over_its_variance(step_s):
    orbit = Orbit(1, step_s)
    weights = weights_of(orbit, orbit.noise(3))
    assert np.median([weights.along, weights.across], axis=1) == pytest.approx(1 / 9, rel=0.2)


@pytest.mark.parametrize("step_s", STEPS_S)
def test_spikes_do_not_move_a_mean(step_s):
    orbit = Orbit(1, step_s)
    residual = orbit.noise()
    residual[orbit.random.choice(orbit.rows, 20)] += [3000, -2000, 1000]
    assert np.abs(residual.mean(axis=0)).max() > 1
    assert np.abs(weighted_mean(weights_of(orbit, residual), residual)).max() < 0.06


@pytest.mark.parametrize("step_s", STEPS_S)
def test_a_lasting_bump_does_not_move_a_mean(step_s):
    orbit = Orbit(1, step_s)
    bump = np.exp(-(((orbit.seconds % 20_000 - 9000) / 1500) ** 2))
    residual = orbit.noise() + np.outer(bump, [30, -20, 10])
    weights = weights_of(orbit, residual)
    assert np.abs(residual.mean(axis=0)).max() > 3
    assert np.abs(weighted_mean(weights, residual)).max() < 0.1
    assert np.median(weights.across[bump > 0.5]) < 1e-3 * np.median(weights.across[bump < 1e-3])


def test_currents_across_the_field_leave_the_strength_its_weight():
    orbit = Orbit(1)
    weights = weights_of(orbit, orbit.noise() + np.cross(orbit.direction, orbit.smooth(50, 60)))
    assert np.median(weights.along) == pytest.approx(1, rel=0.25)
    assert np.median(weights.across) < 1e-3


def test_outside_the_zones_only_the_strength_counts():
    orbit = Orbit(1)
    weights = weights_of(orbit, orbit.noise(), orbit.low)
    assert (weights.across[~orbit.low] == 0).all()
    assert (weights.across[orbit.low] > 0).all()
    assert np.median(weights.along[~orbit.low]) == pytest.approx(1, rel=0.25)


def test_a_residual_of_zero_has_a_finite_weight():
    orbit = Orbit(0.1)
    assert (weights_of(orbit, np.zeros((orbit.rows, 3))).along > 1e3).all()


def test_changes_weigh_by_their_scatter_and_not_across_a_gap():
    orbit = Orbit(1)
    kept = np.abs(orbit.seconds - 40_000) > 500
    residual = orbit.noise(3)[kept]
    residual[::50] += 1000
    windows = Windows.of(orbit.time[kept])
    weights = scatter_weights(windows, changes(residual), orbit.direction[kept], SHARP_S)
    assert np.median(weights.across) == pytest.approx(1 / 18, rel=0.3)
    assert list(np.flatnonzero(weights.along == 0)) == [0, np.argmin(kept)]


def test_a_far_residual_pulls_no_harder_than_a_nearer_one():
    residual = np.outer([0.5, 100, 10_000], [1, 1, 1])
    weights = Weights(np.tile([0.0, 0, 1], (3, 1)), np.ones(3), np.ones(3))
    pull = huber(weights, residual) @ residual
    assert pull[0] == pytest.approx(residual[0])
    assert pull[1] == pytest.approx(pull[2])
    assert 1 < pull[2].max() < 4


def test_what_lasts_has_the_same_weight_in_an_hour_at_any_sampling():
    totals = []
    for step_s in STEPS_S:
        orbit = Orbit(1, step_s)
        weights = weights_of(orbit, orbit.smooth(20, 200) + orbit.noise(0.5))
        totals.append(np.median(weights.across) * 3600 / step_s)
    assert totals[0] == pytest.approx(totals[1], rel=0.25)


@pytest.mark.parametrize("step_s", STEPS_S)
def test_windows_count_seconds(step_s):
    orbit = Orbit(0.2, step_s)
    windows, inner = orbit.windows, slice(orbit.rows // 8, -orbit.rows // 8)
    wave = np.sin(2 * np.pi * orbit.seconds / 2000)
    assert windows.step_s == step_s
    assert windows.mean(wave, 1000)[inner] == pytest.approx(2 / np.pi * wave[inner], abs=0.01)
    short, long = (1.0 * (np.abs(orbit.seconds - 8000) < each / 2) for each in (250, 350))
    assert not windows.median(short, 600).any()
    assert (windows.median(long, 600) == long).all()


@pytest.mark.parametrize("step_s", STEPS_S)
@pytest.mark.parametrize("components", [1, 2])
def test_a_running_variance_follows_the_noise_and_ignores_spikes(step_s, components):
    orbit = Orbit(2, step_s)
    later = orbit.seconds > 86_400
    noise = orbit.noise()[:, :components] * np.where(later, 5, 2)[:, None]
    noise[::100] = 1e4
    variance = orbit.windows.variance(np.sum(noise**2, axis=1), components, 3000)
    assert [variance[~later].mean(), variance[later].mean()] == pytest.approx([4, 25], rel=0.1)


@pytest.mark.parametrize("rows", [1, 2, 5])
def test_windows_take_fewer_rows_than_they_are_wide(rows):
    windows, values = Windows.of(Orbit(0.1).time[:rows]), np.full(rows, 3.0)
    assert windows.median(values, 600) == pytest.approx(values)
    assert windows.mean(values, 600) == pytest.approx(values)
    assert changes(values) == pytest.approx(np.zeros(rows))
