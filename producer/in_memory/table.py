"""The arguments of `fit` and `predict`, checked and put in the order of time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

import numpy as np
import pandas as pd

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.streams.numbers import without_fill
from platmag.times import utc_to_tai


class CalibratorInputError(InputError, ValueError):
    """scikit-learn's tools expect a ValueError."""


@dataclass(frozen=True)
class TimedTable:
    frame: pd.DataFrame
    """As it was given, with text for names."""
    order: Ints
    """Of the frame's rows in time. The other fields are in this order."""
    time: Times
    distinct_time: Times
    """Rises strictly: rows of one time are a microsecond apart, so each keeps its own values."""
    readings: Floats
    """Shape (rows, sensors, 3); NaN where a sensor gave none."""

    @staticmethod
    def of(frame: object, sensors: list[list[str]]) -> "TimedTable":
        if not isinstance(frame, pd.DataFrame):
            raise CalibratorInputError(
                f"X is a {type(frame).__name__}. Give a pandas DataFrame indexed by time; in a "
                'Pipeline, call set_output(transform="pandas").'
            )
        time, frame = _times(frame.index), frame.rename(columns=str)
        if twice := [name for name, count in Counter(frame.columns).items() if count > 1]:
            raise CalibratorInputError(f"X has two columns named '{twice[0]}'. Rename or drop one.")
        names = [name for sensor in sensors for name in sensor]
        require_columns(frame, names, "`sensors` names")
        flat = np.column_stack([_numbers(frame[name], f"'{name}' of X") for name in names])
        order = np.lexsort([*flat.T, time]) if frame.index.has_duplicates else time.argsort()
        readings = flat[order].reshape(len(time), len(sensors), 3)
        readings[np.isnan(readings).any(axis=2)] = np.nan
        apart = np.arange(len(time)).astype("m8[us]")
        distinct_time = np.maximum.accumulate(time[order] - apart) + apart
        return TimedTable(frame, order, time[order], distinct_time, readings)

    @cached_property
    def tai_us(self) -> Ints:
        return utc_to_tai(self.distinct_time)

    def column(self, name: str) -> pd.Series:
        return self.frame[name].iloc[self.order]

    @property
    def has_reading(self) -> Bools:
        return np.asarray(np.isfinite(self.readings).any(axis=(1, 2)))


def checked_sensors(sensors: object) -> list[list[str]]:
    table = np.array(sensors, object)
    if table.ndim != 2 or table.shape[1] != 3 or not len(table):
        raise CalibratorInputError(
            f"`sensors` is {sensors!r}. Give a list with three column names for each sensor, such "
            'as [["Bx", "By", "Bz"]].'
        )
    names = [[str(name) for name in sensor] for sensor in table]
    if len({name for sensor in names for name in sensor}) < table.size:
        raise CalibratorInputError("`sensors` names a column twice. Give each axis its own.")
    return names


def checked_reference(y: object, rows: int) -> Floats:
    """In the shape that it was given, with NaN in its gaps."""
    shapes = f"Give the reference in nT, of shape ({rows}, 3), or ({rows},) for its strength."
    if y is None:
        raise CalibratorInputError(f"y is missing. {shapes}")
    values = np.asarray(y)
    if values.shape not in [(rows,), (rows, 1), (rows, 3)]:
        raise CalibratorInputError(f"y has shape {values.shape}. {shapes}")
    reference = _numbers(pd.Series(values.ravel()), "y").reshape(values.shape)
    if values.size == rows and np.sum(reference < 0) > rows / 10:
        raise CalibratorInputError(f"y is often negative, so it is no strength. {shapes}")
    return reference


def require_columns(frame: pd.DataFrame, names: Iterable[str], user: str) -> None:
    for name in names:
        if name not in frame.columns:
            close = get_close_matches(name, list(frame.columns), 1)
            remedy = f"Add it, or did you mean '{close[0]}'?" if close else "Add it."
            raise CalibratorInputError(f"X has no column '{name}', which {user}. {remedy}")


def read_cells(column: pd.Series) -> tuple[Floats, Bools]:
    """The numbers, with NaN elsewhere, and which cells hold something else."""
    plain = column if pd.api.types.is_numeric_dtype(column) else column.astype(object)
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(float, na_value=np.nan)
    return without_fill(numbers, ()), np.isnan(numbers) & column.notna().to_numpy()


def _numbers(column: pd.Series, label: str) -> Floats:
    numbers, is_word = read_cells(column)
    if is_word.any():
        raise CalibratorInputError(
            f"{label} holds '{str(column[is_word].iloc[0])[:40]}', which is not a number. "
            "Put NaN where there is none."
        )
    return numbers


def _times(index: pd.Index) -> Times:
    """In UTC, which a naive index is taken for."""
    if not isinstance(index, pd.DatetimeIndex):
        raise CalibratorInputError(
            f"X is indexed by {index.dtype}, not by time. Give it a DatetimeIndex, as with "
            'X.set_index(pd.to_datetime(X.pop("time"))).'
        )
    if index.hasnans:
        raise CalibratorInputError("X has rows without a time (NaT). Drop them.")
    return (index.tz_convert(None) if index.tz else index).to_numpy().astype("M8[us]")
