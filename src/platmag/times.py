"""Time scales.

Products carry UTC as ``datetime64[ms]``. Streams are interpolated on TAI, which has no leap
seconds, held as whole microseconds since 1970-01-01T00:00:00 TAI.
"""

from collections.abc import Iterator
from functools import cache
from typing import Literal

import erfa
import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times

SECOND_US = 1_000_000
DAY_US = 86_400 * SECOND_US
UNIX_EPOCH_JD = 2_440_587.5
TAI_AHEAD_US = {"tai": 0, "gps": 19 * SECOND_US, "tt": -32_184_000}
_MJD2000_ZERO = np.datetime64("2000-01-01T00:00:00", "ms")


def mjd2000(time: Times) -> Floats:
    """Days since 2000-01-01T00:00 UTC."""
    days: Floats = (time - _MJD2000_ZERO) / np.timedelta64(1, "D")
    return days


def from_mjd2000(days: Floats | float) -> Times:
    time: Times = _MJD2000_ZERO + np.round(np.asarray(days) * 86_400_000.0).astype("m8[ms]")
    return time


def periods(time: Times, unit: Literal["D", "M"]) -> Iterator[tuple[np.datetime64, slice]]:
    """Each day or month that sorted times touch, with its rows."""
    if not len(time):
        return
    starts = np.arange(time[0].astype(f"M8[{unit}]"), time[-1].astype(f"M8[{unit}]") + 2)
    edges = np.searchsorted(time, starts.astype(time.dtype))
    for start, first, last in zip(starts, edges[:-1], edges[1:], strict=False):
        if last > first:
            yield start, slice(int(first), int(last))


@cache
def _leap_table() -> tuple[Ints, Ints]:
    """When TAI - UTC changed (UTC microseconds), and its value from then on."""
    table = erfa.leap_seconds.get()
    table = table[table["year"] >= 1972]
    months = ((table["year"] - 1970) * 12 + table["month"] - 1).astype("M8[M]")
    return months.astype("M8[us]").astype(np.int64), table["tai_utc"].astype(np.int64) * SECOND_US


def utc_to_tai(time: Times) -> Ints:
    """TAI microseconds of UTC times, which may have any resolution."""
    changes, offsets = _leap_table()
    utc_us = time.astype("M8[us]").astype(np.int64)
    return utc_us + offsets[np.searchsorted(changes[1:], utc_us, side="right")]


def tai_to_utc(tai_us: Ints) -> tuple[Times, Bools]:
    """UTC of TAI microseconds, and which lie inside a leap second (those read 23:59:59.x)."""
    changes, offsets = _leap_table()
    era = _era(tai_us)
    utc_us = tai_us - offsets[era]
    return (utc_us // 1000).astype("M8[ms]"), (era > 0) & (utc_us < changes[era])


def tai_minus_utc_us(tai_us: Ints) -> Ints:
    return _leap_table()[1][_era(tai_us)]


def _era(tai_us: Ints) -> Ints:
    changes, offsets = _leap_table()
    return np.searchsorted(changes[1:] + offsets[:-1], tai_us, side="right")


def julian_date(time_us: Ints) -> tuple[Floats, Floats]:
    """In two parts, as ERFA takes it, of microseconds since 1970 on any scale."""
    days, rest_us = np.divmod(time_us, DAY_US)
    return days + UNIX_EPOCH_JD, rest_us / DAY_US
