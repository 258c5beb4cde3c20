"""The magnetometers' readings, each with the satellite's position and attitude."""

from dataclasses import dataclass
from datetime import date

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.frames import lvlh_to_itrf
from platmag.mission import Mission
from platmag.mission.streams import NANOTESLA_PER_UNIT, MeasuredAttitude
from platmag.streams.attitude import AttitudeReader
from platmag.streams.clock import NO_TIME
from platmag.streams.neighbours import first_usable
from platmag.streams.orbit import OrbitReader
from platmag.streams.stream import Stream, Window
from platmag.times import periods, tai_to_utc, utc_to_tai

_HALF_MS_US = 500
_MAX_SHARE_CLASHING = 0.25


@dataclass(frozen=True)
class DayCounts:
    input: int
    left_out: dict[str, int]


@dataclass(frozen=True)
class Track:
    """The rows that a product holds, and a count of those that it does not."""

    time: Times
    readings: Floats
    """Shape (rows, sensors, 3), nT, in each sensor's own axes; NaN where a sensor gave none."""
    position_km: Floats
    satellite_to_itrf: Rotation
    across_gap: Bools
    counts: dict[date, DayCounts]


class _Ledger:
    """Which rows are still kept, and why each of the others went."""

    def __init__(self, time: Times) -> None:
        self._time = time
        self._left_out: dict[str, Bools] = {}
        self.kept = np.ones(len(time), bool)

    def leave_out(self, reason: str, rows: Bools) -> None:
        self._left_out[reason] = rows & self.kept
        self.kept = self.kept & ~rows

    def counts(self) -> dict[date, DayCounts]:
        by_day = {}
        for day, rows in periods(self._time, "D"):
            left = {reason: int(mask[rows].sum()) for reason, mask in self._left_out.items()}
            reasons = {reason: count for reason, count in left.items() if count}
            by_day[date.fromisoformat(str(day))] = DayCounts(rows.stop - rows.start, reasons)
        return by_day


class TrackReader:
    def __init__(self, mission: Mission) -> None:
        settings = mission.settings
        self._settings = settings
        self.magnetometers = Stream(mission, "magnetometers", settings.magnetometers)
        self.magnetometers.require(settings.magnetometers.sensor_columns, "sensors")
        self._orbit = OrbitReader(Stream(mission, "orbit", settings.orbit), settings.orbit)
        self._orbit.stream.require_overlap(self.magnetometers)
        self._attitude = None
        if isinstance(settings.attitude, MeasuredAttitude):
            stream = Stream(mission, "attitude", settings.attitude)
            stream.require_overlap(self.magnetometers)
            self._attitude = AttitudeReader(stream, settings.attitude, self._orbit)
        self.rows_without_time = self.magnetometers.rows_without_time
        months = [
            np.unique(tai_to_utc(clock[clock != NO_TIME] + _HALF_MS_US)[0].astype("M8[M]"))
            for clock in self.magnetometers.clocks
        ]
        self.months: Times = np.unique(np.concatenate(months))

    def read(self, start: np.datetime64, end: np.datetime64) -> Track:
        """The rows from one UTC time up to another."""
        stream = self.magnetometers
        bounds = utc_to_tai(np.array([start, end], "M8[us]")) - _HALF_MS_US
        window = stream.window(int(bounds[0]), int(bounds[1]), declared_only=False)
        tai_us = (window.tai_us + _HALF_MS_US) // 1000 * 1000
        time, in_leap_second = tai_to_utc(tai_us)
        readings = self._readings(window)
        ledger = _Ledger(time)
        undeclared = (window.tai_us < stream.start_us) | (window.tai_us >= stream.end_us)
        ledger.leave_out("outside start and end", undeclared)
        ledger.leave_out("leap second", in_leap_second)
        ledger.leave_out("no reading", np.isfinite(readings[:, :, 0]).sum(axis=1) == 0)
        ledger.leave_out("repeated time", self._repeats(window, tai_us, readings, ledger.kept))
        position, to_itrf, across_gap = self._place(tai_us, ledger)
        kept = ledger.kept
        return Track(time[kept], readings[kept], position, to_itrf, across_gap, ledger.counts())

    def _readings(self, window: Window) -> Floats:
        table = self._settings.magnetometers
        values = self.magnetometers.numbers(window, table.sensor_columns)
        readings = values.reshape(-1, len(table.sensors), 3)
        # A sensor that is switched off often reports three zeros.
        readings[np.isnan(readings).any(axis=2) | (readings == 0).all(axis=2)] = np.nan
        return readings * (table.scale * NANOTESLA_PER_UNIT[table.unit])

    def _repeats(self, window: Window, tai_us: Ints, readings: Floats, kept: Bools) -> Bools:
        """Rows whose time an earlier row has. A clock too coarse for its readings is refused."""
        repeats = kept.copy()
        repeats[first_usable(tai_us, kept)] = False
        rows = np.flatnonzero(repeats)
        same_file = window.order[rows] == window.order[rows - 1] + 1
        differ = (np.abs(readings[rows] - readings[rows - 1]) > 0).any(axis=(1, 2))
        clashes = rows[same_file & differ]
        if len(clashes) > max(_MAX_SHARE_CLASHING * kept.sum(), 10):
            ends = np.cumsum([len(piece.rows) for piece in window.pieces])
            piece = window.pieces[np.searchsorted(ends, window.order[clashes[0]], side="right")]
            raise InputError(
                f"{piece.file.path}: many different readings share a time, such as "
                f"{tai_to_utc(tai_us[clashes[:1]])[0][0]}. Save the times with their seconds and "
                "fractions, or add `fraction` to `time` in [magnetometers]."
            )
        return repeats

    def _place(self, tai_us: Ints, ledger: _Ledger) -> tuple[Floats, Rotation, Bools]:
        """Position, attitude and gap flag of the kept rows. Rows that lack either are left out."""
        if not ledger.kept.any():
            return np.empty((0, 3)), Rotation.identity(0), np.empty(0, bool)
        path = self._orbit.at(tai_us)
        ledger.leave_out("no position", np.isnan(path.position_km[:, 0]))
        across_gap, measured = path.across_gap, None
        if self._attitude:
            attitude = self._attitude.at(tai_us)
            ledger.leave_out("no attitude", ~attitude.known)
            across_gap = across_gap | attitude.across_gap
            measured = attitude.satellite_to_frame[ledger.kept[attitude.known]]
        kept = ledger.kept
        to_itrf = measured
        if to_itrf is None or self._settings.attitude.frame == "lvlh":
            frame = lvlh_to_itrf(path.position_km[kept], path.velocity_km_s[kept])
            to_itrf = frame if measured is None else frame * measured
        return path.position_km[kept], to_itrf, across_gap[kept]
