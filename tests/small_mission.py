"""A small made-up mission in one table, for tests that change or spoil their inputs."""

from functools import cache

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.transform import Rotation

import platmag
from platmag.frames import EARTH_ROTATION_RAD_S, lvlh_to_itrf, nec_to_itrf, to_geocentric
from platmag.reference.field import load_reference
from platmag.reference.magnetic_coordinates import magnetic_coordinates

START = np.datetime64("2011-03-05T00:00:00", "ms")
NOISE_NT = 2.0
SENSORS = [["ax", "ay", "az"], ["bx", "by", "bz"], ["cx", "cy", "cz"]]
TRUE = ["true_n", "true_e", "true_c"]
TRUE_IN_SATELLITE = ["true_x", "true_y", "true_z"]

MISSION = """
name = "small"
code = "SM"
simulated = true

[reference]
model = "igrf"
kp = "kp.txt"
dst = "dst.wdc"

[magnetometers]
files = "data*.parquet"
time = "time"
sensors = [["ax", "ay", "az"], ["bx", "by", "bz"], ["cx", "cy", "cz"]]
unit = "nT"

[orbit]
files = "data*.parquet"
time = "time"
frame = "itrf"
columns = ["x", "y", "z"]
unit = "km"

[attitude]
files = "data*.parquet"
time = "time"
frame = "itrf"
quaternion = { x = "q1", y = "q2", z = "q3", w = "q4" }
direction = "satellite_to_frame"

[[housekeeping]]
files = "data*.parquet"
time = "time"
exclude = ["true_*"]
"""


def circular_orbit(seconds):
    """ITRF position and velocity on a polar orbit at 400 km."""
    rate, radius = 2 * np.pi / 5550, 6771.0
    angle, tilt = rate * seconds, np.radians(97)
    plane = np.array([[1, 0, 0], [0, np.cos(tilt), np.sin(tilt)]])
    position = radius * np.column_stack([np.cos(angle), np.sin(angle)]) @ plane
    velocity = radius * rate * np.column_stack([-np.sin(angle), np.cos(angle)]) @ plane
    spin = np.array([0, 0, EARTH_ROTATION_RAD_S])
    to_itrf = Rotation.from_rotvec(-seconds[:, None] * spin)
    return to_itrf.apply(position), to_itrf.apply(velocity - np.cross(spin, position))


def attitude(seconds):
    wobble = Rotation.from_rotvec(0.02 * np.sin(seconds[:, None] / [700, 900, 1100]))
    return lvlh_to_itrf(*circular_orbit(seconds)) * wobble


@cache
def _table(days, step, start):
    random = np.random.default_rng(5)
    seconds = np.arange(0, days * 86_400, step, dtype=float)
    time = np.datetime64(start, "ms") + (seconds * 1000).astype("m8[ms]")
    position, _ = circular_orbit(seconds)
    place = to_geocentric(position)
    b_nec = load_reference(None).evaluate(time, *place).total
    qd_latitude = magnetic_coordinates(time, *place)[0]
    aurora = np.exp(-(((np.abs(qd_latitude) - 70) / 4) ** 2)) * random.uniform(0.5, 1.5, len(time))
    across = np.cross(b_nec, [1, 0, 0])
    b_nec += 200 * aurora[:, None] * across / np.linalg.norm(across, axis=1, keepdims=True)
    to_itrf = attitude(seconds)
    b_satellite = (to_itrf.inv() * nec_to_itrf(*place[:2])).apply(b_nec)
    current, warmth = random.normal(size=len(time)), 20 + 5 * np.sin(seconds / 3000)
    mode = np.array(["IDLE", "SCIENCE", "SLEW"])[(seconds // 2000 % 3).astype(int)]
    columns = {"time": time, "current": current, "warmth": warmth, "mode": mode, "aurora": aurora}
    columns |= dict(zip("xyz", position.T, strict=True)) | dict(zip(TRUE, b_nec.T, strict=True))
    columns |= dict(zip(["q1", "q2", "q3", "q4"], to_itrf.as_quat().T, strict=True))
    columns |= dict(zip(TRUE_IN_SATELLITE, b_satellite.T, strict=True))
    for names in SENSORS:
        field = b_satellite * (1 + 1e-4 * (warmth[:, None] - 20)) + random.uniform(-300, 300, 3)
        field += np.outer(current, random.normal(0, 30, 3))
        field += np.outer(mode == "SLEW", random.normal(0, 30, 3))
        reading = 1.01 * Rotation.random(rng=random).apply(field)
        reading += random.normal(0, NOISE_NT, reading.shape)
        columns |= dict(zip(names, reading.T, strict=True))
    return pd.DataFrame(columns)


def make_table(days=1, step=16, start=START):
    return _table(days, step, start).copy()


def add_field(table, field):
    """Let every sensor see this too. It is in the satellite frame."""
    true = np.column_stack([np.ones(len(table)), table[TRUE_IN_SATELLITE]])
    for names in SENSORS:
        table[names] += field @ np.linalg.lstsq(true, table[names])[0][1:]


def celestrak_line(day, kp_tenths, flux=100.0):
    fields = [*day.strftime("%Y %m %d").split(), 2400, 1, *kp_tenths, *[0] * 17, flux, 0, 0]
    return " ".join(map(str, fields))


def wdc_line(day, hours):
    return f"DST{day:%y%m}*{day:%d}  X220   0" + "".join(f"{value:4d}" for value in [*hours, 0])


def write_mission(folder, table=None, text=MISSION, kp_tenths=10, index_days=40):
    """Write the inputs and the mission file, and return the latter."""
    (make_table() if table is None else table).to_parquet(folder / "data.parquet")
    days = pd.date_range("2011-03-01", periods=index_days)
    lines = [celestrak_line(day, [kp_tenths] * 8) for day in days]
    (folder / "kp.txt").write_text("\n".join(["BEGIN OBSERVED", *lines, "END OBSERVED"]))
    (folder / "dst.wdc").write_text("\n".join(wdc_line(day, [-5] * 24) for day in days))
    (folder / "mission.toml").write_text(text)
    return folder / "mission.toml"


def open_release(release):
    months = [xr.load_dataset(path) for path in sorted(release.glob("netcdf/*.nc"))]
    return xr.concat(months, "Timestamp", data_vars="minimal")


def build(folder, table=None, text=MISSION, **options):
    """The release, and its rows as a dataset."""
    folder.mkdir(exist_ok=True)
    release = platmag.build(write_mission(folder, table, text, **options), "0101", folder / "out")
    return release, open_release(release.path)


def errors(product, table):
    """The product minus the true field, row by row."""
    truth = table.drop_duplicates("time").set_index("time").loc[product.Timestamp.values, TRUE]
    difference = product.B_NEC.values - truth.to_numpy()
    assert np.isfinite(difference).all()
    return difference


def rms(values):
    assert np.size(values)
    assert np.isfinite(values).all()
    return float(np.sqrt(np.mean(np.square(values))))
