"""The readings minus the reference, after a rough calibration that knows no housekeeping."""

import numpy as np

from platmag.arrays import Floats, Ints, evenly
from platmag.frames import lengths, unit_vectors
from platmag.producer.calibration.affine import Affine
from platmag.producer.calibration.ellipsoid import fit_ellipsoid
from platmag.producer.features.leakage.witness import Witness

_FITTED_ROWS, _FEWEST_ROWS = 4000, 50


class RoughResidual:
    """Without a reference vector it lies along the field, in the fullest sensor's axes."""

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        known = np.isfinite(witness.readings.sum(axis=2))
        known &= np.isfinite(witness.strength(np.arange(len(witness.seconds))))[:, None]
        kind = _VectorMisfit if witness.has_vector else _StrengthMisfit
        self._misfits: dict[int, _VectorMisfit | _StrengthMisfit] = {}
        for sensor in np.argsort(-known.sum(axis=0), kind="stable"):
            rows = evenly(np.flatnonzero(known[:, sensor]), _FITTED_ROWS)
            if len(rows) >= _FEWEST_ROWS and np.ptp(witness.readings[rows, sensor], axis=0).all():
                self._misfits[sensor] = kind(
                    witness.readings[rows, sensor], witness.reference[rows]
                )

    def __bool__(self) -> bool:
        return bool(self._misfits)

    def direction(self, rows: Ints) -> Floats:
        """Of the field."""
        sensor, misfit = next(iter(self._misfits.items()))
        if isinstance(misfit, _StrengthMisfit):
            return misfit.direction(self._witness.readings[rows, sensor])
        return unit_vectors(self._witness.reference[rows])

    def of_each_sensor(self, rows: Ints) -> list[Floats]:
        """Each has the shape of the reference on these rows, with a last axis of 3 or 1."""
        readings, reference = self._witness.readings, self._witness.reference[rows]
        return [each(readings[rows, sensor], reference) for sensor, each in self._misfits.items()]


class _VectorMisfit:
    def __init__(self, readings: Floats, reference: Floats) -> None:
        # This way round, a strong source is noise in the target, and shrinks no axis.
        self._expected = Affine.fit(reference, readings)
        self._to_satellite = np.linalg.pinv(self._expected.matrix)

    def __call__(self, readings: Floats, reference: Floats) -> Floats:
        misfit: Floats = (readings - self._expected(reference)) @ self._to_satellite
        return misfit


class _StrengthMisfit:
    def __init__(self, readings: Floats, strength: Floats) -> None:
        self._affine = fit_ellipsoid(readings, strength)

    def __call__(self, readings: Floats, strength: Floats) -> Floats:
        misfit: Floats = (lengths(self._affine(readings)) - strength)[..., None]
        return misfit

    def direction(self, readings: Floats) -> Floats:
        return unit_vectors(self._affine(readings))
