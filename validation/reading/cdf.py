"""A CDF file of rows in time, from any maker."""

from pathlib import Path
from typing import Any

import cdflib  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.times import tai_to_utc

CDF_EPOCH_ZERO = np.datetime64("0000-01-01", "ms")

_TT2000_ZERO_TAI_US = np.datetime64("2000-01-01T11:59:27.816", "us").astype(np.int64)


class Cdf:
    def __init__(self, path: Path, remedy: str) -> None:
        self._path, self._remedy = path, remedy
        try:
            self._file = cdflib.CDF(path)
            info = self._file.cdf_info()
        except Exception as error:  # a damaged file raises many kinds
            raise self.error("not a whole CDF file") from error
        self.names = {*info.zVariables, *info.rVariables}
        self._clock = "EPOCH" if "EPOCH" in self.names else "Timestamp"
        self._stamps = self[self._clock].ravel()

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.names:
            raise self.error(f"has no variable {name}")
        try:
            empty = self._file.varinq(name).Last_Rec < 0
            return np.empty(0) if empty else np.atleast_1d(self._file.varget(name))
        except Exception as error:
            raise self.error(f"{name} is damaged or cut short") from error

    def time(self) -> Times:
        """NaT for a fill value, and inside a leap second."""
        kind = self._file.varinq(self._clock).Data_Type_Description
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
        values = self[name]
        if values.dtype.kind not in "fiu" or len(values) != len(self._stamps):
            raise self.error(f"{name} does not hold numbers for each of {self._clock}")
        fill = np.ravel(self._file.varattsget(name).get("FILLVAL", []))
        return np.where(np.isin(values, fill), np.nan, values.astype(float))

    @property
    def is_simulated(self) -> bool:
        labels = {name.lower(): text for name, text in self._file.globalattsget().items()}
        return str(labels.get("simulated", ["false"])[0]).lower() != "false"

    def reference_radius_km(self) -> float:
        attributes = self._file.globalattsget() | self._file.varattsget("GEO_ALT")
        try:
            return float(str(np.ravel(attributes["REFRADIUS"])[0]).lower().removesuffix("km"))
        except (KeyError, ValueError) as error:
            raise self.error("has no number in the attribute REFRADIUS") from error

    def error(self, cause: str) -> InputError:
        return InputError(f"{self._path}: {cause}. {self._remedy}")
