"""Each usual mistake is named, and nothing that a good mission suffers is taken for one."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation
from small_mission import MISSION, SENSORS, START, TRUE_IN_SATELLITE, make_table, write_mission

from platmag import InputError
from platmag.api.inputs import inspect
from platmag.frames import nec_to_itrf, to_geocentric, to_geodetic
from platmag.mission import load_mission
from platmag.producer.inspection import require_no_findings
from platmag.reference.field import mission_reference
from platmag.streams.earth import Earth
from platmag.streams.track import TrackReader
from platmag.times import utc_to_tai

XYZ, Q = [*"xyz"], ["q1", "q2", "q3", "q4"]
READINGS = [column for sensor in SENSORS for column in sensor]
STEP = START + np.timedelta64(37 * 3600 + 16, "s")


@pytest.fixture
def table():
    return make_table(days=3)


def check(path):
    mission = load_mission(path)
    return require_no_findings(mission, TrackReader(mission), mission_reference(mission))


def put(table, columns, values):
    return table.assign(**dict(zip(columns, np.asarray(values).T, strict=True)))


def to_gcrs(table):
    return Earth().gcrs_to_itrf(utc_to_tai(table.time.to_numpy())).inv()


def turned(table, rotation):
    return put(table, Q, (rotation * Rotation.from_quat(table[Q].to_numpy())).as_quat())


def inertial_orbit(table):
    return put(table, XYZ, to_gcrs(table).apply(table[XYZ].to_numpy().copy()))


def angles(table, latitude_of, third):
    position = table[XYZ].to_numpy()
    return put(table, XYZ, np.transpose([*latitude_of(position)[:2], third(position)]))


def height(position):
    return to_geodetic(position)[2]


def radius(position):
    return to_geocentric(position)[2]


def orbit_frame(frame, text=MISSION):
    return text.replace('"itrf"\ncolumns', f'"{frame}"\ncolumns')


def attitude_frame(frame):
    return MISSION.replace('"itrf"\nquaternion', f'"{frame}"\nquaternion')


def offset(seconds, *streams, text=MISSION):
    for stream in streams:
        start = f'[{stream}]\nfiles = "data*.parquet"\ntime = '
        text = text.replace(f'{start}"time"', f'{start}{{ column = "time", offset = {seconds} }}')
    return text


def plus(table, rows, nanotesla, columns=READINGS):
    table.loc[rows, columns] += nanotesla
    return table


def same(table):
    return table


def in_nec(table):
    return turned(table, nec_to_itrf(*to_geocentric(table[XYZ].to_numpy())[:2]).inv())


MISTAKES = {
    "microtesla": (lambda t: put(t, READINGS, t[READINGS] / 1e3), MISSION, '"nT" to "uT"'),
    "tesla": (same, MISSION.replace('"nT"', '"T"'), '"T" to "nT"'),
    "milligauss": (same, MISSION.replace('"nT"', '"mG"'), '"mG" to "nT"'),
    "counts": (lambda t: put(t, READINGS, t[READINGS] / 13 + 3e4), MISSION, "`scale` to about 12"),
    "metres": (same, MISSION.replace('"km"', '"m"'), '`unit` to "km"'),
    "direction": (
        same,
        MISSION.replace("satellite_to_frame", "frame_to_satellite"),
        'change `direction` to "satellite_to_frame":',
    ),
    "scalar first": (
        lambda t: put(t, Q, np.roll(t[Q], 1, axis=1)),
        MISSION,
        'change the order in `quaternion` to { x = "q2", y = "q3", z = "q4", w = "q1" }:',
    ),
    "scalar last": (
        lambda t: put(in_nec(t), Q, np.roll(in_nec(t)[Q], -1, axis=1)),
        attitude_frame("nec"),
        '{ x = "q4", y = "q1", z = "q2", w = "q3" }:',
    ),
    "inertial attitude": (lambda t: turned(t, to_gcrs(t)), MISSION, 'change `frame` to "gcrs":'),
    "fixed attitude": (same, attitude_frame("gcrs"), 'change `frame` to "itrf":'),
    "inertial orbit": (inertial_orbit, MISSION, '[orbit] to "gcrs"'),
    "fixed orbit": (same, orbit_frame("gcrs"), '[orbit] to "itrf"'),
    "heights": (
        lambda t: angles(t, to_geodetic, height),
        orbit_frame("geocentric"),
        '`frame` to "geodetic"',
    ),
    "radii": (
        lambda t: angles(t, to_geocentric, radius),
        orbit_frame("geodetic"),
        '`frame` to "geocentric"',
    ),
    "geodetic latitude": (
        lambda t: angles(t, to_geodetic, radius),
        orbit_frame("geocentric"),
        '[orbit] to "geodetic"',
    ),
    "height over a sphere": (
        lambda t: angles(t, to_geodetic, lambda p: height(p) + 6371),
        orbit_frame("geocentric"),
        '[orbit] to "geodetic"',
    ),
    "geocentric latitude": (
        lambda t: angles(t, to_geocentric, lambda p: radius(p) - 6371.2),
        orbit_frame("geodetic"),
        '[orbit] to "geocentric"',
    ),
    "gps": (same, offset(15, "magnetometers"), "[magnetometers] is 15 s ahead, about the leap"),
    "tt": (same, offset(-66, "orbit"), "[orbit] is 66 s behind"),
    "time zone": (same, offset(7200, "magnetometers"), "[magnetometers] is 2 h ahead"),
    "late attitude": (same, offset(34, "attitude"), "[attitude] is 3"),
    "noon epoch": (same, offset(-43_200, "attitude"), "[attitude] is 12 h behind"),
    "all clocks": (
        inertial_orbit,
        offset(3600, "magnetometers", "orbit", "attitude", text=orbit_frame("gcrs")),
        "every stream is 1 h ahead",
    ),
    "step": (lambda t: plus(t, t.time >= STEP, 200), MISSION, "2011-03-06T13:00:16. Add that"),
    "step in one axis": (lambda t: plus(t, t.time >= STEP, 400, ["by"]), MISSION, "sensor 2 steps"),
    "noise": (
        lambda t: put(t, READINGS, t[READINGS].sample(frac=1, random_state=0).to_numpy()),
        MISSION,
        "do not follow the Earth's field",
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named_and_stops_a_build(tmp_path, table, name):
    spoil, text, expected = MISTAKES[name]
    path = write_mission(tmp_path, spoil(table), text)
    (problem,) = inspect(path).problems
    assert expected in problem
    with pytest.raises(InputError, match=re.escape(expected)):
        check(path)


def noise(table, nanotesla):
    return np.random.default_rng(0).normal(0, nanotesla, (len(table), len(READINGS)))


def bad_attitude(table, rows):
    error = Rotation.from_rotvec(np.outer(table.index.isin(rows), [0.02, 0.01, 0]))
    return put(table, Q, (Rotation.from_quat(table[Q].to_numpy()) * error).as_quat())


def without(table, rows, values):
    table.loc[rows, SENSORS[0]] = values
    return table


HARDSHIPS = {
    "nothing": same,
    "noise": lambda t: put(t, READINGS, t[READINGS] + noise(t, 1500)),
    "poor calibration": lambda t: put(t, READINGS, t[READINGS] * ([0.5, 1.8, -1] * 3) + 150_000),
    "torquers": lambda t: put(t, READINGS, t[READINGS] + 6000 * t[["current"] * 9].to_numpy()),
    "spikes": lambda t: plus(t, t.index % 40 == 0, 1e6),
    "drift": lambda t: put(t, READINGS, t[READINGS] + np.linspace(0, 600, len(t))[:, None]),
    "bad first orbit": lambda t: bad_attitude(t, range(400)),
    "bad last orbit": lambda t: bad_attitude(t, t.index[-400:]),
    "bad half day": lambda t: bad_attitude(t, range(12_000, 14_700)),
    "a payload goes on": lambda t: plus(t, t.time >= STEP, 900).assign(payload=t.time >= STEP),
    "gaps": lambda t: t[(t.index % 1000 < 300) & (t.index // 4000 != 1)],
    "a sensor drops out": lambda t: without(t, t.time >= STEP, np.nan),
    "a sensor freezes": lambda t: without(t, t.time >= STEP, 1234.5),
    "a sensor is dead": lambda t: put(t, SENSORS[0], noise(t, 3)[:, :3]),
    "a sensor dies": lambda t: without(t, t.time >= STEP, noise(t, 3)[t.time >= STEP, :3]),
    "ten minutes": lambda t: t[:40],
    "two orbits": lambda t: t[:700],
}


@pytest.mark.parametrize("name", HARDSHIPS)
def test_a_good_mission_is_not_stopped(tmp_path, table, name):
    assert check(write_mission(tmp_path, HARDSHIPS[name](table))) == []


def test_a_step_may_be_declared_excluded_or_overruled(tmp_path, table):
    table = plus(table, table.time >= STEP, 300)
    declared = MISSION.replace('"nT"', f'"nT"\nbreaks = [{STEP}]')
    excluded = f"{MISSION}[selection]\nexclude = [{{ start = {STEP}, end = 2012-01-01 }}]"
    assert check(write_mission(tmp_path, table, declared)) == []
    assert check(write_mission(tmp_path, table, excluded)) == []
    path = write_mission(tmp_path, table, f'{MISSION}[inspect]\noverrule = ["step", "unit"]')
    assert check(path) == ["step"]
    report = inspect(path)
    assert (report.problems, len(report.overruled)) == ([], 1)


def test_the_simulated_mission_is_good_until_its_clock_is_wrong(simulation, tmp_path):
    assert check(simulation.mission) == []
    gps = simulation.mission.read_text().replace('"time"', '{ column = "time", scale = "gps" }', 1)
    (tmp_path / "gps.toml").write_text(gps)
    folder = simulation.mission.parent
    (problem,) = inspect(tmp_path / "gps.toml", data=folder, reference=folder).problems
    assert 'leap seconds between "utc" and "gps"' in problem


def test_the_summary(tmp_path):
    table = make_table()
    field = nec_to_itrf(*to_geocentric(table[XYZ].to_numpy())[:2]).apply(
        table[["true_n", "true_e", "true_c"]].to_numpy().copy()
    )
    x, y, z = Rotation.from_quat(table[Q].to_numpy()).apply(field, inverse=True).T
    table = table.assign(ax=z + 300, ay=-x, az=y).drop(index=range(1000, 1100))
    text = MISSION.replace('"nT"', '"nT"\nmounting = ["+z", "-x", "+y"]')
    report = inspect(write_mission(tmp_path, table, text))
    assert (report.rows, pd.Timestamp(report.start).to_datetime64()) == (5300, START)
    assert {(s.step_s, s.gaps, s.longest_gap_s, s.overlap) for s in report.streams} == {
        (16, 1, 1616, 1)
    }
    assert (report.quiet_share, report.notes) == (1, [])
    assert report.sensors[0].mean == pytest.approx([0, 0, 300], abs=10)


def test_json_is_all_that_is_printed_and_indices_are_not_needed(tmp_path):
    text = MISSION.replace('kp = "kp.txt"\ndst = "dst.wdc"\n', "").replace('"nT"', '"uT"')
    path = write_mission(tmp_path, text=text)
    command = [sys.executable, "-m", "platmag", "inspect", path, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    report = json.loads(done.stdout)
    assert (done.returncode, report["rows"], len(report["problems"])) == (2, 5400, 1)
    assert "no `kp` or `dst`" in report["notes"][0]


@pytest.mark.parametrize("frame", ["gcrs", "itrf"])
@pytest.mark.parametrize("mounting", ["", 'mounting = ["+x", "+y", "+z"]'])
def test_a_wrong_frame_in_under_an_orbit_stops_only_a_known_mounting(tmp_path, frame, mounting):
    table = make_table()[:100]
    table = put(table, READINGS, np.tile(table[TRUE_IN_SATELLITE] + 300, len(SENSORS)))
    text = MISSION.replace('"nT"', f'"nT"\n{mounting}')
    text = re.sub(r'(?s)(\[attitude\].*?frame = )"itrf"', rf'\1"{frame}"', text)
    report = inspect(write_mission(tmp_path, turned(table, to_gcrs(table)), text))
    named = ['`frame` to "gcrs"' in "".join(said) for said in (report.problems, report.notes)]
    assert named == ([bool(mounting), not mounting] if frame == "itrf" else [False, False])
    assert len(report.problems) == named[0]


@pytest.mark.parametrize("cut", [0, 3])
def test_a_text_file_that_ends_inside_a_number_is_noted(tmp_path, cut):
    text = make_table()[:100].assign(last=1234.5).to_csv(index=False)
    (tmp_path / "d.csv").write_text(text[: len(text) - cut])
    report = inspect(write_mission(tmp_path, text=MISSION.replace("data*.parquet", "d.csv")))
    assert sum("d.csv: no line end" in note for note in report.notes) == bool(cut)
