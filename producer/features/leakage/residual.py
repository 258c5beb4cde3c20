"""The readings minus the reference, after a rough calibration that knows no housekeeping."""

import numpy as np

from platmag.arrays import Floats, Ints, evenly
from platmag.frames import lengths, unit_vectors
from platmag.producer.calibration.affine import Affine
from platmag.producer.calibration.robust import cauchy_weights, with_constant
from platmag.producer.features.leakage.witness import Witness

_FITTED_ROWS, _FEWEST_ROWS = 4000, 50
_ITERATIONS = 6
_FILL_MEDIANS = 10.0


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
    """The square of the strength is a quadratic form in the readings."""

    def __init__(self, readings: Floats, strength: Floats) -> None:
        self._centre = np.median(readings, axis=0)
        distance = lengths(readings - self._centre)
        self._size = float(np.median(distance)) or 1.0
        sound = distance < _FILL_MEDIANS * self._size
        scaled, target = self._scaled(readings[sound]), strength[sound] ** 2
        design = (scaled[:, :, None] * scaled[:, None, :]).reshape(len(scaled), -1)
        root = np.ones(len(target))
        for _ in range(_ITERATIONS):
            form = np.linalg.lstsq(design * root[:, None], target * root)[0]
            root = np.sqrt(cauchy_weights(design @ form - target))
        self._form = form.reshape(4, 4)

    def __call__(self, readings: Floats, strength: Floats) -> Floats:
        scaled = self._scaled(readings)
        square = np.sum(scaled @ self._form * scaled, axis=-1)
        misfit: Floats = (np.sqrt(np.abs(square)) - strength)[..., None]
        return misfit

    def direction(self, readings: Floats) -> Floats:
        return unit_vectors(self._scaled(readings) @ self._form[:, 1:])

    def _scaled(self, readings: Floats) -> Floats:
        flat = with_constant((readings.reshape(-1, 3) - self._centre) / self._size)
        return flat.reshape(*readings.shape[:-1], 4)
