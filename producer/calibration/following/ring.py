"""The ring current's error in the reference: a uniform field along the dipole axis.

It is set aside while the states are followed, lest one of them take it, and stays in the product.
"""

import numpy as np

from platmag.arrays import Floats
from platmag.frames import nec_to_itrf, unit_vectors
from platmag.producer.calibration.effects.nature import nec_axes
from platmag.producer.calibration.following.residuals import ResidualSeries
from platmag.producer.calibration.solver.windows import ORBIT_S
from platmag.producer.preparation.rows import AlignedRows
from platmag.reference.constants import DIPOLE_NT

_WINDOW_S, _SLOWEST_S = 2 * ORBIT_S, 100 * ORBIT_S
_CLIPPED_SHARE, _FEWEST_QUIET = 0.01, 0.01
_LEAST_TURNING = 0.05
"""Of the axis's variance. Where it hardly turns in the satellite, it is one with the offset."""


class RingCurrent:
    def __init__(self, series: ResidualSeries, rows: AlignedRows) -> None:
        dipole = unit_vectors(np.roll(DIPOLE_NT, -1))
        in_nec = nec_to_itrf(rows.latitude, rows.longitude).apply(dipole, inverse=True)
        axis = np.einsum("ni,nij->nj", in_nec, nec_axes(rows))
        self._windows, self._low = series.windows, 1.0 * series.low_latitude[:, None]
        self._quiet = 1.0 * rows.quiet[:, None]
        self._turning = self._about_mean(axis)

    def field(self, residual: Floats) -> Floats:
        """Its changes over hours and days, as far as it turns in the satellite.

        What is slower in quiet times cannot be told from the gains, nor what stands still from
        the offset.
        """
        limits = np.quantile(residual, [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE], axis=0)
        match, power = (
            self._mean(np.einsum("ni,ni->n", self._turning, each)[:, None])
            for each in (self._about_mean(np.clip(residual, *limits)), self._turning)
        )
        size = self._windows.mean(match / np.maximum(power, _LEAST_TURNING), _WINDOW_S / 2)
        total, count = (
            self._windows.mean(each, _SLOWEST_S) for each in (size * self._quiet, self._quiet)
        )
        return np.asarray(self._turning * (size - total / (count + _FEWEST_QUIET)))

    def _about_mean(self, values: Floats) -> Floats:
        return values - self._mean(values)

    def _mean(self, values: Floats) -> Floats:
        """Over the low latitudes nearby."""
        total, count = (
            self._windows.mean(each, _WINDOW_S) for each in (values * self._low, self._low)
        )
        return total / (count + 1e-6)
