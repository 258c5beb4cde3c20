"""One month of a release: its daily CDF files and its netCDF file."""

from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import numpy as np

from platmag.arrays import Times
from platmag.producer.release.cdf import write_cdf
from platmag.producer.release.netcdf import write_netcdf
from platmag.product.identity import Identity
from platmag.product.schema import VARIABLES, FileKind, Variable
from platmag.times import periods


def write_month(
    folder: Path, identity: Identity, time: Times, values: Mapping[str, np.ndarray]
) -> None:
    """Write one calendar month's rows. `values` holds every variable of the schema, by name."""
    time = time.astype("M8[ms]", copy=False)
    if not len(time) or not np.all(time[1:] > time[:-1]):
        raise ValueError("A month needs at least one row, and strictly increasing times")
    if time[0].astype("M8[M]") != time[-1].astype("M8[M]"):
        raise ValueError(f"{time[0]} and {time[-1]} are not in one month")
    stored = {v.name: _as_stored(v, values[v.name], len(time)) for v in VARIABLES}

    write_netcdf(_prepared(folder / identity.netcdf_path(time[0])), identity, time, stored)
    for day, rows in periods(time, "D"):
        of_day = {name: array[rows] for name, array in stored.items()}
        for kind in get_args(FileKind):
            path = _prepared(folder / identity.cdf_path(kind, day))
            write_cdf(path, identity, kind, time[rows], of_day)


def _as_stored(variable: Variable, array: np.ndarray, rows: int) -> np.ndarray:
    shape = (rows, len(variable.axis.labels)) if variable.axis else (rows,)
    if array.shape != shape:
        raise ValueError(f"{variable.name} has shape {array.shape}, not {shape}")
    return np.ascontiguousarray(array.astype(variable.dtype, casting="same_kind", copy=False))


def _prepared(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # left by a worker that died, whose task is now done again
    return path
