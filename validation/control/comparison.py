"""How much of the control's polar signal the product has.

The control is fitted twice, to alternate orbits. Where these twins disagree, it is in error.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from platmag.arrays import Floats, Ints, Times
from platmag.frames import unit_vectors
from platmag.mission import Mission
from platmag.product.schema import LOW_LATITUDE, POLAR_LATITUDE
from platmag.validation.control.fit import control_residual
from platmag.validation.control.housekeeping import read_features
from platmag.validation.regression import polynomial, ridge
from platmag.validation.sample import Sample
from platmag.validation.scatter import FALSE_ALARM_RATE, orbit_number

_MIN_ROWS = 100
_MIN_SIGNAL_TO_NOISE, _MIN_SIGNAL_TO_DISCORD = 2.0, 4.0


@dataclass(frozen=True)
class Comparison:
    control: Floats
    product: Floats
    """Both are polar residuals across the main field, in nT: shape (rows, 3)."""
    slope: float
    margin: float
    """How far the slope may stray by chance."""
    noise_nt: float
    """The control's rms at low latitudes."""
    discord_nt: float
    """The rms of half the difference between the twins, near the pole."""

    @property
    def signal_nt(self) -> float:
        return _rms(self.control)

    @property
    def is_clear(self) -> bool:
        """Whether the control can judge. The product has no say in this."""
        needed = max(_MIN_SIGNAL_TO_NOISE * self.noise_nt, _MIN_SIGNAL_TO_DISCORD * self.discord_nt)
        return self.signal_nt >= needed


def compare_with_control(
    mission: Mission, sample: Sample, span: Ints, hemispheres: list[int]
) -> list[Comparison | None]:
    """For each hemisphere, 1 or -1; None where there are too few rows.

    `sample` has low and polar rows, and `span` numbers their spans of days.
    """
    polar = np.abs(sample.qd_latitude) > POLAR_LATITUDE
    low = np.abs(sample.qd_latitude) < LOW_LATITUDE
    if (low & sample.is_quiet).sum() >= low.sum() / 4:
        low &= sample.is_quiet
    if min(low.sum(), polar.sum()) < _MIN_ROWS:
        return [None for _ in hemispheres]
    housekeeping = read_features(mission, sample.time, span)
    odd = orbit_number(sample.time) % 2 == 1
    twins = [control_residual(sample, housekeeping, low & half, polar) for half in (odd, ~odd)]
    residuals = np.stack([*twins, sample.residual])
    known = np.isfinite(residuals[:2].sum(axis=(0, 2)))

    def compare(rows: Ints, low_rows: Ints) -> Comparison | None:
        if min(len(rows), len(low_rows)) < _MIN_ROWS:
            return None
        at_pole, at_low = (
            _across_field(sample.reference[each], residuals[:, each]) for each in (rows, low_rows)
        )
        first, second, product = at_pole
        slope, margin = _slope(sample.time[rows], at_pole, at_low)
        errors = _rms(at_low[:2]), _rms(first - second) / 2
        return Comparison((first + second) / 2, product, slope, margin, *errors)

    sides = (known & polar & (sign * sample.qd_latitude > 0) for sign in hemispheres)
    return [compare(np.flatnonzero(rows), np.flatnonzero(known & low)) for rows in sides]


def _across_field(reference: Floats, residuals: Floats) -> Floats:
    """Residuals, (any, rows, 3), without what lies along the field or is a smooth function of it.

    Currents hardly show there, and the control's extrapolation does.
    """
    along = unit_vectors(reference)
    smooth = polynomial(reference - reference.mean(axis=0), degree=2)
    across = residuals - along * (residuals * along).sum(axis=-1, keepdims=True)
    return np.stack([each - smooth @ ridge(smooth, each) for each in across])


def _slope(time: Times, polar: Floats, low: Floats) -> tuple[float, float]:
    """The slope and its margin, from residuals of the two twins and of the product.

    Errors in the control would flatten a plain slope. The twins' own errors drop out of their
    product. The noise that they share shows at low latitudes too, and is taken away.
    """

    def moments(first: Floats, second: Floats, product: Floats) -> Floats:
        return np.asarray(np.mean([product * (first + second) / 2, first * second], axis=-1))

    covariance, variance = moments(*polar) - moments(*low).mean(axis=1, keepdims=True)
    slope = covariance.sum() / variance.sum()
    orbit = np.unique(orbit_number(time), return_inverse=True)[1]
    scores = np.bincount(orbit, covariance - slope * variance)
    student_t = stdtrit(len(scores) - 1, 1 - FALSE_ALARM_RATE / 2)
    margin = student_t * np.linalg.norm(scores) / variance.sum()
    return float(slope), float(margin)


def _rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
