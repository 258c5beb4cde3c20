"""Loads that switch with no telemetry."""

import numpy as np
import pytest
from made_up_fits import Orbit
from small_mission import rms

from platmag.producer.calibration.following.loads import find_load, follow_load

VECTOR_NT = np.array([12.0, -6, 9])


def switching(orbit, states):
    """The sum of thermostats that each switch about every half hour."""
    switches = orbit.random.random((states - 1, orbit.rows)) < orbit.windows.step_s / 1800
    return np.sum(np.cumsum(switches, axis=1) % 2, axis=0)


def with_load(orbit, state):
    load = np.outer(state - state.mean(), VECTOR_NT)
    return orbit.series(load + orbit.noise() + orbit.nature())


@pytest.mark.parametrize(("states", "step_s"), [(2, 16), (2, 4), (3, 16)])
def test_a_load_is_found_with_its_states(states, step_s):
    orbit = Orbit(2, step_s)
    state = switching(orbit, states)
    load, found = find_load(with_load(orbit, state), sensors=2)
    assert load.states == states
    assert load.vectors_nt == pytest.approx(np.tile(VECTOR_NT, (2, 1)), abs=1)
    assert load.mean_state == pytest.approx(state.mean(), abs=0.03)
    assert np.mean((np.round(found.mean) == state)[orbit.low]) > 0.99
    assert np.mean(np.round(found.mean) == state) > 0.95
    assert found.switches == pytest.approx(np.count_nonzero(np.diff(state)), rel=0.15)


def test_a_known_load_is_followed_on_other_days_with_honest_doubt():
    first, later = Orbit(2), Orbit(0.5, seed=1)
    load, _ = find_load(with_load(first, switching(first, 3)), sensors=1)
    state = switching(later, 3)
    found = follow_load(with_load(later, state), load)
    error = found.mean - state
    assert rms(error[later.low]) < 0.1
    assert np.mean(np.abs(error) < 0.1 + 3 * np.sqrt(found.variance)) > 0.98


@pytest.mark.parametrize("lasting_s", [30, 200, 2000])
def test_smooth_nature_is_no_load(lasting_s):
    orbit = Orbit(2)
    residual = (
        orbit.noise() + orbit.nature() + np.outer(orbit.smooth(1, lasting_s)[:, 0], VECTOR_NT)
    )
    assert find_load(orbit.series(residual), sensors=1) is None


def test_spikes_and_a_few_steps_are_no_load():
    orbit = Orbit(2)
    residual = orbit.noise() + orbit.nature() + np.outer(orbit.seconds // 50_000 % 2, VECTOR_NT)
    residual[orbit.random.choice(orbit.rows, 100)] += orbit.random.normal(0, 100, (100, 3))
    assert find_load(orbit.series(residual), sensors=1) is None
