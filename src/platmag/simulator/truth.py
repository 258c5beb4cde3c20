"""truth.nc: what the magnetometers would have read if they were perfect."""

from dataclasses import dataclass
from pathlib import Path

import h5netcdf
import numpy as np

from platmag.arrays import Bools
from platmag.simulator.nature import TrueField
from platmag.simulator.plan import LABEL, Plan
from platmag.simulator.sensors import NOISE_FLOOR_NT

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


@dataclass(frozen=True)
class TruthRows:
    field: TrueField
    spike: Bools
    bad_attitude: Bools
    received: Bools
    """The rows that are in the magnetometers' files."""


def create_truth(path: Path, plan: Plan) -> None:
    with h5netcdf.File(path, "w") as file:
        file.attrs.update(
            simulated=LABEL, noise_floor=NOISE_FLOOR_NT, arguments=plan.model_dump_json()
        )
        file.dimensions = {"Timestamp": None, "NEC": 3}
        for name, (dtype, units, meaning) in _VARIABLES.items():
            rank = 2 if name.endswith("_NEC") else 1
            variable = file.create_variable(
                name,
                ("Timestamp", "NEC")[:rank],
                dtype,
                chunks=(_CHUNK_ROWS, 3)[:rank],
                shuffle=True,
                compression="gzip",
                compression_opts=1,
            )
            variable.attrs.update(units=units, long_name=meaning)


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
    with h5netcdf.File(path, "a") as file:
        written = file.dimensions["Timestamp"].size
        file.resize_dimension("Timestamp", written + int(keep.sum()))
        for name, (dtype, _, _) in _VARIABLES.items():
            file[name][written:] = values[name][keep].astype(dtype)
