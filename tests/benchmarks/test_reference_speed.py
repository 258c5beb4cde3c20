"""CPU time of the reference field at 255 km, beside other implementations.

The cases of a group do the same work, so the ratios in its table are the speed-ups.
"""

import time

import numpy as np
import pytest
from reference.oracle import assert_within, chaos_parts, load_chaos

from platmag.reference.chaos_file import read_chaos
from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.reference.field import load_reference
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.reference.synthesis import Points

pytestmark = pytest.mark.benchmark(timer=time.process_time)

POINTS = 5400  # a day at 16 s


def orbit(count=POINTS):
    seconds = 16 * np.arange(count)
    angle, tilt = 2 * np.pi * seconds / 5375, np.radians(96.7)
    latitude = np.degrees(np.arcsin(np.sin(tilt) * np.sin(angle)))
    longitude = np.degrees(np.arctan2(np.cos(tilt) * np.sin(angle), np.cos(angle))) - seconds / 240
    times = np.datetime64("2010-02-01", "ms") + seconds.astype("m8[s]")
    return times, latitude, longitude % 360, np.full(count, REFERENCE_RADIUS_KM + 255)


@pytest.fixture
def path(test_data):
    return test_data / "reference/CHAOS-7.8.mat"


@pytest.fixture
def measure(benchmark):
    def run(group, work, rounds, points=POINTS):
        benchmark.group = f"{group}, {points} points"
        return benchmark.pedantic(work, rounds=rounds, warmup_rounds=int(rounds > 1))

    return run


def test_whole_model_platmag(measure, path):
    model, rows = load_reference(path), orbit()
    assert np.isfinite(measure("whole model", lambda: model.evaluate(*rows), 20).total).all()


def test_whole_model_chaosmagpy(measure, path):
    model, rows = load_chaos(path), orbit()

    def in_parts():
        """It holds every Legendre function at once, 280 kB a point, so it gets parts."""
        parts = zip(*(np.array_split(values, 4) for values in rows), strict=True)
        return np.concatenate([sum(chaos_parts(model, *part)) for part in parts])

    total = measure("whole model", in_parts, 1)
    assert_within(total, load_reference(path).evaluate(*rows).total, 0.01)


def test_lithosphere_platmag(measure, path):
    crust, position = load_reference(path).lithosphere, orbit()[1:]
    b_nec = measure("lithosphere", lambda: crust.fields(Points.geocentric(*position)), 20)
    assert np.isfinite(b_nec).all()


def test_lithosphere_pyshtools(measure, path):
    pyshtools = pytest.importorskip("pyshtools")
    static, rows = read_chaos(path).static, orbit()
    cilm = np.zeros((2, 186, 186), order="F")
    for n in range(1, 186):
        values = static[n * n - 1 : n * (n + 2)]
        cilm[0, n, 0], cilm[0, n, 1 : n + 1], cilm[1, n, 1 : n + 1] = (
            values[0],
            values[1::2],
            values[2::2],
        )

    def point_by_point():
        at_point = pyshtools.backends.shtools.MakeMagGridPoint
        positions = zip(*rows[1:], strict=True)
        return [at_point(cilm, REFERENCE_RADIUS_KM, r, lat, lon) for lat, lon, r in positions]

    b_nec = np.array(measure("lithosphere", point_by_point, 3))[:, [1, 2, 0]] * [-1, 1, -1]
    assert_within(b_nec, load_reference(path).evaluate(*rows).lithosphere, 0.01)


@pytest.mark.parametrize("part", ["chaos", "igrf", "coordinates"])
def test_a_month(measure, path, part):
    rows = orbit(30 * POINTS)
    model = load_reference(path if part == "chaos" else None)
    work = magnetic_coordinates if part == "coordinates" else lambda *r: model.evaluate(*r).total
    assert np.isfinite(measure("a month", lambda: work(*rows), 3, len(rows[0]))).all()
