"""The linear calibration of each sensor on its own."""

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.alignment import FIELD_SCALE_NT, Alignment
from platmag.producer.calibration.data import Measurements
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.linear.terms import Term, base_columns, features_of, shape_values
from platmag.producer.calibration.robust import with_constant
from platmag.producer.calibration.timeline import Timeline


class Sensor(Fitted):
    alignment: Alignment
    terms: list[Term]
    coefficients: Array
    """Shape (columns, 3), in nT: the base columns, and then the terms'."""

    @property
    def base_coefficients(self) -> Floats:
        return self.coefficients[: len(self.coefficients) - sum(term.width for term in self.terms)]

    @property
    def term_matrices(self) -> Floats:
        """Shape (terms, 4, 3): each term's effect, from 1 and the scaled field."""
        matrices, column = np.zeros((len(self.terms), 4, 3)), len(self.base_coefficients)
        for matrix, term in zip(matrices, self.terms, strict=True):
            first = 1 if term.kind == "gain" else 0
            matrix[first : first + term.width] = self.coefficients[column : column + term.width]
            column += term.width
        return matrices


class Linear(Fitted):
    timeline: Timeline
    sensors: list[Sensor]

    @property
    def terms(self) -> list[Term]:
        return list(dict.fromkeys(term for sensor in self.sensors for term in sensor.terms))

    @property
    def features(self) -> list[str]:
        return features_of(self.terms)

    def fields(self, measurements: Measurements) -> Floats:
        """Shape (rows, sensors, 3); NaN where a sensor gives none."""
        time, terms = measurements.time, self.terms
        period, place = self.timeline.period(time), {term: row for row, term in enumerate(terms)}
        values = np.empty((len(terms), len(time)))
        for row, term in zip(values, terms, strict=True):
            row[:] = shape_values(term.shape, measurements.features)
        fields = np.empty((len(time), len(self.sensors), 3))
        for number, sensor in enumerate(self.sensors):
            aligned = sensor.alignment.apply(measurements.readings, period)
            base = base_columns(aligned / FIELD_SCALE_NT, time, self.timeline)
            matrices = np.zeros((len(terms), 4, 3))
            matrices[[place[term] for term in sensor.terms]] = sensor.term_matrices
            housekeeping = offset_and_gain(values.T @ matrices.reshape(-1, 12), aligned)
            fields[:, number] = aligned + base @ sensor.base_coefficients + housekeeping
        return fields


def offset_and_gain(matrices: Floats, field: Floats) -> Floats:
    """Each row's 12 numbers as a (4, 3) map from 1 and the scaled field to a correction in nT."""
    linear = with_constant(field / FIELD_SCALE_NT)
    correction: Floats = np.einsum("ni,nij->nj", linear, matrices.reshape(-1, 4, 3))
    return correction
