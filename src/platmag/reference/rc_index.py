"""The hourly RC index of the ring current, split into its external and induced parts."""

from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from platmag.arrays import Bools, Floats, Times
from platmag.errors import InputError
from platmag.reference.batches import check_dates, within
from platmag.reference.constants import RC_FILE
from platmag.times import from_mjd2000, mjd2000

_MAX_STEP_DAYS = 1.5 / 24
_MAX_RC_NT = 5000.0  # anything larger is a fill value
_REMEDY = (
    "Set `rc` in [reference] to an RC file that covers it "
    "(https://www.spacecenter.dk/files/magnetic-models/RC/), or leave those dates out."
)


@dataclass(frozen=True)
class RcIndex:
    """The hours that have a value."""

    path: Path
    days_mjd2000: Floats
    external: Floats
    induced: Floats
    gaps: Times
    """(gaps, 2): the last known time before each run of missing hours, and the first after it."""

    def covers(self, time: Times) -> Bools:
        return within(time, self.days_mjd2000) & ~self._in_gap(time)

    def _in_gap(self, time: Times) -> Bools:
        begun = np.searchsorted(self.gaps[:, 0], time)
        return begun > np.searchsorted(self.gaps[:, 1], time, side="right")

    def check_span(self, time: Times) -> None:
        check_dates(time, self.days_mjd2000, f"{self.path}: the RC index", _REMEDY)
        if len(self.gaps) and (inside := self._in_gap(time)).any():
            first = time[np.argmax(inside)]
            gap = self.gaps[np.searchsorted(self.gaps[:, 0], first) - 1]
            start, end, date = np.datetime_as_string([*gap, first], unit="s")
            raise InputError(
                f"{self.path}: the RC index has no values between {start} and {end}, "
                f"so none for {date}. {_REMEDY}"
            )

    def at(self, time: Times) -> tuple[Floats, Floats]:
        """The external and the induced part in nT, linear between the hours."""
        self.check_span(time)
        days = mjd2000(time)
        return (
            np.interp(days, self.days_mjd2000, self.external),
            np.interp(days, self.days_mjd2000, self.induced),
        )


def load_rc(path: Path | None) -> RcIndex:
    """Read chaosmagpy's HDF5 form or DTU's text form; by default, chaosmagpy's own file."""
    path = RC_FILE if path is None else path
    if not path.is_file():
        raise InputError(f"{path}: no such file. Set `rc` in [reference] to an RC index file.")
    try:
        columns = _read_columns(path)
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not an RC index file, or an incomplete one. Set `rc` in [reference] to an "
            "HDF5 file with time, RC_e and RC_i, or a text file with time, RC, RC_e and RC_i."
        ) from error
    known = (np.abs(columns[1:]) < _MAX_RC_NT).all(axis=0)
    days, external, induced = np.ascontiguousarray(columns[:, known])
    steps = np.diff(days)
    if not (len(steps) and 0 < steps.min() <= _MAX_STEP_DAYS and np.abs(days).max() < 40_000):
        raise InputError(
            f"{path}: does not hold hourly values in order of days since 2000. "
            "Set `rc` in [reference] to the RC index as DTU publishes it."
        )
    before_gap = np.flatnonzero(steps > _MAX_STEP_DAYS)
    gaps = from_mjd2000(days[before_gap[:, None] + [0, 1]])
    return RcIndex(path, days, external, induced, gaps)


def _read_columns(path: Path) -> Floats:
    """(3, hours): days since 2000, external part, induced part."""
    if h5py.is_hdf5(path):
        with h5py.File(path, "r", locking=False) as file:
            return np.array([file[name][:] for name in ("time", "RC_e", "RC_i")], dtype=np.float64)
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        lines = [line for line in text if line.strip()[:1] not in ("", "#")]
    if not lines:
        raise ValueError("no values")
    days, total, external, induced = np.loadtxt(lines, usecols=range(4), ndmin=2, unpack=True)
    if np.mean(np.abs(total - external - induced) < 0.1) < 0.5:
        raise ValueError("the parts do not add up to RC")
    return np.array([days, external, induced])
