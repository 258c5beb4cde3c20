"""What `B_ERR` holds beyond the sensors' noise: the fit's own errors, and what it leaves."""

import numpy as np
from scipy.special import ndtri

from platmag.arrays import Floats
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.solver.windows import ORBIT_S
from platmag.producer.preparation.rows import AlignedRows

DRAWS = 24
_BAND_DEGREES, _LAST_DEGREES = 5, 55
"""Beyond the last, the residual is the aurora's and says nothing of the error."""
_WITHIN_TWO_SIGMAS = 0.9545
_PRIOR_PASSES = 4


class Uncertainty(Fitted):
    draws: Array
    """Errors that the sensors' mean coefficients may have: shape (columns, 3 * draws)."""
    places: Array
    """Around the orbit, in degrees: the QD latitude going north, and 180 less it going south."""
    factors: Array
    """On the scatter of each of the satellite's axes there. Shape (places, 3)."""

    @staticmethod
    def fit(draws: Floats, rows: AlignedRows, residual_in_sigmas: Floats) -> "Uncertainty":
        """A band that few passes cross is drawn toward the whole."""

        def variance(some: Floats) -> Floats:
            largest = np.quantile(np.abs(some), _WITHIN_TWO_SIGMAS, axis=0)
            return np.asarray((largest / ndtri((1 + _WITHIN_TWO_SIGMAS) / 2)) ** 2)

        known = np.abs(rows.qd_latitude) < _LAST_DEGREES
        band, residual = _place(rows)[known] // _BAND_DEGREES, residual_in_sigmas[known]
        orbit = (rows.time[known] - rows.time[0]) // np.timedelta64(int(ORBIT_S), "s")
        whole, factors = variance(residual), []
        for each in np.unique(band):
            passes = len(np.unique(orbit[band == each]))
            pooled = passes * variance(residual[band == each]) + _PRIOR_PASSES * whole
            factors.append(np.sqrt(pooled / (passes + _PRIOR_PASSES)))
        places = (np.unique(band) + 0.5) * _BAND_DEGREES
        return Uncertainty(draws=draws, places=places, factors=np.array(factors))

    def scaled(self, covariance: Floats, rows: AlignedRows) -> Floats:
        place = _place(rows)
        factors = np.column_stack(
            [np.interp(place, self.places, own, period=360) for own in self.factors.T]
        )
        scaled: Floats = covariance * factors[:, :, None] * factors[:, None]
        return scaled


def _place(rows: AlignedRows) -> Floats:
    return np.where(rows.orbit_angle < 0, rows.qd_latitude, 180 - rows.qd_latitude)
