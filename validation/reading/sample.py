"""Rows of a release beside the readings that they came from, and a plain fit of each sensor."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.validation.measures.regression import robust_fit
from platmag.validation.reading.month import ReleaseMonth, rotated
from platmag.validation.reading.subject import Subject

_MIN_ROWS_TO_FIT = 30


@dataclass(frozen=True)
class RowsWithReadings:
    """Vectors are in nT, in the satellite frame."""

    time: Times
    period: Ints
    """Counts the mission's `breaks` that have passed."""
    qd_latitude: Floats
    orbit_phase: Floats
    """In degrees: the latitude going north, and 180 less it going south."""

    is_quiet: Bools
    is_daytime: Bools

    quaternion: Floats
    readings: Floats
    """Shape (rows, sensors, 3), in each sensor's own axes; NaN where a sensor gave none."""
    reference: Floats
    residual: Floats

    @classmethod
    def of(cls, subject: Subject, month: ReleaseMonth, rows: Ints) -> Self:
        quaternion, residual = month["q_FGM_NEC"][rows], month.residual_nec[rows]
        inverse, latitude = quaternion * [-1, -1, -1, 1], month["Latitude"]
        northward = latitude[rows] > latitude[np.maximum(rows - 1, 0)]
        return cls(
            month.time[rows],
            subject.period_of(month.time[rows]),
            month["QDLatitude"][rows],
            np.where(northward, latitude[rows], 180 - latitude[rows]),
            month["SPLIT"][rows] > 0,
            month.is_daytime[rows],
            quaternion,
            month.readings(rows),
            rotated(inverse, month.reference_nec[rows]),
            rotated(inverse, residual),
        )

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*map(np.concatenate, columns))

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass(frozen=True)
class SensorFit:
    """reading = matrix @ field + offset, for one sensor between two breaks."""

    sensor: int
    period: int
    matrix: Floats
    offset: Floats
    scatter_nt: float
    """The rms that the fit leaves: mostly the satellite's own fields."""
    leverage_nt: Floats
    """For each axis, the rms change of the field that the other two do not explain."""

    def field(self, readings: Floats) -> Floats:
        return (readings - self.offset) @ np.linalg.pinv(self.matrix).T


def fit_sensors(sample: RowsWithReadings, rows: Bools) -> list[SensorFit]:
    """The reference has no noise, so it is the regressor, and noise cannot shrink the matrix."""
    fits = []
    rows = rows & np.isfinite(sample.reference).all(axis=1)
    for period in np.unique(sample.period).tolist():
        for sensor, readings in enumerate(sample.readings.transpose(1, 0, 2)):
            used = rows & (sample.period == period) & np.isfinite(readings[:, 0])
            if used.sum() >= _MIN_ROWS_TO_FIT:
                field = sample.reference[used]
                design = np.column_stack([field, np.ones(len(field))])
                solution, scatter = robust_fit(design, readings[used])
                leverage = np.diag(np.linalg.pinv(np.cov(field.T))) ** -0.5
                fits.append(
                    SensorFit(sensor, period, solution[:3].T, solution[3], scatter, leverage)
                )
    return fits
