"""Reads a simulated mission, and fits it, without any of the producer's code."""

import json
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import xarray as xr
from scipy.spatial.transform import Rotation, Slerp

from platmag.indices import read_dst, read_kp


def read_stream(directory, stream):
    files = sorted(directory.glob(f"{stream}_*.parquet"))
    return pd.concat(map(pd.read_parquet, files), ignore_index=True).set_index("time")


def seconds(time):
    return np.asarray(time, "M8[ms]").astype(np.int64) / 1000


def nec_axes(latitude, longitude):
    """Rows are north, east and centre in ITRF."""
    lat, lon = np.radians(latitude), np.radians(longitude)
    up = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)
    east = np.stack([-np.sin(lon), np.cos(lon), 0 * lon], -1)
    return np.stack([np.cross(up, east), east, -up], axis=1)


def rms(values):
    assert values.size
    assert np.isfinite(values).all()
    return float(np.sqrt(np.mean(values**2)))


@dataclass
class Aligned:
    """Everything on the magnetometers' times."""

    truth: xr.Dataset
    roles: pd.DataFrame
    readings: np.ndarray
    features: pd.DataFrame
    nec_to_satellite: np.ndarray
    complete: np.ndarray
    kp: np.ndarray
    dst: np.ndarray

    def in_satellite_frame(self, name):
        return np.einsum("nij,nj->ni", self.nec_to_satellite, self.truth[name].values)

    @property
    def latitude(self):
        return self.truth.QDLatitude.values

    @property
    def good(self):
        return self.complete & (self.truth.SPIKE.values + self.truth.BAD_ATTITUDE.values == 0)

    @property
    def quiet(self):
        return (self.kp <= 2) & (np.abs(self.dst) <= 30)

    @property
    def held_out(self):
        time = seconds(self.truth.Timestamp)
        return (time - time[0]) // 86400 % 5 == 2

    def columns(self, names):
        """Their features; a state has one for each of its values."""
        return self.features.loc[:, [c.split("=")[0] in names for c in self.features]].to_numpy()


def align(directory):
    truth = xr.load_dataset(directory / "truth.nc")
    time = seconds(truth.Timestamp)
    attitude = read_stream(directory, "attitude")
    to_itrf = Slerp(seconds(attitude.index), Rotation.from_quat(attitude.to_numpy(copy=True)))(time)
    axes = nec_axes(truth.Latitude.values, truth.Longitude.values)
    complete = _bracketed(time, seconds(attitude.index), 8)

    features = {}
    for stream, step in (("hk", 16), ("thermal", 128)):
        table = read_stream(directory, stream)
        known = seconds(table.index)
        complete &= _bracketed(time, known, step)
        for name in table.columns[table.isna().mean() < 0.2]:
            features[name] = np.interp(time, known, table[name].fillna(table[name].mean()))
    states = pd.get_dummies(read_stream(directory, "states").astype(str), prefix_sep="=")
    last = np.searchsorted(seconds(states.index), time, side="right") - 1
    features |= {name: states[name].to_numpy(float)[last] for name in states}

    return Aligned(
        truth,
        pd.DataFrame(json.loads((directory / "roles.json").read_text())["columns"]).T,
        read_stream(directory, "mag").to_numpy(),
        pd.DataFrame(features),
        np.einsum("nki,njk->nij", to_itrf.as_matrix(), axes),
        complete,
        read_kp(directory.glob("*SW-All.txt")).at(truth.Timestamp.values),
        read_dst(directory.glob("*.wdc")).at(truth.Timestamp.values),
    )


def _bracketed(time, known, step):
    after = np.clip(np.searchsorted(known, time), 1, len(known) - 1)
    return known[after] - known[after - 1] <= step


def powers(values, degrees):
    """Every product of the columns, of the given degrees."""
    choices = (combinations_with_replacement(range(values.shape[1]), d) for d in degrees)
    return np.column_stack([values[:, c].prod(axis=1) for choice in choices for c in choice])


def fit(data, extra, weights):
    """Ridge from the readings and `extra` to the reference, on quiet training days.

    Returns the calibrated field minus the truth, in the satellite frame.
    """
    design = np.column_stack([data.readings, *extra])
    design = design[:, np.ptp(design, axis=0) > 0]
    design -= design.mean(axis=0)
    design = np.column_stack([design / design.std(axis=0), np.ones(len(design))])
    weights = weights * (data.good & data.quiet & ~data.held_out)
    weighted = design.T * weights / weights.sum()
    penalty = np.diag([0] * 9 + [1e-6] * (design.shape[1] - 10) + [0])
    target = data.in_satellite_frame("B_REF_NEC")
    solution = np.linalg.solve(weighted @ design + penalty, weighted @ target)
    return design @ solution - data.in_satellite_frame("B_NEC")


def low_latitude_error(data, error):
    return rms(error[data.good & data.held_out & (np.abs(data.latitude) < 50)])


def polar_share_kept(data, error, hemisphere):
    rows = data.good & data.held_out & (hemisphere * data.latitude > 60)
    signal = data.in_satellite_frame("B_POLAR_NEC")[rows]
    return 1 + np.sum(error[rows] * signal) / np.sum(signal**2)


def hand_picked_fit(data):
    roles = data.roles
    picked = roles.index[roles.group.isin(["magnetorquer", "array", "battery", "temperature"])]
    return fit(data, [data.columns(picked)], np.abs(data.latitude) < 50)


def ridge_on_all_features(data):
    """With the paper's latitude weights."""
    weights = np.array([1, 1 / 4, 1 / 160])[np.digitize(np.abs(data.latitude), [50, 60])]
    usable = data.roles.index[~data.roles.role.isin(["magnetometer copy", "star tracker"])]
    return fit(data, [data.columns(usable), _cubic(data)], weights)


def informed_fit(data):
    """Knows the causes, and which of them act together."""
    one = data.features
    field = data.readings.reshape(-1, 3, 3).mean(axis=1) / 5e4
    time = seconds(data.truth.Timestamp)
    age = np.interp(time, time[[0, -1]], [-1, 1])[:, None]
    warmth = data.columns(["FGM1_TEMP", "FGM2_TEMP", "FGM3_TEMP"])
    warmth = warmth - warmth.mean(axis=0)
    solenoid = np.sqrt(one.IPA_THRUST.clip(0) * (1 - one["DFACS_MODE=COAST"]))
    extra = [
        data.columns(data.roles.index[data.roles.role == "cause"]),
        _cubic(data),
        data.columns(["MTR1_CURRENT", "MTR2_CURRENT", "MTR3_CURRENT"]) ** 3,
        powers(age, (1, 2, 3)),
        warmth**2,
        *(field * factor[:, None] for factor in (*warmth.T, *age.T)),
        solenoid,
        solenoid * one.IPA_TEMP,
        one.BAT_CURRENT.abs(),
        one.SA1_CURRENT * one["PCU_REGULATOR=B"],
        one["HTR1_STATE=1"] * one["DFACS_MODE=DRAG_FREE"],
    ]
    return fit(data, extra, np.abs(data.latitude) < 50)


def _cubic(data):
    return powers(data.readings.reshape(-1, 3, 3).mean(axis=1) / 5e4, (2, 3))
