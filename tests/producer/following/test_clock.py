"""A clock that drifts and jumps, under noise and natural currents.

Those currents are as large as the field's change in 0.05 s.
"""

import numpy as np
import pytest
from made_up_fits import Orbit
from small_mission import rms

from platmag.producer.calibration.following.clock import follow_clock


def followed(orbit, late_s, other=0.0):
    residual = orbit.field_at(orbit.seconds + late_s) - orbit.field
    residual += orbit.noise() + orbit.nature() + other
    return follow_clock(orbit.series(residual), orbit.rate, orbit.northward)


@pytest.mark.parametrize("seed", range(3))
def test_a_true_clock_is_left_alone(seed):
    assert followed(Orbit(seed=seed), 0.0) is None


def test_currents_on_one_half_of_the_orbit_are_no_clock():
    orbit = Orbit()
    assert followed(orbit, 0.0, 0.2 * orbit.rate * (orbit.northward & orbit.low)[:, None]) is None


@pytest.mark.parametrize("step_s", [4, 16])
def test_a_drift_is_followed_with_few_degrees_of_freedom(step_s):
    orbit = Orbit(step_s=step_s)
    late_s = np.linspace(-0.5, 1, orbit.rows)
    clock = followed(orbit, late_s)
    assert rms(clock.late_s - late_s) < 0.01
    assert clock.jumps == []
    assert 1.5 < clock.freedom < 20  # of 47 orbits


def test_a_wander_is_followed():
    orbit = Orbit(days=5)
    late_s = 0.5 * np.sin(orbit.seconds / 30_000)
    clock = followed(orbit, late_s)
    assert rms(clock.late_s - late_s) < 0.02
    assert clock.jumps == []


@pytest.mark.parametrize("latitude", [10, 85])
@pytest.mark.parametrize("size_s", [1.0, -0.5])
def test_a_jump_is_placed_at_its_row(size_s, latitude):
    orbit = Orbit()
    row = np.argmax((orbit.seconds > 100_000) & (np.abs(orbit.latitude - latitude) < 1))
    late_s = np.linspace(0, 0.3, orbit.rows) + size_s * (np.arange(orbit.rows) >= row)
    clock = followed(orbit, late_s)
    assert clock.jumps == [(pytest.approx(row, abs=1), pytest.approx(size_s, abs=0.05))]
    error = clock.late_s - late_s
    assert (np.abs(error) < 0.05 + 3 * np.sqrt(clock.variance_s2)).all()
    assert np.count_nonzero(clock.variance_s2 > 0.03**2) < 10
