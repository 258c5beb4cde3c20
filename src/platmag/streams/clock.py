"""A file's time column, as TAI microseconds."""

from collections.abc import Collection

import numpy as np
import pyarrow as pa

from platmag.arrays import Bools, Ints, Times
from platmag.errors import InputError
from platmag.mission.streams import Clock, TimeUnit
from platmag.streams.dates import parse_dates
from platmag.streams.files import DataFile
from platmag.streams.numbers import is_numeric, is_text, required_floats, without_fill
from platmag.times import SECOND_US, TAI_AHEAD_US, utc_to_tai

NO_TIME = np.iinfo(np.int64).min

_MICROSECONDS: dict[TimeUnit, float] = {
    "d": 86_400e6,
    "h": 3_600e6,
    "min": 60e6,
    "s": 1e6,
    "ms": 1e3,
    "us": 1.0,
    "ns": 1e-3,
}
# Clocks that are unset or hold a fill value fall outside these.
_EARLIEST, _LATEST = np.datetime64("1972-01-01"), np.datetime64("2100-01-01")


def read_clock(file: DataFile, clock: Clock, setting: str, fills: Collection[float] = ()) -> Ints:
    """The time of each row, or NO_TIME."""
    names = [file.require(column, setting) for column in clock.columns]
    if not file.rows:
        return np.empty(0, np.int64)
    table = file.read(names, slice(0, file.rows))
    column, leap = table[names[0]], np.zeros(file.rows, bool)
    scale = clock.scale
    if clock.epoch and clock.unit and not pa.types.is_timestamp(column.type):
        time = np.datetime64(clock.epoch, "us") + _counted(file, table, names[0], clock.unit, fills)
    elif counting := file.countings.get(names[0]):
        time = counting.epoch + _counted(file, table, names[0], counting.unit, fills)
        scale = counting.scale or scale
    else:
        time, leap = _dated(file, column, clock, setting)
    if clock.fraction:
        not_zero = [fill for fill in fills if fill]  # every whole second has a fraction of zero
        time = time + _counted(file, table, names[1], clock.fraction.unit, not_zero)
    known = (time >= _EARLIEST) & (time < _LATEST)
    if not known.any():
        raise InputError(
            f"{file.path}: '{clock.column}' gives no time between 1972 and 2100. Correct {setting}."
        )
    if scale is None or scale == "utc":
        tai = utc_to_tai(time) + leap * SECOND_US
    else:
        tai = time.astype(np.int64) + TAI_AHEAD_US[scale]
    return np.where(known, tai + round(clock.offset * SECOND_US), NO_TIME)


def _counted(
    file: DataFile, table: pa.Table, name: str, unit: TimeUnit, fills: Collection[float]
) -> np.typing.NDArray[np.timedelta64]:
    counts = without_fill(required_floats(table[name], file.path, name), fills)
    size_us = _MICROSECONDS[unit]
    known = np.abs(counts) < 1e18 / size_us
    if size_us < 1:
        counts, size_us = counts * size_us, 1
    # Whole units apart from their fractions, so that a far epoch costs no precision.
    whole, fraction = np.divmod(np.where(known, counts, 0), 1)
    microseconds = whole.astype(np.int64) * int(size_us) + np.rint(fraction * size_us).astype(int)
    return np.where(known, microseconds, NO_TIME).astype("m8[us]")


def _dated(
    file: DataFile, column: pa.ChunkedArray, clock: Clock, setting: str
) -> tuple[Times, Bools]:
    if pa.types.is_temporal(column.type) and column.to_numpy().dtype.kind == "M":
        return column.to_numpy().astype("M8[us]"), np.zeros(len(column), bool)
    if is_numeric(column) and not clock.format:
        raise InputError(
            f"{file.path}: '{clock.column}' holds numbers, not dates. Say what they count in "
            f'{setting}, such as {{ column = "{clock.column}", epoch = 1970-01-01T00:00:00, '
            'unit = "s", scale = "utc" }.'
        )
    if pa.types.is_nested(column.type):
        raise InputError(f"{file.path}: '{clock.column}' holds {column.type}. Correct {setting}.")
    text = column if is_text(column) else column.cast(pa.string())
    return parse_dates(text, clock.format, file.path, setting)
