"""The control's residual: the readings, less what low latitudes say that the satellite adds."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.times import mjd2000
from platmag.validation.control.selection import carriers, select_terms
from platmag.validation.measures.regression import polynomial, robust_fit
from platmag.validation.reading.sample import RowsWithReadings, fit_sensors

_USUALLY_PRESENT = 0.9
_MOST_CELLS_TO_SEARCH = 40_000_000


@dataclass(frozen=True)
class Control:
    rows: Ints
    """Those of the sample that have every input."""
    residual: Floats
    """Against the reference, in nT in the satellite frame: shape (rows, 3)."""
    terms: Floats
    """What was fitted, the most important first: shape (rows, terms)."""


def fit_control(
    sample: RowsWithReadings, housekeeping: list[Floats], fitted: Bools, polar: Bools
) -> Control | None:
    """Only `fitted` rows set the coefficients. None if those or the polar rows have no readings.

    What is taken away depends on the reference and the housekeeping, and on no reading, so the
    natural signal passes whole.
    """
    measured = _mean_field(sample, fitted)
    known = np.isfinite((measured + sample.reference).sum(axis=1))
    fitted, polar = fitted & known, polar & known
    if not (fitted.any() and polar.any()):
        return None
    days = mjd2000(sample.time)
    drift = np.vander((days - days.mean()) / max(days.std(), 1e-3), 4)[:, :3].T
    periods = 1.0 * (sample.period == np.unique(sample.period)[1:, None])
    features = [*housekeeping, *drift, *periods]
    carried = carriers(sample.reference)
    base = polynomial(carried[:, 1:], degree=3)
    rows = evenly(np.flatnonzero(fitted | polar), _MOST_CELLS_TO_SEARCH // len(features))
    searched = np.empty((len(features), len(rows)), np.float32)
    for values, feature in zip(searched, features, strict=True):
        values[:] = np.nan_to_num(feature[rows])
    terms = select_terms(searched, base[rows], measured[rows], sample.reference[rows], fitted[rows])
    design = np.column_stack([base, *(features[row] * carried[:, column] for row, column in terms)])
    whole = known & np.isfinite(design.sum(axis=1))
    target = measured - sample.reference
    solution, _ = robust_fit(design[fitted & whole], target[fitted & whole])
    return Control(np.flatnonzero(whole), (target - design @ solution)[whole], design[whole])


def _mean_field(sample: RowsWithReadings, fitted: Bools) -> Floats:
    """The plainly calibrated mean of the sensors that are usually on, the quieter ones leading."""
    fields = np.full_like(sample.readings, np.nan)
    scatter = np.zeros(fields.shape[1])
    for fit in fit_sensors(sample, fitted):
        rows = sample.period == fit.period
        fields[rows, fit.sensor] = fit.field(sample.readings[rows, fit.sensor])
        scatter[fit.sensor] = max(scatter[fit.sensor], fit.scatter_nt)
    presence = np.isfinite(fields[:, :, 0]).mean(axis=0)
    used = presence >= _USUALLY_PRESENT * presence.max()
    return np.average(fields[:, used], axis=1, weights=1 / (scatter[used] ** 2 + 1e-6))
