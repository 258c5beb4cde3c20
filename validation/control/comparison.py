"""How much of the control's polar signal the product has."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from platmag.arrays import Floats, Ints, Times
from platmag.frames import unit_vectors
from platmag.mission import Mission
from platmag.product.schema import LOW_LATITUDE, POLAR_LATITUDE
from platmag.validation.control.fit import Control, fit_control
from platmag.validation.control.housekeeping import read_features
from platmag.validation.control.pointing import has_pointing_error, phase_terms
from platmag.validation.measures.regression import ridge
from platmag.validation.measures.scatter import FALSE_ALARM_RATE, orbit_number
from platmag.validation.reading.sample import RowsWithReadings

_MIN_ROWS = 100
_ROWS_A_TERM = 5
_MIN_SIGNAL_TO_NOISE = 2.0


@dataclass(frozen=True)
class Comparison:
    control: Floats
    product: Floats
    """Both are polar residuals across the main field, in nT: shape (rows, 3)."""
    slope: float
    margin: float
    """How far the slope may stray by chance."""
    signal_nt: float
    noise_nt: float
    """The control's rms near the pole, and at low latitudes."""
    doubts_pointing: bool
    """Whether what repeats around the orbit was left out."""

    @property
    def is_clear(self) -> bool:
        """Whether the control can judge. The product's values have no say in this."""
        return self.signal_nt >= _MIN_SIGNAL_TO_NOISE * self.noise_nt


def compare_with_control(
    mission: Mission, sample: RowsWithReadings, span: Ints, hemispheres: list[int]
) -> list[Comparison | None]:
    """For each hemisphere, 1 or -1; None where there are too few rows.

    `sample` has only low and polar rows, and `span` numbers their spans of days.
    """
    polar = np.abs(sample.qd_latitude) > POLAR_LATITUDE
    low = np.abs(sample.qd_latitude) < LOW_LATITUDE
    if (low & sample.is_quiet).sum() >= low.sum() / 4:
        low &= sample.is_quiet
    control = None
    if min(low.sum(), polar.sum()) >= _MIN_ROWS:
        control = fit_control(sample, read_features(mission, sample.time, span), low, polar)
    if control is None:
        return [None for _ in hemispheres]
    known, at_low = control.rows, np.flatnonzero(low[control.rows])
    turns = len(at_low) >= _MIN_ROWS and has_pointing_error(
        sample[known[at_low]], span[known[at_low]], control.residual[at_low]
    )
    return [
        _compare(sample, control, np.flatnonzero(side[known]), at_low, span if turns else None)
        for side in (polar & (sign * sample.qd_latitude > 0) for sign in hemispheres)
    ]


def _compare(
    sample: RowsWithReadings, control: Control, polar: Ints, low: Ints, span: Ints | None
) -> Comparison | None:
    if min(len(polar), len(low)) < _MIN_ROWS:
        return None
    at_pole, at_low = (_beyond_doubt(sample, control, rows, span) for rows in (polar, low))
    slope, margin = _slope(sample.time[control.rows[polar]], at_pole, at_low)
    signal_nt, noise_nt = float(at_pole[0].std()), float(at_low[0].std())
    return Comparison(at_pole[0], at_pole[1], slope, margin, signal_nt, noise_nt, span is not None)


def _beyond_doubt(
    sample: RowsWithReadings, control: Control, rows: Ints, span: Ints | None
) -> Floats:
    """The control's residual and the product's, (2, rows, 3), without the parts in doubt.

    The control's coefficients are extrapolated to the poles, so whatever its terms could explain
    may be its own error. Along the main field there is error too, and hardly any signal.
    With `span`, so is whatever repeats around the orbit within a span of days.
    """
    sample, terms = sample[control.rows[rows]], control.terms[rows, : len(rows) // _ROWS_A_TERM]
    if span is not None:
        terms = np.hstack([terms, phase_terms(sample, span[control.rows[rows]])])
    along = unit_vectors(sample.reference)
    residuals = np.stack([control.residual[rows], sample.residual])
    residuals = np.stack([each - terms @ ridge(terms, each) for each in residuals])
    across: Floats = residuals - along * (residuals * along).sum(axis=-1, keepdims=True)
    return across


def _slope(time: Times, polar: Floats, low: Floats) -> tuple[float, float]:
    """The product's slope on the control, and its margin.

    The control's noise would flatten a plain slope. Low latitudes show that noise, and what the
    product shares of it, with no signal, so their moments are taken from the polar ones.
    """
    floor = (low * low[0]).mean(axis=(1, 2))
    variance, covariance = (polar * polar[0]).mean(axis=2) - floor[:, None]
    slope = covariance.sum() / variance.sum()
    orbit = np.unique(orbit_number(time), return_inverse=True)[1]
    scores = np.bincount(orbit, covariance - slope * variance)
    student_t = stdtrit(len(scores) - 1, 1 - FALSE_ALARM_RATE / 2)
    margin = student_t * np.linalg.norm(scores) / variance.sum()
    # The noise near the poles may be half as much again, or half as little.
    return float(slope), float(margin + np.ptp(floor) / 2 / variance.mean())
