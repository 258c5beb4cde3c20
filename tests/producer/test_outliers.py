"""The default outlier rule, on arrays in which every fault is known."""

from dataclasses import fields, replace
from functools import cache

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from platmag.frames import unit_vectors
from platmag.producer.application.outliers.clipping import clipped
from platmag.producer.application.outliers.residuals import ResidualRule
from platmag.producer.calibration.data import Prediction
from platmag.producer.preparation.rows import AlignedRows

ORBIT_S, NOISE_NT = 5760, 3.0
EQUATOR, OVAL, POLE = 2880, 4000, 4320
"""Seconds at which the satellite is there."""
EAST = np.array([0.0, 1.0, 0.0])
SLANT = np.array([0.48, 0.6, 0.64])
any_sampling = pytest.mark.parametrize("step", [0.1, 2, 16, 60])


class Flight:
    """A polar orbit through a dipole. Add to `residual`, then ask for the flags."""

    def __init__(self, step, orbits=2, kp=2.0, dst=-10.0, lost=0.0):
        self.random = np.random.default_rng(1)
        seconds = np.arange(round(orbits * ORBIT_S / step)) * step
        self.seconds = seconds = seconds[self.random.random(len(seconds)) >= lost]
        angle, count = 2 * np.pi * seconds / ORBIT_S, len(seconds)
        self.latitude = np.degrees(np.arcsin(np.sin(angle)))
        self.reference = 25_000 * np.column_stack([np.cos(angle), 0 * angle, 2 * np.sin(angle)])
        self.residual = self.random.normal(0, NOISE_NT, (count, 3))
        self.kp, self.dst, self.readings = kp, dst, None
        self.disputed, self.outvoted = np.zeros((2, count), bool)

    def add(self, size, direction=SLANT):
        self.residual += size[:, None] * direction
        return np.abs(size)

    def during(self, start, duration):
        return (self.seconds >= start) & (self.seconds < start + duration)

    def hump(self, centre, duration):
        return np.cos(np.pi * np.clip((self.seconds - centre) / duration, -0.5, 0.5)) ** 2

    def bell(self, centre, sigma):
        return np.exp(-0.5 * np.square((self.seconds - centre) / sigma))

    def with_aurora(self, size=300.0, oval=70.0):
        """Two current sheets, an electrojet, and structure down to a second."""
        away = (np.abs(self.latitude) - oval) / 4
        envelope = size * np.exp(-np.square(away))
        self.add(envelope * (1 + np.interp(self.seconds, *filaments())), EAST)
        self.add(0.5 * envelope * away, unit_vectors(self.reference))
        return self

    def inputs(self):
        count, field = len(self.seconds), self.reference + self.residual
        rows = replace(
            AlignedRows(**{each.name: np.zeros(count) for each in fields(AlignedRows)}),
            time=np.datetime64("2020-01-01", "ms") + np.rint(self.seconds * 1000).astype("m8[ms]"),
            qd_latitude=self.latitude,
            readings=field[:, None] if self.readings is None else self.readings,
            reference_satellite=self.reference,
            kp=np.full(count, self.kp),
            dst=np.full(count, self.dst),
            b_flag=np.zeros(count, np.int8),
        )
        covariance = np.broadcast_to(NOISE_NT**2 * np.eye(3), (count, 3, 3))
        filled = np.zeros(count, bool)
        return rows, Prediction(field, covariance, self.disputed, self.outvoted, filled)

    def flags(self, kept=slice(None)):
        rows, prediction = self.inputs()
        part = Prediction(**{name: array[kept] for name, array in vars(prediction).items()})
        return ResidualRule(sigma_nt=NOISE_NT).flag(rows[kept], part)


@cache
def filaments():
    """Seconds, and a signal whose size grows as the cube root of its scale, as turbulence does."""
    seconds, random = np.arange(0, 4 * ORBIT_S, 0.25), np.random.default_rng(2)
    scales = np.array([0.5, 2, 8, 32])
    waves = [gaussian_filter1d(random.normal(size=len(seconds)), 4 * scale) for scale in scales]
    return seconds, 0.1 * np.cbrt(scales) @ [wave / wave.std() for wave in waves]


def assert_same(flags, expected):
    assert expected.any()
    assert np.flatnonzero(flags).tolist() == np.flatnonzero(expected).tolist()


def test_the_fit_measures_the_noisiest_axis_at_low_latitudes():
    flight = Flight(2).with_aurora()
    flight.residual[:, 1] *= 3
    flight.residual[::100] += 5000
    assert ResidualRule.fit(*flight.inputs()).sigma_nt == pytest.approx(3 * NOISE_NT, rel=0.06)


@any_sampling
@pytest.mark.parametrize("lost", [0, 0.2])
@pytest.mark.parametrize(("place", "size"), [(EQUATOR, 200), (POLE, 1500), (OVAL + 20, 2000)])
def test_a_glitch_is_flagged_at_any_sampling(step, lost, place, size):
    flight = Flight(step, lost=lost).with_aurora()
    start = flight.seconds[np.searchsorted(flight.seconds, place)]
    glitch = flight.during(start, 16)
    flight.add(size * glitch)
    assert_same(flight.flags(), glitch)


@pytest.mark.parametrize("step", [0.1, 2, 4])
@pytest.mark.parametrize("duration", [8, 100])
def test_close_rows_show_a_glitch_smaller_than_an_anomaly(step, duration):
    flight = Flight(step)
    glitch = flight.during(EQUATOR, duration)
    flight.add(90 * glitch, unit_vectors(flight.reference))
    assert_same(flight.flags(), glitch)


@pytest.mark.parametrize("step", [0.1, 2, 16])
def test_sharp_edges_betray_a_glitch_across_the_polar_field(step):
    flight = Flight(step).with_aurora()
    glitch = flight.during(POLE, 48)
    flight.add(600 * glitch, EAST)
    assert_same(flight.flags(), glitch)


@any_sampling
def test_a_glitch_with_soft_edges_is_flagged_whole(step):
    flight = Flight(step)
    error = flight.add(220 * flight.bell(EQUATOR, 8))
    flags = flight.flags()
    assert flags[error > 50].all()
    assert not flags[error < 1].any()


@pytest.mark.parametrize("period", [16, 64])
def test_rows_between_regular_glitches_stay_good(period):
    flight = Flight(1)
    pulses = (flight.seconds % period == 0) & flight.during(EQUATOR - 600, 1200)
    flight.add(200 * pulses)
    assert_same(flight.flags(), pulses)


def test_glitches_beside_a_gap_and_where_the_sampling_changes():
    flight = Flight(0.5)
    kept = ~flight.during(EQUATOR, 300) & ((flight.seconds < 5000) | (flight.seconds % 60 == 0))
    glitch = flight.during(EQUATOR - 8, 8) | flight.during(5760, 16)
    flight.add(200 * glitch)
    assert_same(flight.flags(kept), glitch[kept])


@any_sampling
@pytest.mark.parametrize("direction", [SLANT, EAST], ids=["slant", "across"])
@pytest.mark.parametrize(
    ("place", "duration", "reach"), [(EQUATOR, 1800, 3000), (OVAL, 400, 300), (OVAL, 1200, 1800)]
)
def test_a_gross_fault_is_flagged_with_its_flanks(step, direction, place, duration, reach):
    flight = Flight(step).with_aurora()
    error = flight.add(5000 * flight.hump(place, duration), direction)
    flags = flight.flags()
    assert flags[error > 60].all()
    # A turn at low latitudes may be bad attitude, and takes the polar passes beside it.
    assert not flags[np.abs(flight.seconds - place) > reach].any()


@any_sampling
def test_a_gross_fault_is_followed_through_zero_and_a_gap(step):
    flight = Flight(step)
    since = np.maximum(flight.seconds - EQUATOR, 0)
    ringing = 5000 * np.exp(-since / 100) * np.sin(since / 30)
    error, kept = flight.add(ringing, unit_vectors(flight.reference)), ~flight.during(2950, 120)
    flags = flight.flags(kept)
    assert flags[error[kept] > 50].all()
    assert not flags[~flight.during(EQUATOR - 60, 700)[kept]].any()


@any_sampling
def test_a_gross_fault_with_sharp_ends_leaves_the_aurora_good(step):
    flight = Flight(step).with_aurora()
    fault = flight.during(OVAL - 60, 180)
    flight.add(8000 * fault)
    assert_same(flight.flags(), fault)


def test_a_gross_fault_does_not_grow_through_a_storm():
    flight = Flight(16, orbits=4, kp=6, dst=-150)
    flight.add(np.full(len(flight.seconds), -200), unit_vectors(flight.reference))
    error = flight.add(5000 * flight.hump(EQUATOR, 300))
    flags = flight.flags()
    assert flags[error > 600].all()
    assert not flags[np.abs(flight.seconds - EQUATOR) > 600].any()


@any_sampling
@pytest.mark.parametrize(("degrees", "duration"), [(0.2, ORBIT_S), (0.5, 240)])
def test_bad_attitude_is_flagged(step, degrees, duration):
    flight = Flight(step, orbits=3).with_aurora()
    bad = flight.during(ORBIT_S - 100, duration)
    turn = Rotation.from_rotvec(degrees * SLANT, degrees=True)
    flight.residual[bad] += turn.apply(flight.reference[bad]) - flight.reference[bad]
    flags = flight.flags()
    assert flags[bad].all()
    assert not flags[~flight.during(ORBIT_S - 2500, duration + 4800)].any()


@any_sampling
def test_sensors_may_disagree_only_if_one_is_outvoted_for_a_while(step):
    flight = Flight(step)
    glitch, tie, outage = flight.during(600, 16), flight.during(1200, 900), flight.during(POLE, 900)
    flight.disputed, flight.outvoted = glitch | tie | outage, glitch | outage
    assert_same(flight.flags(), glitch | tie)


@any_sampling
@pytest.mark.parametrize(
    ("kp", "dst", "size", "oval"),
    [(1, -5, 300, 72), (5, -60, 900, 65), (9, -400, 2500, 52), (np.nan, np.nan, 1200, 60)],
)
def test_aurora_and_storms_stay_good(step, kp, dst, size, oval):
    flight = Flight(step, kp=kp, dst=dst).with_aurora(size, oval)
    angle = 2 * np.pi * flight.seconds / ORBIT_S
    ring = np.nan_to_num(dst, nan=-150) * (1 + 0.3 * np.cos(angle))
    flight.add(ring, np.column_stack([np.cos(angle), 0 * angle, -np.sin(angle)]))
    assert not flight.flags().any()


@any_sampling
@pytest.mark.parametrize("direction", np.eye(3), ids=list("xyz"))
def test_anomalies_and_the_electrojet_stay_good(step, direction):
    flight = Flight(step, orbits=3, kp=0, dst=0)
    for number, sigma in enumerate([17, 30, 60, 80], start=1):
        flight.add(100 * flight.bell(number * EQUATOR + 310, sigma), direction)
        flight.add(-40 * flight.bell(number * EQUATOR, 40), unit_vectors(flight.reference))
    assert not flight.flags().any()


@any_sampling
def test_steps_of_the_offsets_are_left_to_the_calibration(step):
    flight = Flight(step)
    flight.add(40 * (flight.during(EQUATOR, 200) | flight.during(ORBIT_S, 300)))
    assert not flight.flags().any()


def test_noise_that_grows_is_no_fault():
    flight = Flight(2, orbits=4)
    flight.residual[flight.during(ORBIT_S, 2 * ORBIT_S)] *= 5
    assert flight.flags().mean() < 0.001


@pytest.mark.parametrize("count", [1, 2, 3, 7])
def test_a_few_rows_are_enough(count):
    flight = Flight(16)
    assert not flight.flags(slice(count)).any()
    flight.residual[0] = -flight.reference[0]
    assert flight.flags(slice(count)).tolist() == [True] + [False] * (count - 1)


@any_sampling
def test_clipped_rows_are_flagged_and_the_aurora_beside_them_is_not(step):
    flight = Flight(step, orbits=3).with_aurora()
    field = flight.reference + flight.residual
    over = np.maximum(field[:, 2] - 47_000, 0)
    flight.readings = (field - over[:, None] * [0, 0, 1])[:, None]
    flight.add(-over, np.array([0, 0, 1]))
    assert_same(flight.flags(), over > 0)


@any_sampling
def test_wrapped_counts_are_flagged_even_if_the_calibration_hides_them(step):
    flight = Flight(step, lost=0.1)
    counts = np.rint(0.9 * (flight.reference + flight.residual) + 2000)[:, None]
    flight.readings = (counts + 2**15) % 2**16 - 2**15
    assert_same(flight.flags(), (flight.readings != counts).any(axis=(1, 2)))


def sensors(quantum, step=4, noise=NOISE_NT):
    """Two sensors, the second of which is sometimes off."""
    flight = Flight(step, orbits=6)
    field = flight.reference + flight.residual * noise / NOISE_NT
    readings = np.stack([field, Rotation.from_rotvec(SLANT).apply(field) + 30_000], axis=1)
    readings[100:200, 1] = np.nan
    return np.rint(readings / quantum) * quantum if quantum else readings


@pytest.mark.parametrize("quantum", [0, 0.1, 1, 13, 500])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("sensor", "axis"), [(0, 0), (0, 2), (1, 1)])
def test_a_rail_is_found_in_any_order_of_rows(quantum, sign, sensor, axis):
    readings = np.random.default_rng(3).permutation(sensors(quantum))
    values = sign * readings[:, sensor, axis]
    rail = np.nanquantile(values, 0.75, method="nearest")
    readings[:, sensor, axis] = sign * np.minimum(values, rail)
    found = clipped(readings)
    assert_same(found[:, sensor], values >= rail)
    assert not found[:, 1 - sensor].any()


@pytest.mark.parametrize("strays", [1, 3, 2000])
def test_fill_values_do_not_hide_a_rail(strays):
    readings = np.minimum(sensors(1)[:, :1], 49_900)
    readings[:strays, 0, 2] = 99_999
    assert_same(clipped(readings)[:, 0], readings[:, 0, 2] >= 49_900)


def test_a_rail_that_is_touched_three_times():
    readings = sensors(0, step=60)[:, 1:]
    rail = np.sort(np.nan_to_num(readings[:, 0, 0]))[-3]
    readings[:, 0, 0] = np.minimum(readings[:, 0, 0], rail)
    assert_same(clipped(readings)[:, 0], readings[:, 0, 0] == rail)


def test_a_rail_under_noise():
    readings = sensors(0)[:, :1]
    excess = readings[:, 0, 2] - 45_000
    noise = np.random.default_rng(4).normal(0, NOISE_NT, readings.shape)
    found = clipped(np.minimum(readings, 45_000) + noise)[:, 0]
    assert found[excess > 0].all()
    assert not found[excess < -100].any()


@pytest.mark.parametrize("quantum", [0, 0.1, 1, 13, 500, 8000])
@pytest.mark.parametrize("step", [0.5, 16, 60])
@pytest.mark.parametrize("noise", [0, NOISE_NT, 300])
def test_a_natural_extreme_is_no_rail(quantum, step, noise):
    readings = sensors(quantum, step, noise)
    assert not clipped(readings).any()
    assert not clipped(np.repeat(readings[::5], 5, axis=0)).any()


@pytest.mark.parametrize("quantum", [1, 100])
def test_a_flat_peak_or_an_axis_at_rest_is_no_rail(quantum):
    angle = np.arange(50_000) / 997
    flat = 30_000 * (np.sin(angle) + np.sin(3 * angle) / 9)
    resting = 20_000 * np.sin(angle) * (angle < 2 * np.pi)
    readings = np.column_stack([flat, resting, 0.52 * quantum * np.sin(angle)])[:, None]
    assert not clipped(np.rint(readings / quantum) * quantum).any()


def test_a_baseline_under_one_sided_currents_is_no_rail():
    flight = Flight(2).with_aurora(900)
    assert not clipped((flight.residual + np.array([0, 20_000, 0]))[:, None]).any()


def test_a_sensor_without_readings_has_no_rail():
    assert not clipped(np.full((5, 2, 3), np.nan)).any()
    assert clipped(np.empty((0, 2, 3))).shape == (0, 2)
