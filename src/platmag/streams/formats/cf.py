"""What the CF conventions make of a netCDF variable's numbers: values, gaps and times."""

import re
from typing import Any

import cftime
import netCDF4
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from platmag.arrays import Bools
from platmag.mission.streams import TimeUnit
from platmag.streams.files import Counting
from platmag.streams.formats.variables import Cells, equal_to_any

_JULIAN_BEFORE_1582 = ("standard", "gregorian")
CALENDARS = (*_JULIAN_BEFORE_1582, "proleptic_gregorian", "tai")

_UNITS: dict[str, TimeUnit] = {
    "days?|d": "d",
    "hours?|hrs?|h": "h",
    "minutes?|mins?": "min",
    "seconds?|secs?|s": "s",
    "milliseconds?|millisecs?|msecs?|ms": "ms",
    "microseconds?|microsecs?|usecs?|us": "us",
    "nanoseconds?|ns": "ns",
}
_CF_DATE = r"\d{1,4}-\d\d?-\d\d?([ T]\d\d?:\d\d?(:\d\d?(\.\d+)?)?)?( ?(Z|UTC|[+-]\d\d:\d\d))?"
_USED = {"_FillValue", "missing_value", "valid_range", "valid_min", "valid_max"}
_USED |= {"scale_factor", "add_offset", "_Unsigned"}


def cf_counting(units: str, calendar: str) -> Counting | None:
    """From "seconds since 2000-01-01". Only the origin is decoded, so the counts stay exact."""
    counted, _, origin = " ".join(units.split()).partition(" since ")
    unit = next((_UNITS[each] for each in _UNITS if re.fullmatch(each, counted.lower())), None)
    if not (unit and origin):
        return None
    days = "standard" if calendar in _JULIAN_BEFORE_1582 else "proleptic_gregorian"
    try:
        if not re.fullmatch(_CF_DATE, origin):  # cftime would drop what it does not understand
            origin = pd.to_datetime(origin, utc=True, yearfirst=True).isoformat()
        start = cftime.num2date(0, f"seconds since {origin}", days)
    except ValueError:
        return None
    epoch = int(cftime.date2num(start, "microseconds since 1970-01-01", days))
    return Counting(np.datetime64(epoch, "us"), unit, "tai" if calendar == "tai" else None)


def cf_cells(variable: "netCDF4.Variable[Any]", index: tuple[slice, ...]) -> Cells:
    """Unpacked, and missing where a value is a fill or out of range."""
    masked = variable[index]
    values, missing = np.ma.getdata(masked), np.ma.getmaskarray(masked)
    attributes = {name: variable.getncattr(name) for name in variable.ncattrs() if name in _USED}
    is_packed = "scale_factor" in attributes or "add_offset" in attributes
    if is_packed:  # netCDF4 unpacks in the attributes' type, and float32 would round a time
        variable.set_auto_maskandscale(False)
        values = variable[index]
        if str(attributes.get("_Unsigned")).lower() == "true":
            values = values.view(values.dtype.str.replace("i", "u"))
    # netCDF4 passes over what the variable's type cannot hold, such as -999.9 for a float32.
    foreign = {
        name: value
        for name, value in attributes.items()
        if isinstance(value, np.number | np.ndarray) and value.dtype.type != variable.dtype.type
    }
    if foreign:
        fills = [foreign.get("_FillValue"), foreign.get("missing_value")]
        missing = missing | equal_to_any(values, fills)
        if not is_packed:  # or else such limits may be meant for the unpacked values
            missing = missing | _out_of_range(values, foreign)
    scale, offset = attributes.get("scale_factor", 1), attributes.get("add_offset", 0)
    if scale != 1 or offset != 0:
        values = values.astype(float) * scale + offset
    return Cells(values, missing)


def _out_of_range(values: NDArray[Any], attributes: dict[str, Any]) -> Bools:
    ends = [attributes.get("valid_min", -np.inf), attributes.get("valid_max", np.inf)]
    limits = np.ravel(attributes.get("valid_range", ends))
    if len(limits) != 2:
        return np.zeros(values.shape, bool)
    lowest, highest = limits.astype(values.dtype) if values.dtype.kind == "f" else limits
    return np.asarray((values < lowest) | (values > highest))
