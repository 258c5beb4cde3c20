"""The leakage screen, on made-up rows whose causes and leaks are known."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.interpolate import CubicSpline
from scipy.spatial.transform import Rotation
from small_mission import START, attitude, circular_orbit

from platmag.frames import lengths, nec_to_itrf, to_geocentric, unit_vectors
from platmag.producer.features.feature import Scaling
from platmag.producer.features.leakage import LeakageScreen
from platmag.producer.preparation.rows import AlignedRows
from platmag.reference.field import load_reference
from platmag.reference.magnetic_coordinates import magnetic_coordinates

COPY, ANGLE, AURORA = "copy of a magnetometer", "angle of a magnetometer", "follows the aurora"
MADE, STRENGTH = "made from the readings", "made from the readings: it holds the measured strength"
NOISE_NT = 2.0


@dataclass
class Flight:
    rows: AlignedRows
    causes: dict
    differences: dict
    others: dict

    def __post_init__(self):
        self.screen = LeakageScreen(self.rows)


def kind(screen, values):
    return screen.kind(values, Scaling.of(values[np.isfinite(values)])) or "kept"


def dropped(screen, columns):
    assert columns
    kinds = {name: kind(screen, values) for name, values in columns.items()}
    return {name: reason for name, reason in kinds.items() if reason != "kept"}


@cache
def flight(*, step=16, days=5, sensors=3, aurora=True, crust=False, strong=None, seed=0):
    """`strong` names a cause that is a thousand times the noise.

    Without an aurora, the polar torquers work everywhere, so that nothing marks the poles.
    """
    random, seconds = np.random.default_rng(seed), np.arange(0, days * 86_400, float(step))
    time = START + np.round(seconds * 1000).astype("m8[ms]")
    position, phase = circular_orbit(seconds)[0], 2 * np.pi * seconds / 5550
    place, up = to_geocentric(position), unit_vectors(position)
    qd_latitude, qd_longitude, mlt = magnetic_coordinates(time, *place)
    to_nec, polar = nec_to_itrf(*place[:2]).inv() * attitude(seconds), np.abs(qd_latitude)

    def wander(scale_s, *shape):
        knots = np.arange(-1, seconds[-1] / scale_s + 2) * scale_s
        return CubicSpline(knots, random.normal(size=(len(knots), *shape)))(seconds)

    def waves(size_nt, degrees):
        numbers = unit_vectors(random.normal(size=(20, 3))) * random.uniform(*degrees, (20, 1))
        return size_nt / 3 * np.cos(up @ numbers.T + np.arange(20)) @ random.normal(size=(20, 3))

    core, lithosphere = load_reference(None).evaluate(time, *place).core, waves(5 * crust, (16, 50))
    storm = np.abs(seconds / seconds[-1] - 0.55) < 0.05
    oval = aurora * (1 + storm) * np.exp(-(((polar - 70 - 2 * wander(3000)) / 6) ** 2))
    currents = oval[:, None] * (100 * wander(100, 3) + 40 * wander(20, 3) + 10 * wander(3, 3))
    nature = np.cross(currents, unit_vectors(core))
    reference = to_nec.apply(core + lithosphere, inverse=True)
    true = reference + to_nec.apply(nature, inverse=True)

    torque = np.cross(true, wander(300, 3)) / 40_000
    polar_torque = (polar > 62 * aurora)[:, None] * np.cross(unit_vectors(true), wander(30, 3))
    warmth, sunlit = 5 * np.sin(phase + 1) + wander(20_000), 1.0 * (np.cos(phase) < 0.4)
    causes = {
        **{f"torquer {k}": torque[:, k] for k in range(3)},
        **{f"polar torquer {k}": polar_torque[:, k] for k in range(3)},
        "damping torquer": np.gradient(true[:, 0], seconds) / 40,
        "transmitter": 1.0 * (up[:, 2] > 0.95),
        "storm load": storm + 0.01 * random.normal(size=len(time)),
        "heater": 1.0 * (wander(300) > 0),
        "array": np.maximum(-np.cos(phase), 0),
    }
    field = true * (1 + 1e-4 * warmth[:, None])
    for number, (name, values) in enumerate(causes.items()):
        axis = np.eye(3)[number % 3] if seed % 2 else unit_vectors(random.normal(size=3))
        field += np.outer(values, axis) * (1000 * NOISE_NT if name == strong else 15)
    wing = sunlit * (1 + 0.1 * wander(60))
    field += wing[:, None] * Rotation.from_rotvec(np.outer(phase, [0, 1, 0])).apply([20, 5, 0])
    causes |= {"warmth": warmth, "wing": wing, "wing angle": np.degrees(phase) % 360}
    causes["sun angle"] = np.degrees(np.arccos(0.9 * np.cos(phase)))

    seen = field[:, None] + random.normal(0, NOISE_NT, (len(time), sensors, 3))
    raw = seen @ (np.eye(3) + random.normal(0, 0.01, (3, 3))) + random.uniform(-300, 300, 3)
    readings = np.stack([Rotation.random(rng=random).apply(raw[:, k]) for k in range(sensors)], 1)
    readings[: len(time) // 3, 2:] = np.nan
    rows = AlignedRows(
        time, *place, qd_latitude, qd_longitude, mlt, phase, phase, to_nec.as_quat(), readings,
        core, lithosphere, 0 * core, reference, np.gradient(reference, seconds, axis=0),
        1 + 6.0 * storm + 0.3 * wander(10_000), -100.0 * storm + 5 * wander(10_000), storm, ~storm,
        np.zeros(len(time), np.int8),
    )  # fmt: skip

    model, reading = to_nec.apply(core + waves(60, (2, 10)), inverse=True), seen[:, 0]
    differences = {
        **dict(zip("xyz", (reading - model).T, strict=True)),
        **dict(zip("NEC", to_nec.apply(seen.mean(axis=1) - model).T, strict=True)),
        **dict(zip(["raw x", "raw y"], (raw[:, 0] - model).T, strict=False)),
        "length": lengths(reading - model),
        "angle": np.degrees(np.arcsin(lengths(np.cross(*map(unit_vectors, (reading, model)))))),
        "strength": lengths(reading) - lengths(model),
    }
    others = {"model": model, "nature": true - reference, "seconds": seconds}
    return Flight(rows, causes, differences, others)


FLIGHTS = {
    "three sensors": {},
    "sources along the axes": {"seed": 1},
    "a crust": {"crust": True, "seed": 2},
    "one sensor each second": {"step": 1, "days": 1, "sensors": 1, "seed": 3},
    "eight sensors each minute": {"step": 60, "days": 15, "sensors": 8, "seed": 4},
}


@pytest.mark.parametrize("options", FLIGHTS.values(), ids=FLIGHTS)
def test_a_reading_less_a_model_is_found_and_every_cause_is_kept(options):
    found = flight(**options)
    assert dropped(found.screen, found.causes) == {}
    reasons = dropped(found.screen, found.differences)
    assert set(reasons) == set(found.differences)
    assert all(reasons[name].startswith(MADE) for name in "xyzNEC")
    assert reasons["strength"] == STRENGTH


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("strong", ["torquer 1", "polar torquer 0", "heater", "storm load"])
def test_a_source_a_thousand_times_the_noise_is_kept(strong, seed):
    found = flight(days=3, crust=True, strong=strong, seed=seed)
    assert dropped(found.screen, found.causes) == {}


def test_without_an_aurora_the_crust_gives_a_difference_away():
    with_crust, without = flight(aurora=False, crust=True), flight(aurora=False)
    assert set(dropped(with_crust.screen, with_crust.differences)) >= {*"xyzNEC"}
    assert set(dropped(without.screen, without.differences)).isdisjoint("yzEC")
    assert dropped(with_crust.screen, with_crust.causes) == {}


def logged_slowly(values, *, held):
    rows = np.arange(len(values))
    logged = rows[3::8]
    if held:
        return values[logged[np.maximum(rows - 3, 0) // 8]]
    return np.interp(rows, logged, values[logged]).astype(np.float32)


SPOILT = {
    "noisy and rounded": lambda values, random: 4 * np.round(random.normal(values, 3) / 4),
    "in tesla": lambda values, _: values * 1e-9 + 1e-6,
    "interpolated": lambda values, _: logged_slowly(values, held=False),
    "held": lambda values, _: logged_slowly(values, held=True),
    "gaps": lambda values, _: np.where(np.arange(len(values)) % 1000 < 150, np.nan, values),
    "fill values": lambda values, random: np.where(random.random(len(values)) < 0.01, -1e5, values),
}


@pytest.mark.parametrize("spoil", SPOILT.values(), ids=SPOILT)
def test_poor_telemetry_hides_no_leak_and_makes_none(spoil):
    found, random = flight(), np.random.default_rng(0)
    leaks = {name: found.differences[name] for name in ("x", "y", "E", "length", "strength")}
    columns = leaks | {name: 50 * values for name, values in found.causes.items()}
    spoilt = {name: spoil(values, random) for name, values in columns.items()}
    assert set(dropped(found.screen, spoilt)) == set(leaks)


def test_stretches_of_a_quarter_of_an_hour_will_do_in_any_order():
    found = flight()
    rows = np.random.default_rng(0).permutation(
        np.flatnonzero(found.others["seconds"] % 2100 < 900)
    )
    columns = {name: values[rows] for name, values in (found.causes | found.differences).items()}
    assert set(dropped(LeakageScreen(found.rows[rows]), columns)) == set(found.differences)


def test_a_column_that_tracks_the_aurora_has_a_reason_of_its_own():
    found, random = flight(), np.random.default_rng(0)
    nature = found.others["nature"]
    trackers = {"wind": random.normal(nature[:, 1], 10), "particles": lengths(nature) ** 1.5}
    assert dropped(found.screen, trackers) == dict.fromkeys(trackers, AURORA)


def test_copies_and_angles_in_any_unit_or_frame():
    found = flight()
    rows, model, reading = found.rows, found.others["model"], found.rows.readings[:, 1]
    north, east, centre = rows.reference_nec.T
    heading = np.arctan2(reading[:, 1] - 500, reading[:, 0] + 2000)
    expected = [
        (COPY, np.round(reading[:, 2] / 3.05 + 32768)),
        (COPY, rows.readings[:, 2, 0] / 1e3),
        (COPY, lengths(reading) ** 2),
        (COPY, unit_vectors(reading)[:, 0]),
        (COPY, attitude(found.others["seconds"]).apply(model)[:, 0]),
        (COPY, np.hypot(north, east)),
        (ANGLE, np.round(np.degrees(heading) % 360, 1)),
        (ANGLE, np.round(heading / np.pi * 2048)),
        (ANGLE, np.degrees(np.arctan2(east, north))),
        (ANGLE, 1000 * np.arctan2(centre, np.hypot(north, east))),
        ("time", found.others["seconds"] + 1e9),
        ("position", rows.latitude),
        ("local time", rows.mlt),
    ]
    reasons = [kind(found.screen, values)[: len(reason)] for reason, values in expected]
    assert reasons == [reason for reason, _ in expected]


def test_an_index_is_dropped_and_a_load_that_storms_switch_on_is_not():
    found = flight()
    load = found.causes["storm load"]
    assert np.corrcoef(load, found.rows.kp)[0, 1] ** 2 > 0.95
    assert kind(found.screen, load) == "kept"
    assert kind(found.screen, 3 * found.rows.dst) == "follows a magnetic activity index"


def test_a_source_that_is_most_of_a_weak_reading_is_no_copy():
    rows = flight().rows
    current = np.random.default_rng(0).normal(size=len(rows))
    weak = rows.reference_satellite / 300
    screen = LeakageScreen.without_position(rows.time, weak + np.outer(current, [3000, 0, 0]), weak)
    assert kind(screen, current) == "kept"


def test_without_a_position():
    found = flight()
    rows = found.rows
    screen = LeakageScreen.without_position(rows.time, rows.readings, rows.reference_satellite)
    assert dropped(screen, found.causes) == {}
    assert set(dropped(screen, found.differences)) >= {"x", "y", "length", "angle", "strength"}
    assert kind(screen, found.others["model"][:, 0]).startswith(COPY)


def test_with_only_the_strength():
    found = flight()
    rows, reading = found.rows, found.rows.readings[:, 0] / 1000 + [5, -3, 8]
    screen = LeakageScreen.without_position(rows.time, reading, lengths(rows.reference_satellite))
    assert dropped(screen, found.causes) == {}
    assert kind(screen, found.differences["strength"]) == STRENGTH
    assert kind(screen, lengths(found.others["model"])).startswith(COPY)
    assert kind(screen, np.arctan2(reading[:, 0], reading[:, 2])).startswith(ANGLE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("reading", [np.nan, 0.0])
def test_a_dead_sensor_changes_no_verdict(reading):
    found = flight()
    readings = np.insert(found.rows.readings, 0, reading, axis=1)
    screen = LeakageScreen(replace(found.rows, readings=readings))
    assert set(dropped(screen, found.causes | found.differences)) == set(found.differences)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [slice(30), slice(None, None, 100)], ids=["few", "far apart"])
def test_rows_without_neighbours_still_show_a_copy(rows):
    some = flight().rows[rows]
    screen = LeakageScreen(some)
    assert kind(screen, some.readings[:, 0, 0]).startswith(COPY)
    assert kind(screen, np.random.default_rng(0).normal(size=len(some))) == "kept"


def test_the_compass_in_the_iss_log(test_data):
    (path,) = (test_data / "missions" / "iss-astropi").glob("*.csv")
    log = pd.read_csv(path, parse_dates=["Date/Time"])[20:]
    time, readings = log.pop("Date/Time").to_numpy(), log[["MagX", "MagY", "MagZ"]].to_numpy()
    screen = LeakageScreen.without_position(time, readings, lengths(readings))
    columns = {name: log[name].to_numpy(float) for name in log if log[name].nunique() > 1}
    assert set(dropped(screen, columns)) == {"Compass", "Yaw", "MagX", "MagY", "MagZ"}
