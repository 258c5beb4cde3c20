"""truth.nc: what the magnetometers would have read if they were perfect."""

import json
from dataclasses import dataclass
from pathlib import Path

import netCDF4
import numpy as np

from platmag.arrays import Bools, Floats
from platmag.simulator.effects.base import SpacecraftEffect
from platmag.simulator.nature import TrueField
from platmag.simulator.plan import LABEL, Plan
from platmag.simulator.sensors import NOISE_FLOOR_NT
from platmag.threads import NETCDF_LOCK

_CHUNK_ROWS = 8192
_VARIABLES = {
    "Timestamp": ("i8", "milliseconds since 1970-01-01", "UTC"),
    "Latitude": ("f8", "degrees", "Geocentric latitude"),
    "Longitude": ("f8", "degrees", "Longitude"),
    "Radius": ("f8", "m", "Geocentric radius"),
    "QDLatitude": ("f4", "degrees", "Quasi-dipole latitude"),
    "MLT": ("f4", "h", "Magnetic local time"),
    "B_NEC": ("f8", "nT", "True field: the sum of the other four"),
    "B_REF_NEC": ("f8", "nT", "The mission's reference field"),
    "B_POLAR_NEC": ("f4", "nT", "Field-aligned currents"),
    "B_DAY_NEC": ("f4", "nT", "Sq and the equatorial electrojet"),
    "B_STORM_NEC": ("f4", "nT", "Partial ring current"),
    "SPIKE": ("u1", "1", "1 where a sensor has a spike"),
    "BAD_ATTITUDE": ("u1", "1", "1 where the attitude files are wrong"),
}
_ON = ("i1", "1", "0 where this effect is off")


@dataclass(frozen=True)
class TruthRows:
    field: TrueField
    spike: Bools
    bad_attitude: Bools
    on: dict[str, Floats]
    """By the name of each effect that is on only part of the time."""
    received: Bools
    """The rows that are in the magnetometers' files."""


def create_truth(path: Path, plan: Plan, effects: dict[str, SpacecraftEffect]) -> None:
    with NETCDF_LOCK, netCDF4.Dataset(path, "w") as file:
        file.simulated, file.noise_floor, file.arguments = LABEL, NOISE_FLOOR_NT, plan.arguments
        file.effects = json.dumps({name: effect.parameters for name, effect in effects.items()})
        file.createDimension("Timestamp", None)
        file.createDimension("NEC", 3)


def append_truth(path: Path, rows: TruthRows) -> None:
    field, keep = rows.field, rows.received
    values: dict[str, np.ndarray] = {
        "Timestamp": field.time.astype(np.int64),
        "Latitude": field.latitude,
        "Longitude": field.longitude,
        "Radius": field.radius_km * 1000,
        "QDLatitude": field.qd_latitude,
        "MLT": field.mlt,
        "B_NEC": field.b_nec,
        "B_REF_NEC": field.reference,
        "B_POLAR_NEC": field.polar,
        "B_DAY_NEC": field.daytime,
        "B_STORM_NEC": field.storm,
        "SPIKE": rows.spike,
        "BAD_ATTITUDE": rows.bad_attitude,
    }
    values |= {f"ON_{name}": state for name, state in rows.on.items()}
    with NETCDF_LOCK, netCDF4.Dataset(path, "a") as file:
        written = file.dimensions["Timestamp"].size
        for name, array in values.items():
            if name not in file.variables:
                _create_variable(file, name, array.ndim)
            file[name][written : written + int(keep.sum())] = array[keep].astype(file[name].dtype)


def _create_variable(file: netCDF4.Dataset, name: str, rank: int) -> None:
    dtype, units, meaning = _VARIABLES.get(name, _ON)
    variable = file.createVariable(
        name,
        dtype,
        ("Timestamp", "NEC")[:rank],
        chunksizes=(_CHUNK_ROWS, 3)[:rank],
        compression="zlib",
        complevel=1,
    )
    variable.setncatts({"units": units, "long_name": meaning})
