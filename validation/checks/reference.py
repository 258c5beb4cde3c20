"""`reference`: the reference field and the magnetic coordinates are right, on a sample."""

import math

import numpy as np

from platmag.arrays import Floats, Ints, Times
from platmag.frames import from_geocentric, lengths
from platmag.product.monthly import REFERENCE_PARTS
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.times import periods
from platmag.validation.judging.check import Check
from platmag.validation.measures.oracle import reference_parts
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_SAMPLE_ROWS = 500
"""Shared among the days, of which each gives at least two."""
_MAX_COORDINATE_ERROR_DEGREES = 0.05
_POSITION = ("Latitude", "Longitude", "Radius")
_MAGNETIC = ("QDLatitude", "QDLongitude", "MLT")


class ReferenceCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._field = self.limit(
            "field_error", "the difference from chaosmagpy", self.gate.max_reference_error, "nT"
        )
        self._coordinates = self.limit(
            "coordinate_error",
            "the error of the quasi-dipole position or MLT",
            _MAX_COORDINATE_ERROR_DEGREES,
            "degrees",
        )
        self._rows_a_day = max(2, math.ceil(_SAMPLE_ROWS / max(len(subject.manifest.days), 1)))
        self._samples: list[tuple[Times, Floats, Floats]] = []

    def observe(self, month: ReleaseMonth) -> None:
        rows = self._sample(month)
        time = month.time[rows]
        position = np.array([month[name][rows] for name in _POSITION]) / [[1], [1], [1000]]
        stated = np.array([month[name][rows] for name in _MAGNETIC])
        recomputed = np.array(magnetic_coordinates(time, *position))
        error = lengths(_directions(stated) - _directions(recomputed)).max()
        self._coordinates.record(month.name, np.degrees(error))
        parts = np.array([month[part][rows] for part in REFERENCE_PARTS])
        self._samples.append((time, position, parts))

    def _sample(self, month: ReleaseMonth) -> Ints:
        """Rows of every day, and the month's nearest to each pole."""
        random = np.random.default_rng(month.start.astype(np.int64).item() % 2**32)
        days = periods(month.time, "D")
        rows = [random.integers(day.start, day.stop, self._rows_a_day) for _, day in days]
        poles = np.array([month["Latitude"].argmin(), month["Latitude"].argmax()])
        return np.unique(np.concatenate([*rows, poles]))

    def conclude(self) -> str:
        if not self._samples:
            return ""
        times, positions, parts = zip(*self._samples, strict=True)
        time = np.concatenate(times)
        latitude, longitude, radius_km = np.concatenate(positions, axis=1)
        position = (radius_km, 90 - latitude, longitude)
        expected = reference_parts(self.subject.mission, time, position)
        error = np.abs(np.concatenate(parts, axis=1) - expected)
        for month, rows in periods(time, "M"):
            for part, part_error in zip(REFERENCE_PARTS, error[:, rows], strict=True):
                row, component = divmod(int(part_error.argmax()), 3)
                detail = f"component {'NEC'[component]} at {time[rows][row]}"
                self._field.record(f"{month} {part}", part_error.max(), detail)
        self.values["rows"] = len(time)
        return f"Within {self._field.worst:.1g} nT of chaosmagpy on {len(time):,} rows."


def _directions(magnetic: Floats) -> Floats:
    """Unit vectors by quasi-dipole longitude and then by MLT, which both wrap around."""
    latitude, longitude, mlt = magnetic
    ones = np.ones_like(latitude)
    return np.concatenate([from_geocentric(latitude, each, ones) for each in (longitude, 15 * mlt)])
