"""A few orbits from all over a mission, with their readings and their reference field."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.mission import Mission
from platmag.mission.spans import is_excluded
from platmag.producer.inspection.field import BestField
from platmag.producer.inspection.geometry import Geometry, close_groups, read_geometry
from platmag.reference.field import ReferenceModel
from platmag.streams.readings import read_sensors
from platmag.streams.track import TrackReader
from platmag.times import SECOND_US, tai_to_utc

ORBIT_US = 5700 * SECOND_US
WINDOWS, _ROWS_PER_WINDOW = 16, 200
_TIMES_HELD = 1_000_000


@dataclass(frozen=True)
class InspectedRows:
    tai_us: Ints
    readings: Floats
    """(rows, sensors, 3) in nT; NaN where a sensor gave none."""
    around: Geometry
    """Shape (shifts, rows): at each row's time plus each shift that was asked for, zero first."""
    reference: Floats
    """In the satellite frame, nT."""

    @property
    def geometry(self) -> Geometry:
        return self.around[0]


class Sampler:
    def __init__(self, mission: Mission, reader: TrackReader, model: ReferenceModel) -> None:
        self.mission, self.reader, self.field = mission, reader, BestField(model)
        self.settings = mission.settings

    @cached_property
    def times_us(self) -> Ints:
        """The magnetometers' times, thinned, without the periods that the mission file excludes."""
        times = self.reader.magnetometers.times_us(_TIMES_HELD)
        return times[~is_excluded(tai_to_utc(times)[0], self.settings.selection.exclude)]

    @cached_property
    def rows_per_orbit(self) -> int:
        steps = np.diff(self.times_us)
        return max(1, round(ORBIT_US / np.median(steps))) if len(steps) else 1

    def windows(self) -> list[slice]:
        """Of `times_us`: an orbit's worth of rows each, spread evenly from first to last."""
        total, size = len(self.times_us), self.rows_per_orbit
        count = min(WINDOWS, max(1, total // size))
        size = size if count == WINDOWS else total // count
        return [
            slice(first, first + size) for first in np.linspace(0, total - size, count, dtype=int)
        ]

    def take(
        self, windows: list[slice], shifts_us: tuple[int, ...] = (), rows: int = _ROWS_PER_WINDOW
    ) -> InspectedRows:
        """Up to so many rows of each window, where reading, position and attitude are known."""
        spans = [self.times_us[window] for window in windows]
        tai_us = np.unique(np.concatenate([span[:: 1 + len(span) // rows] for span in spans]))
        sensors = len(self.settings.magnetometers.sensors)
        readings = np.concatenate(
            [np.empty((0, sensors, 3)), *map(self._readings, close_groups(tai_us))]
        )
        around = read_geometry(self.reader, np.add.outer([0, *shifts_us], tai_us))
        kept = around[0].known & np.isfinite(readings[:, :, 0]).any(axis=1)
        around = around[:, kept]
        return InspectedRows(tai_us[kept], readings[kept], around, self.reference(around[0]))

    def reference(self, place: Geometry) -> Floats:
        """In the satellite frame; NaN where position or attitude is unknown."""
        known, field = place[place.known], np.full((len(place.tai_us), 3), np.nan)
        if len(known.tai_us):
            to_itrf = known.to_itrf(self.settings.attitude.frame, self.reader.earth)
            b_itrf = self.field.itrf(known.tai_us, known.position_km)
            field[place.known] = to_itrf.apply(b_itrf, inverse=True)
        return field

    def _readings(self, tai_us: Ints) -> Floats:
        stream = self.reader.magnetometers
        window, readings = read_sensors(stream, int(tai_us[0]), int(tai_us[-1]) + 1)
        return readings[np.searchsorted(window.tai_us, tai_us)]
