"""A CDF file of rows in time, from any maker."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError, PlatmagError
from platmag.streams.cdf.reader import COUNTINGS, read_layout, read_records
from platmag.streams.formats.variables import Cells
from platmag.times import tai_to_utc

CDF_EPOCH_ZERO = COUNTINGS["CDF_EPOCH"].epoch.astype("M8[ms]")

_TT2000_ZERO_TAI_US = np.datetime64("2000-01-01T11:59:27.816", "us").astype(np.int64)


class CdfSeries:
    def __init__(self, path: Path, remedy: str) -> None:
        self._path, self._remedy = path, remedy
        with self._naming_damage("not a whole CDF file"):
            self._layout = read_layout(path, ["SIMULATED", "REFRADIUS"])
        self.names = set(self._layout.variables)
        self._clock = "EPOCH" if "EPOCH" in self.names else "Timestamp"
        self._stamps = self[self._clock].ravel()

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._cells(name).values

    def time(self) -> Times:
        """NaT for a fill value, and inside a leap second."""
        kind = self._layout.variables[self._clock].type
        if kind == "CDF_EPOCH":
            known = self._stamps > 0
            time = CDF_EPOCH_ZERO + np.rint(np.where(known, self._stamps, 0)).astype("m8[ms]")
        elif kind == "CDF_TIME_TT2000":
            tai_us: Ints = self._stamps // 1000 + _TT2000_ZERO_TAI_US
            time, in_leap_second = tai_to_utc(tai_us)
            known = (tai_us > 0) & ~in_leap_second
        else:
            raise self.error(f"{self._clock} is {kind}, not CDF_EPOCH or CDF_TIME_TT2000")
        return np.where(known, time, np.datetime64("NaT", "ms"))

    def is_set(self, flag: str, harmless: int = 0) -> Bools:
        """False throughout if the file lacks the flag."""
        if flag not in self.names:
            return np.zeros(len(self._stamps), bool)
        values = self[flag].reshape(len(self._stamps), -1)
        return np.asarray(((values != 0) & (values != harmless)).any(axis=1))

    def numbers(self, name: str) -> Floats:
        """A row for each time, with NaN for the variable's fill value."""
        cells = self._cells(name)
        if cells.values.dtype.kind not in "fiu" or len(cells.values) != len(self._stamps):
            raise self.error(f"{name} does not hold numbers for each of {self._clock}")
        return np.where(cells.missing, np.nan, cells.values.astype(float))

    @property
    def is_simulated(self) -> bool:
        return str(self._layout.attributes.get("SIMULATED", "false")).lower() != "false"

    def reference_radius_km(self) -> float:
        attributes = self._layout.attributes | self._layout.variables["GEO_ALT"].attributes
        try:
            return float(str(np.ravel(attributes["REFRADIUS"])[0]).lower().removesuffix("km"))
        except (KeyError, ValueError) as error:
            raise self.error("has no number in the attribute REFRADIUS") from error

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._path}: {cause}. {self._remedy}")

    def _cells(self, name: str) -> Cells:
        if name not in self.names:
            raise self.error(f"has no variable {name}")
        with self._naming_damage(f"{name} is damaged or cut short"):
            return read_records(self._path, [name])[name]

    @contextmanager
    def _naming_damage(self, cause: str) -> Iterator[None]:
        try:
            yield
        except PlatmagError:
            raise
        except Exception as error:
            raise self.error(cause) from error
