"""The magnetometers' readings, each with the satellite's position and attitude."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.frames import lvlh_to_itrf
from platmag.mission import Mission
from platmag.mission.streams import ElementSets, MeasuredAttitude
from platmag.streams.attitude import AttitudeReader
from platmag.streams.clock import NO_TIME
from platmag.streams.earth import mission_earth
from platmag.streams.elements import ElementReader
from platmag.streams.neighbours import first_usable
from platmag.streams.orbit import OrbitReader, Positions
from platmag.streams.readings import read_sensors
from platmag.streams.stream import Stream, Window
from platmag.times import periods, tai_to_utc, utc_to_tai

# Why a row is left out, as the manifest words it.
NO_TIME_GIVEN = "no time"
OUTSIDE_SPAN = "outside start and end"
LEAP_SECOND = "leap second"
NO_READING = "no reading"
REPEATED_TIME = "repeated time"
NO_POSITION = "no position"
NO_ATTITUDE = "no attitude"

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
    velocity_km_s: Floats
    """Both are Earth-fixed."""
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


def months_of(stream: Stream) -> Times:
    """The months in which it has rows."""
    days = [
        pd.unique(tai_to_utc(clock[clock != NO_TIME] + _HALF_MS_US)[0].astype("M8[D]").view(int))
        for clock in stream.clocks
    ]
    return np.unique(np.concatenate(days).astype("M8[D]").astype("M8[M]"))


class TrackReader:
    def __init__(self, mission: Mission, magnetometers: Stream | None = None) -> None:
        settings = mission.settings
        self._settings = settings
        self.magnetometers = magnetometers or Stream(
            mission, "magnetometers", settings.magnetometers
        )
        self.magnetometers.require(settings.magnetometers.sensor_columns, "sensors")
        self.streams = [self.magnetometers]
        self.earth = mission_earth(mission)
        self.orbit: Positions
        if isinstance(settings.orbit, ElementSets):
            self.orbit = ElementReader(mission, settings.orbit, self.earth)
            self.orbit.require_fresh(self.magnetometers.times_us(at_most=1_000_000))
        else:
            self.streams.append(Stream(mission, "orbit", settings.orbit))
            self.orbit = OrbitReader(self.streams[-1], settings.orbit, self.earth)
        self.attitude = None
        if isinstance(settings.attitude, MeasuredAttitude):
            self.streams.append(Stream(mission, "attitude", settings.attitude))
            self.attitude = AttitudeReader(
                self.streams[-1], settings.attitude, self.orbit, self.earth
            )
        for stream in self.streams[1:]:
            stream.require_overlap(self.magnetometers)
        self.rows_without_time = self.magnetometers.rows_without_time
        self.months = months_of(self.magnetometers)

    def read(self, start: np.datetime64, end: np.datetime64) -> Track:
        """The rows from one UTC time up to another."""
        stream = self.magnetometers
        bounds = utc_to_tai(np.array([start, end], "M8[us]")) - _HALF_MS_US
        window, readings = read_sensors(stream, int(bounds[0]), int(bounds[1]))
        tai_us = (window.tai_us + _HALF_MS_US) // 1000 * 1000
        time, in_leap_second = tai_to_utc(tai_us)
        ledger = _Ledger(time)
        undeclared = (window.tai_us < stream.start_us) | (window.tai_us >= stream.end_us)
        ledger.leave_out(OUTSIDE_SPAN, undeclared)
        ledger.leave_out(LEAP_SECOND, in_leap_second)
        ledger.leave_out(NO_READING, np.isfinite(readings[:, :, 0]).sum(axis=1) == 0)
        ledger.leave_out(REPEATED_TIME, self._repeats(window, tai_us, readings, ledger.kept))
        place = self._place(tai_us, ledger)
        return Track(time[ledger.kept], readings[ledger.kept], *place, ledger.counts())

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

    def _place(self, tai_us: Ints, ledger: _Ledger) -> tuple[Floats, Floats, Rotation, Bools]:
        """Position, velocity, attitude and gap flag. Rows that lack one are left out."""
        if not ledger.kept.any():
            return np.empty((0, 3)), np.empty((0, 3)), Rotation.identity(0), np.empty(0, bool)
        path = self.orbit.at(tai_us)
        ledger.leave_out(NO_POSITION, np.isnan(path.position_km[:, 0]))
        across_gap, measured = path.across_gap, None
        if self.attitude:
            attitude = self.attitude.at(tai_us)
            ledger.leave_out(NO_ATTITUDE, ~attitude.known)
            across_gap = across_gap | attitude.across_gap
            measured = attitude.satellite_to_frame[ledger.kept[attitude.known]]
        kept = ledger.kept
        to_itrf = measured
        if to_itrf is None or self._settings.attitude.frame == "lvlh":
            frame = lvlh_to_itrf(path.position_km[kept], path.velocity_km_s[kept])
            to_itrf = frame if measured is None else frame * measured
        return path.position_km[kept], path.velocity_km_s[kept], to_itrf, across_gap[kept]
