"""One month of a release, read once from its netCDF file and shared by all checks."""

from functools import cached_property

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.product.monthly import REFERENCE_PARTS, MonthlyFile
from platmag.product.schema import LOW_LATITUDE, Split
from platmag.streams.stream import typical_step_us
from platmag.streams.track import Track
from platmag.validation.reading.subject import Subject

DAYTIME_MLT = (7, 17)
"""Hours of the ionospheric currents that the reference lacks."""
COMPONENTS = ("north", "east", "centre")


class ReleaseMonth(MonthlyFile):
    def __init__(self, subject: Subject, start: np.datetime64) -> None:
        file = subject.manifest.netcdf_path(start)
        super().__init__(subject.release / file, file)
        self._subject = subject
        self.start = start
        self.name = str(start)

    @cached_property
    def step_us(self) -> int:
        return typical_step_us([1000 * self.time.astype(np.int64)])

    @cached_property
    def track(self) -> Track:
        """The same month of the mission's inputs."""
        return self._subject.tracks.read(self.start, self.start + 1)

    def readings(self, rows: Ints) -> Floats:
        """Shape (rows, sensors, 3), from the inputs; NaN at a time that they do not have."""
        readings = np.full((len(rows), *self.track.readings.shape[1:]), np.nan)
        _, ours, theirs = np.intersect1d(self.time[rows], self.track.time, return_indices=True)
        readings[ours] = self.track.readings[theirs]
        return readings

    @cached_property
    def is_ascending(self) -> Bools:
        """Northward, judged from the neighbour that is nearer in time."""
        gaps = np.diff(self.time).astype(float)
        rising = np.diff(self["Latitude"]) > 0
        next_is_nearer = np.append(gaps, np.inf) <= np.append(np.inf, gaps)
        return np.where(next_is_nearer, np.append(rising, True), np.append(True, rising))

    @cached_property
    def reference_nec(self) -> Floats:
        return np.asarray(sum(self[part] for part in REFERENCE_PARTS))

    @cached_property
    def residual_nec(self) -> Floats:
        """The calibrated field minus the reference field, in nT."""
        residual: Floats = self["B_NEC"] - self.reference_nec
        return residual

    @cached_property
    def is_good(self) -> Bools:
        good: Bools = (self["B_FLAG"] == 0) & (self["NaN_FLAG"] == 0)
        return good

    @cached_property
    def is_low_latitude(self) -> Bools:
        """Also true where the latitude is NaN, which must not hide a row from a limit."""
        low: Bools = ~(np.abs(self["QDLatitude"]) >= LOW_LATITUDE)
        return low

    @cached_property
    def is_daytime(self) -> Bools:
        daytime: Bools = (self["MLT"] >= DAYTIME_MLT[0]) & (self["MLT"] <= DAYTIME_MLT[1])
        return daytime

    def good_rows(self, split: Split) -> Bools:
        rows: Bools = self.is_good & (self["SPLIT"] == split)
        return rows

    def judged_rows(self, split: Split) -> Bools:
        """The rows of a split to which limits apply: good, and at low latitude."""
        return self.good_rows(split) & self.is_low_latitude


def rotated(quaternion: Floats, vectors: Floats) -> Floats:
    """Written out, and not left to the library that the producer uses, to pin the convention."""
    axis, scalar = quaternion[:, :3], quaternion[:, 3:]
    turned: Floats = vectors + 2 * np.cross(axis, np.cross(axis, vectors) + scalar * vectors)
    return turned
