"""The sources of the field: their place in the filter, their change in time, and their designs.

The changing part is the core's secular variation, the core, the fast sources, and the platforms'
calibration errors. The static part is the first two as they were at the start, and the
lithosphere. With the start held there, the core's vast prior costs the covariance no precision.
"""

import numpy as np
from scipy.sparse import block_array, block_diag, csr_array, diags_array
from scipy.special import gammainc

from platmag.arrays import Floats, Ints
from platmag.reference.design import degrees_and_orders, design
from platmag.reference.gauss import YEAR_DAYS
from platmag.reference.synthesis import Points
from platmag.science.assimilate.fast import fast_design, fast_priors
from platmag.science.assimilate.observations import CALIBRATION_TERMS, Values
from platmag.science.assimilate.priors import Priors


class Sources:
    def __init__(self, priors: Priors, platforms: int) -> None:
        self.priors, self._platforms = priors, platforms
        self.core_size = size = priors.core.degree * (priors.core.degree + 2)
        degree, _ = degrees_and_orders(priors.lithosphere.degree)
        # No data tell the core from the crust within a degree, so each degree holds both.
        core = _each_coefficient(priors.core.spectrum(degree), degree)
        field = core + _each_coefficient(priors.lithosphere.spectrum(degree), degree)
        rate = core[:size] / priors.core.time_scale_years(degree[:size]) ** 2
        self.static_variance = np.concatenate([rate, field])
        self._core_variance, self._core_years = field[:size], np.sqrt(field[:size] / rate)
        variance, days = fast_priors(priors)
        errors = np.ones(platforms * CALIBRATION_TERMS)
        self._fast_variance = np.append(variance, errors * priors.calibration.size**2)
        self._fast_days = np.append(days, errors * priors.calibration.days)
        self.changing_variance = np.append(np.zeros(2 * size), self._fast_variance)

    def transition(self, days: float) -> tuple[csr_array, csr_array]:
        """The matrix that carries the changing part on, and the covariance that this adds.

        The core is a critically damped oscillator driven by white noise; the rest decays.
        """
        years, tau = days / YEAR_DAYS, self._core_years
        u = years / tau
        core = _pairs(np.exp(-u) * np.array([[1 - u, -u / tau], [u * tau, 1 + u]]))
        # Not as the difference of two stationary covariances, which would lose every digit.
        grown, fading = gammainc(3, 2 * u), np.exp(-2 * u)
        shared = 2 * u * u * fading / tau
        added = [[(grown + 4 * u * fading) / tau**2, shared], [shared, grown]]
        core_noise = _pairs(self._core_variance * np.array(added))
        decay = -days / self._fast_days
        fast_noise = diags_array(-self._fast_variance * np.expm1(2 * decay))
        return (
            csr_array(block_diag([core, diags_array(np.exp(decay))])),
            csr_array(block_diag([core_noise, fast_noise])),
        )

    def designs(self, values: Values) -> tuple[Floats, Floats]:
        """For the changing part from the core on, and for the lithosphere."""
        points = Points.geocentric(*values.position.T)
        internal = design(points, values.direction, self.priors.lithosphere.degree, "internal")
        errors = [values.calibration.T * (values.platform == k) for k in range(self._platforms)]
        changing = [internal[: self.core_size], fast_design(self.priors, values), *errors]
        return np.concatenate(changing), internal[self.core_size :]


def _each_coefficient(power: Floats, degree: Ints) -> Floats:
    variance: Floats = power / ((degree + 1) * (2 * degree + 1))
    return variance


def _pairs(diagonals: Floats) -> csr_array:
    """A 2 by 2 matrix of diagonal blocks."""
    return csr_array(block_array([[diags_array(each) for each in row] for row in diagonals]))
