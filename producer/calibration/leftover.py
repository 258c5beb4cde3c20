"""What a linear calibration leaves at low latitudes, for fitting further effects along with it."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Ints, evenly
from platmag.frames import lengths
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.linear.model import Linear
from platmag.producer.calibration.linear.terms import design_matrix
from platmag.producer.calibration.robust import cauchy_weights

_RIDGE = 1e-8


@dataclass(frozen=True)
class FitResiduals:
    rows: Ints
    residuals: Floats
    """Shape (rows, sensors, 3): each sensor's field minus the reference."""
    root: Floats
    """The square root of each row's weight, as a column."""
    design: Floats
    """The calibration's columns, times `root`."""

    @staticmethod
    def of(
        linear: Linear, measurements: Measurements, targets: Targets, most_rows: int
    ) -> "FitResiduals":
        measurements = measurements.with_features(linear.features)
        rows = evenly(np.flatnonzero(targets.low_latitude), most_rows)
        fields = linear.fields(measurements.on(rows))
        served = np.isfinite(fields[:, :, 0]).any(axis=1)
        rows, fields = rows[served], fields[served]
        mean = np.nanmean(fields, axis=1)
        residuals = (
            np.where(np.isnan(fields), mean[:, None], fields) - targets.reference[rows, None]
        )
        root = np.sqrt(cauchy_weights(lengths(residuals.reshape(len(rows), -1))))[:, None]
        part = measurements.on(rows)
        design = design_matrix(
            mean / FIELD_SCALE_NT, part.time, linear.timeline, linear.terms, part.features
        )
        return FitResiduals(rows, residuals, root, design * root)

    @property
    def ridge(self) -> Floats:
        return _RIDGE * len(self.rows) * np.eye(self.design.shape[1])

    def beyond_calibration(self, values: Floats) -> Floats:
        """The weighted part of `values` (rows, ...) that the calibration's columns cannot make."""
        weighted = values.reshape(len(values), -1) * self.root
        fit = np.linalg.solve(self.design.T @ self.design + self.ridge, self.design.T @ weighted)
        beyond: Floats = (weighted - self.design @ fit).reshape(values.shape)
        return beyond
