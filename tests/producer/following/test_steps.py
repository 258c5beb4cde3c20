"""Steps of the offset, and what must not pass for one."""

from dataclasses import replace

import numpy as np
import pytest
from made_up_fits import Orbit
from small_mission import rms

from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.following.states import Following, follow
from platmag.producer.calibration.following.steps import level_strays

STEP_NT = np.array([3.0, 0, -4])


def followed(orbit, fields, *, storm=False, free_start=False):
    quiet, sensors = ~np.broadcast_to(storm, orbit.rows), fields.shape[1]
    rows = replace(orbit.aligned(), quiet=quiet, dst=np.where(quiet, -5.0, -100))
    following = Following(clock=False, stepping=free_start, noise_nt2=np.ones(sensors))
    combination = Combination.fit(orbit.random.normal(size=(5000, sensors, 3)))
    return follow(following, combination, fields, rows)


def steps_in(orbit, added, *, storm=False, free_start=False):
    fields = (orbit.field + added + orbit.noise() + orbit.nature())[:, None]
    return [step for _, step in followed(orbit, fields, storm=storm, free_start=free_start).steps]


def first_row(orbit, after_s, latitude):
    return np.argmax((orbit.seconds > after_s) & (np.abs(orbit.latitude - latitude) < 1))


def step_at(orbit, row, size_nt):
    return np.outer(np.arange(orbit.rows) >= row, size_nt)


@pytest.mark.parametrize("seed", range(3))
def test_nature_makes_no_step(seed):
    assert steps_in(Orbit(seed=seed), 0) == []


@pytest.mark.parametrize("step_s", [4, 16])
@pytest.mark.parametrize("latitude", [10, 70])
def test_a_step_of_five_nanotesla_is_placed(latitude, step_s):
    orbit = Orbit(step_s=step_s)
    row = first_row(orbit, 110_000, latitude)
    start, step = steps_in(orbit, step_at(orbit, row, STEP_NT))
    assert start.row == 0
    assert start.size_nt == pytest.approx(0, abs=0.5)
    assert abs(step.row - row) * step_s < 600
    assert (step.begun[0], step.begun[-1]) == (0, 1)


def test_a_step_is_sized_as_well_as_by_plain_means_that_know_its_row():
    errors, plain = [], []
    for seed in range(8):
        orbit = Orbit(seed=seed)
        row, rest = first_row(orbit, 110_000, 10), orbit.noise() + orbit.nature()
        fields = orbit.field + step_at(orbit, row, STEP_NT) + rest
        _, (_, step) = followed(orbit, fields[:, None]).steps
        errors.append(step.size_nt - STEP_NT)
        plain.append(rest[row:][orbit.low[row:]].mean(0) - rest[:row][orbit.low[:row]].mean(0))
    assert rms(errors) < 1.1 * rms(plain)


def test_large_steps_are_placed_at_their_rows():
    orbit = Orbit()
    rows = [first_row(orbit, after_s, 10) for after_s in (60_000, 150_000, 170_000)]
    sizes = np.array([[40.0, 10, 0], [0, -25, 25], [0, 25, -25]])
    _, *steps = steps_in(orbit, sum(map(step_at, [orbit] * 3, rows, sizes)))
    assert [step.row for step in steps] == rows
    assert np.array([step.size_nt for step in steps]) == pytest.approx(sizes, abs=2)


def test_an_offset_from_the_start_is_taken_only_where_the_level_is_free():
    assert steps_in(Orbit(), STEP_NT / 5) == []
    (start,) = steps_in(Orbit(), STEP_NT / 5, free_start=True)
    assert start.row == 0
    assert start.size_nt == pytest.approx(STEP_NT / 5, abs=0.3)


def test_a_step_of_one_sensor_is_taken_off_that_sensor_alone():
    orbit = Orbit()
    steps = np.zeros((orbit.rows, 3, 3))
    steps[first_row(orbit, 110_000, 70) :, 1] = 4 * STEP_NT
    noise = orbit.random.normal(size=steps.shape)
    offsets = followed(orbit, (orbit.field + orbit.nature())[:, None] + steps + noise).offsets
    left = steps - offsets
    assert np.isfinite(left).all()
    assert np.quantile(np.abs(left - left[:, :1]), 0.999) < 0.5


def test_a_storm_is_no_step_though_it_lasts_a_day():
    orbit = Orbit()
    size = np.interp(orbit.seconds, [100_000, 110_000, 190_000], [0, 1, 0])
    ring = np.column_stack([np.cos(orbit.angle), 0.3 + 0 * size, -np.sin(orbit.angle)])
    assert steps_in(orbit, 30 * size[:, None] * ring, storm=size > 0.03) == []


def test_a_glitch_of_minutes_is_no_step():
    orbit = Orbit()
    row = first_row(orbit, 100_000, 0)
    assert (
        steps_in(orbit, step_at(orbit, row, 20 * STEP_NT) - step_at(orbit, row + 15, 20 * STEP_NT))
        == []
    )


def test_a_level_strays_by_a_step_and_not_by_spikes():
    orbit = Orbit(1)
    noise = orbit.noise(3)
    noise[::100] = 1e4
    assert not level_strays(orbit.windows, noise)
    assert level_strays(orbit.windows, noise + step_at(orbit, 4000, STEP_NT))
