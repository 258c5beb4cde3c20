"""netCDF files, classic or 4: the variables that run along the time variable's dimension."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy.io import netcdf_file

from platmag.errors import InputError
from platmag.mission.streams import TimeUnit
from platmag.streams.files import Counting, choose_column, naming_damage
from platmag.streams.formats.variables import Cells, VariableFile, equal_to_any

_UNITS: dict[str, TimeUnit] = {
    "days?|d": "d",
    "hours?|hrs?|h": "h",
    "minutes?|mins?": "min",
    "seconds?|secs?|s": "s",
    "milliseconds?|msecs?|ms": "ms",
    "microseconds?|usecs?|us": "us",
    "nanoseconds?|ns": "ns",
}
_CALENDARS = ("standard", "gregorian", "proleptic_gregorian", "tai")
_ONLY_A_DIMENSION = "This is a netCDF dimension but not"


class NetcdfFile(VariableFile):
    kind = "netCDF"

    def __init__(self, path: Path, time_column: str, setting: str) -> None:
        with naming_damage(path, self.kind), _variables(path) as variables:
            names = [name for name in variables if _holds_values(variables[name])]
            time = choose_column(path, time_column, names, setting)
            rows = _shape(variables[time])[0]
            shapes = {name: _shape(variables[name]) for name in names}
            self._axes = {
                name: shape.index(rows) for name, shape in shapes.items() if rows in shape
            }
            countings = {name: _counting(variables[name]) for name in self._axes}
            calendar = _text(variables[time], "calendar").lower()
        if calendar and calendar not in _CALENDARS:
            raise InputError(
                f"{path}: '{time}' uses the calendar '{calendar}'. Save the times in the standard "
                "calendar."
            )
        records = {
            name: shapes[name][:axis] + shapes[name][axis + 1 :]
            for name, axis in self._axes.items()
        }
        super().__init__(path, records, rows)
        self.countings = {name: counting for name, counting in countings.items() if counting}

    def _records(self, variables: list[str], rows: slice) -> dict[str, Cells]:
        with _variables(self.path) as found:
            return {name: _cells(found[name], self._axes[name], rows) for name in variables}


@contextmanager
def _variables(path: Path) -> Iterator[Mapping[str, Any]]:
    """Read directly: h5netcdf and xarray take seconds to open a file of 2,000 variables."""
    if h5py.is_hdf5(path):
        with h5py.File(path, "r", locking=False) as file:
            yield file
    else:
        with netcdf_file(str(path), mmap=True) as classic:
            try:
                yield classic.variables
            finally:
                classic.variables.clear()  # they hold the file open


def _attribute(variable: Any, name: str, default: Any = None) -> Any:
    if isinstance(variable, h5py.Dataset):
        return variable.attrs.get(name, default)
    return getattr(variable, name, default)


def _text(variable: Any, name: str) -> str:
    value = np.ravel(_attribute(variable, name, ""))[0]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _dtype(variable: Any) -> np.dtype[Any]:
    dtype: np.dtype[Any] = (variable if isinstance(variable, h5py.Dataset) else variable.data).dtype
    return dtype


def _holds_values(variable: Any) -> bool:
    if isinstance(variable, h5py.Group | h5py.Datatype) or not variable.shape:
        return False
    readable = _dtype(variable).kind in "fiubS" or h5py.check_string_dtype(_dtype(variable))
    return bool(readable) and not _text(variable, "NAME").startswith(_ONLY_A_DIMENSION)


def _is_letters(variable: Any) -> bool:
    """Text as an array of single characters."""
    return _dtype(variable) == "S1" and len(variable.shape) > 1


def _shape(variable: Any) -> tuple[int, ...]:
    return tuple(variable.shape[:-1] if _is_letters(variable) else variable.shape)


def _counting(variable: Any) -> Counting | None:
    """From CF's "seconds since 2000-01-01"."""
    counted, _, origin = _text(variable, "units").strip().partition(" since ")
    for spelling, unit in _UNITS.items():
        if origin and re.fullmatch(spelling, counted.strip().lower()):
            epoch = pd.to_datetime(origin, utc=True, errors="coerce", yearfirst=True)
            if not pd.isna(epoch):
                on_tai = _text(variable, "calendar").lower() == "tai"
                start = epoch.tz_localize(None).to_datetime64().astype("M8[us]")
                return Counting(start, unit, "tai" if on_tai else None)
    return None


def _cells(variable: Any, axis: int, rows: slice) -> Cells:
    values = np.moveaxis(np.array(variable[(slice(None),) * axis + (rows,)]), axis, 0)
    if _is_letters(variable):
        values = np.ascontiguousarray(values).view(f"S{values.shape[-1]}")
    fills = [_attribute(variable, name) for name in ("_FillValue", "missing_value")]
    missing = equal_to_any(values, fills)
    if values.dtype.kind == "i" and _text(variable, "_Unsigned").lower() == "true":
        values = values.view(values.dtype.str.replace("i", "u"))
    scale, offset = _attribute(variable, "scale_factor", 1), _attribute(variable, "add_offset", 0)
    if scale != 1 or offset != 0:
        values = values.astype(float) * scale + offset
    return Cells(values, missing)
