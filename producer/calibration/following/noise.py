"""A sensor whose white noise changes."""

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.solver.windows import ORBIT_S, Windows, changes

_USUAL_QUANTILE = 0.3


def white_noise(windows: Windows, residuals: Floats, direction: Floats) -> Floats:
    """Each sensor's variance in nT², (rows, sensors), from the changes along the field.

    Those hold next to no natural signal at any latitude. NaN where a sensor gives none.
    """
    strength = np.einsum("nsi,ni->sn", residuals, direction)
    noise = np.full(strength.shape, np.nan)
    for own, values in zip(noise, strength, strict=True):
        if (rows := np.isfinite(values)).any():
            own[rows] = windows.variance(changes(values[rows]) ** 2, 1, ORBIT_S / 2) / 2
    return noise.T


def usual_noise(noise: Floats) -> Floats:
    return np.array([np.quantile(own[np.isfinite(own)], _USUAL_QUANTILE) for own in noise.T])


def extra_noise(noise: Floats, usual: Floats) -> Floats:
    """The variance beyond the usual, in steps of a factor of two; none below a factor of three."""
    doublings = np.round(np.log2(np.nan_to_num(noise / usual, nan=1)))
    extra: Floats = np.where(doublings > 1, 2**doublings - 1, 0) * usual
    return extra
