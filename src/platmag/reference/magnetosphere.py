"""The magnetosphere and the field that it induces, as Earth-fixed Gauss coefficients in time."""

from collections import defaultdict
from pathlib import Path
from typing import Protocol

import numpy as np

from platmag.arrays import Floats, Times
from platmag.frames import unit_vectors
from platmag.reference import constants
from platmag.reference.batches import interval_of
from platmag.reference.chaos_file import ChaosFile
from platmag.reference.kernels import add_waves
from platmag.reference.magnetic_coordinates import sun_direction_itrf
from platmag.times import mjd2000

_NEGLIGIBLE = 1e-9  # nT, or nT for each nT of a driver


class Magnetosphere(Protocol):
    size: int

    def coefficients(self, time: Times, rc_external: Floats, rc_induced: Floats) -> Floats:
        """(2, size, n) in nT: the external coefficients, then the induced ones."""


class DegreeOneMagnetosphere:
    """IGRF's companion: the ring current along the dipole axis, and a constant field in GSM."""

    size = 3

    def coefficients(self, time: Times, rc_external: Floats, rc_induced: Floats) -> Floats:
        # Vectors are held as (z, x, y), the order of the degree-1 coefficients.
        axis = -unit_vectors(np.array(constants.DIPOLE_NT))
        sun = sun_direction_itrf(time)[:, [2, 0, 1]]
        gsm_z = unit_vectors(axis - np.einsum("ni,i->n", sun, axis)[:, None] * sun)
        ring = constants.RC_FACTOR * axis[:, None]
        return np.array([ring * rc_external + constants.GSM_FIELD_NT * gsm_z.T, ring * rc_induced])


class ChaosMagnetosphere:
    """CHAOS's GSM and SM fields.

    Their rotations into the Earth's frame are Fourier series in time. Multiplied out once, each
    coefficient is a short sum of waves, each scaled by one driver: a constant, a part of RC, or a
    baseline.
    """

    size = 8
    _CONSTANT, _RC_EXTERNAL, _RC_INDUCED, _BASELINES = range(4)

    def __init__(self, model: ChaosFile) -> None:
        self._baselines = model.baselines
        waves: dict[tuple[int, int, float], complex] = defaultdict(complex)

        def add(
            spectrum: tuple[Floats, Floats], column: int, factor: float, driver: int, rows: range
        ) -> None:
            for row, frequencies, amplitudes in zip(
                rows, spectrum[0][:, :, column].T, spectrum[1][:, :, column].T, strict=False
            ):
                for frequency, amplitude in zip(frequencies, amplitudes, strict=True):
                    waves[row, driver, frequency] += factor * amplitude

        for suffix, rows in (("", range(8)), ("_ind", range(8, 16))):
            gsm = _spectrum(constants.GSM_SPECTRUM_FILE, suffix)
            sm = _spectrum(constants.SM_SPECTRUM_FILE, suffix)
            for column, value in zip((0, 3), model.gsm, strict=True):
                add(gsm, column, value, self._CONSTANT, rows)
            for column in range(3):
                add(sm, column, 1.0, self._BASELINES + column, rows)
            for column in range(3, 8):
                add(sm, column, model.sm[column], self._CONSTANT, rows)
        # RC's induced part already holds the Earth's response, so it is only rotated.
        sm = _spectrum(constants.SM_SPECTRUM_FILE, "")
        for column in range(3):
            add(sm, column, model.sm[column], self._RC_EXTERNAL, range(8))
            add(sm, column, model.sm[column], self._RC_INDUCED, range(8, 11))

        kept = sorted((key, wave) for key, wave in waves.items() if abs(wave) > _NEGLIGIBLE)
        self._links = np.array([key[:2] for key, _ in kept], dtype=np.int64)
        self._waves = np.array([(abs(w), key[2], np.angle(w) / (2 * np.pi)) for key, w in kept])

    def coefficients(self, time: Times, rc_external: Floats, rc_induced: Floats) -> Floats:
        days = mjd2000(time)
        baselines = [b.values[interval_of(b.breaks_mjd2000, days)] for b in self._baselines]
        drivers = np.array([np.ones_like(days), rc_external, rc_induced, *baselines])
        out = np.zeros((2 * self.size, len(days)))
        add_waves(self._waves, self._links, days, drivers, out)
        return out.reshape(2, self.size, -1)


def _spectrum(path: Path, suffix: str) -> tuple[Floats, Floats]:
    """Cycles a day and complex amplitudes of a rotation matrix, each (waves, 8, 8)."""
    with np.load(path) as file:
        frequency, amplitude = file["frequency" + suffix], file["spectrum" + suffix]
        return frequency, amplitude * np.where(file["scaled"] | (frequency == 0), 1, 2)
