"""How the Earth is turned in space, for inertial orbits and attitudes."""

from dataclasses import dataclass
from pathlib import Path

import erfa
import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats, Ints
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.times import DAY_US, TAI_AHEAD_US, julian_date, tai_minus_utc_us, utc_to_tai

# Between nodes this far apart, precession and nutation are linear to a milliarcsecond.
_NODE_US = DAY_US // 4
_MJD_ZERO = np.datetime64("1858-11-17")
_REMEDY = "Set `earth_orientation` in [reference] to a recent finals2000A.all of the IERS."


@dataclass(frozen=True)
class Measured:
    """The IERS's daily values."""

    path: Path
    tai_us: Ints
    ut1_minus_tai_us: Floats
    pole_rad: Floats
    """Shape (2, days): x and y."""


@dataclass(frozen=True)
class Earth:
    """Without measured values, UT1 is UTC and the pole does not move."""

    measured: Measured | None = None

    def gcrs_to_itrf(self, tai_us: Ints) -> Rotation:
        if not len(tai_us):
            return Rotation.identity(0)
        slots = np.unique(tai_us // _NODE_US)
        nodes_us = np.union1d(slots, slots + 1) * _NODE_US
        at_nodes = Rotation.from_matrix(erfa.c2i06a(*julian_date(nodes_us - TAI_AHEAD_US["tt"])))
        parts = at_nodes.as_quat(canonical=True).T
        slow = np.column_stack([np.interp(tai_us, nodes_us, part) for part in parts])
        spin = self._spin(tai_us, erfa.era00(*self._ut1(tai_us)))
        return spin * Rotation.from_quat(slow)

    def teme_to_itrf(self, tai_us: Ints) -> Rotation:
        """From the frame of two-line elements."""
        return self._spin(tai_us, erfa.gmst82(*self._ut1(tai_us)))

    def _spin(self, tai_us: Ints, angle: Floats) -> Rotation:
        zero = np.zeros(len(angle))
        spin = Rotation.from_rotvec(np.column_stack([zero, zero, -angle]))
        if self.measured is None:
            return spin
        x, y = (np.interp(tai_us, self.measured.tai_us, part) for part in self.measured.pole_rad)
        return Rotation.from_rotvec(np.column_stack([y, x, zero])) * spin

    def _ut1(self, tai_us: Ints) -> tuple[Floats, Floats]:
        known = self.measured
        if known is None:
            return julian_date(tai_us - tai_minus_utc_us(tai_us))
        outside = (tai_us < known.tai_us[0] - DAY_US) | (tai_us > known.tai_us[-1] + DAY_US)
        if outside.any():
            day = tai_us[outside][0].astype("M8[us]").astype("M8[D]")
            raise InputError(f"{known.path}: has no measured values for {day}. {_REMEDY}")
        ahead_us = np.interp(tai_us, known.tai_us, known.ut1_minus_tai_us)
        return julian_date(tai_us + ahead_us.round().astype(np.int64))


def mission_earth(mission: Mission) -> Earth:
    paths = mission.reference_files("earth_orientation")
    return Earth(_read_finals(paths[0]) if paths else None)


def _read_finals(path: Path) -> Measured:
    """The lines marked I, for measured; those marked P are predictions."""
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        lines = [line for line in text if line[57:58] == "I"]
    try:
        mjd, x, y, ut1_minus_utc_s = np.array(
            [[line[7:15], line[18:27], line[37:46], line[58:68]] for line in lines], float
        ).T
    except ValueError as error:
        raise InputError(f"{path}: not a whole table of Earth orientation. {_REMEDY}") from error
    tai_us = utc_to_tai(_MJD_ZERO + mjd.astype("m8[D]"))
    ahead_us = ut1_minus_utc_s * 1e6 - tai_minus_utc_us(tai_us)
    return Measured(path, tai_us, ahead_us, np.radians([x, y]) / 3600)
