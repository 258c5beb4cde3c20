"""A science-grade satellite's CDF files, in Swarm's layout or in GFZ's own for CHAMP."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cdflib  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.frames import lengths
from platmag.streams.neighbours import first_usable
from platmag.streams.stream import typical_step_us
from platmag.times import tai_to_utc

CDF_EPOCH_ZERO = np.datetime64("0000-01-01", "ms")

_TT2000_ZERO_TAI_US = np.datetime64("2000-01-01T11:59:27.816", "us").astype(np.int64)
_REMEDY = "Give CHAMP or Swarm CDF files, or leave it out of `files` in [conjunctions]."
_STRENGTH_RANGE_NT = (5_000, 100_000)
_RADIUS_RANGE_KM = (6_400, 10_000)


@dataclass(frozen=True)
class Observations:
    """The unflagged rows of a file, in order of time."""

    time: Times
    latitude: Floats
    longitude: Floats
    radius_km: Floats
    field: Floats
    """In nT: north, east and centre, (n, 3); or, from a file with no vector, strength, (n, 1)."""


class CompanionFile:
    """Opening reads only the times."""

    def __init__(self, path: Path) -> None:
        self.path = path
        cdf = _Cdf(path)
        time = cdf.time()
        time = np.sort(time[~np.isnat(time)])
        self.step_us = typical_step_us([time.astype("M8[us]").astype(np.int64)])
        self._span = time[[0, -1]] if len(time) else None

    def overlaps(self, first: np.datetime64, last: np.datetime64) -> bool:
        return self._span is not None and bool(self._span[0] <= last and self._span[1] >= first)

    def read(self) -> Observations:
        cdf = _Cdf(self.path)
        time = cdf.time()
        if "NEC_VEC" in cdf.names:
            latitude, longitude, field = cdf["GEO_LAT"], cdf["GEO_LON"], cdf["NEC_VEC"]
            radius_km = cdf["GEO_ALT"].astype(float) + cdf.reference_radius_km()
            flagged = cdf.is_set("FGM_FLAGS")
        else:
            latitude, longitude, radius_km = cdf["Latitude"], cdf["Longitude"], cdf["Radius"] / 1e3
            is_vector = "B_NEC" in cdf.names or "F" not in cdf.names
            field = cdf["B_NEC" if is_vector else "F"]
            flagged = _swarm_flagged(cdf) if is_vector else cdf.is_set("Flags_F")
        field = field.reshape(len(time), -1).astype(float)
        usable = ~flagged & ~np.isnat(time) & (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)
        usable &= _within(lengths(field), _STRENGTH_RANGE_NT) & _within(radius_km, _RADIUS_RANGE_KM)
        order = np.argsort(time, kind="stable")
        rows = order[first_usable(time[order].astype(np.int64), usable[order])]
        latitude, longitude, radius_km = np.array([latitude, longitude, radius_km], float)[:, rows]
        return Observations(time[rows], latitude, longitude, radius_km, field[rows])


def _swarm_flagged(cdf: "_Cdf") -> Bools:
    # Swarm C has lost its scalar instrument, and says so in Flags_F and in Flags_B on every row.
    no_scalar = "Flags_F" in cdf.names and bool((cdf["Flags_F"] == 255).all())
    flagged = cdf.is_set("Flags_B", harmless=int(no_scalar))
    flagged |= cdf.is_set("Flags_Platform", harmless=1)  # a valve is open, and no thruster fires
    return flagged | cdf.is_set("Flags_q") | cdf.is_set("Flags_Position")


def _within(values: Floats, limits: tuple[float, float]) -> Bools:
    return (values > limits[0]) & (values < limits[1])


class _Cdf:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = cdflib.CDF(path)
            info = self._file.cdf_info()
        except Exception as error:  # a damaged file raises many kinds
            raise self._error("not a whole CDF file") from error
        self.names = {*info.zVariables, *info.rVariables}
        self._clock = "EPOCH" if "EPOCH" in self.names else "Timestamp"
        self._stamps = self[self._clock].ravel()

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self.names:
            raise self._error(f"has no variable {name}")
        try:
            empty = self._file.varinq(name).Last_Rec < 0
            return np.empty(0) if empty else np.atleast_1d(self._file.varget(name))
        except Exception as error:
            raise self._error(f"{name} is damaged or cut short") from error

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
            raise self._error(f"{self._clock} is {kind}, not CDF_EPOCH or CDF_TIME_TT2000")
        return np.where(known, time, np.datetime64("NaT", "ms"))

    def is_set(self, flag: str, harmless: int = 0) -> Bools:
        """False throughout if the file lacks the flag."""
        if flag not in self.names:
            return np.zeros(len(self._stamps), bool)
        values = self[flag].reshape(len(self._stamps), -1)
        return np.asarray(((values != 0) & (values != harmless)).any(axis=1))

    def reference_radius_km(self) -> float:
        attributes = self._file.globalattsget() | self._file.varattsget("GEO_ALT")
        try:
            return float(str(np.ravel(attributes["REFRADIUS"])[0]).lower().removesuffix("km"))
        except (KeyError, ValueError) as error:
            raise self._error("has no number in the attribute REFRADIUS") from error

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._path}: {cause}. {_REMEDY}")
