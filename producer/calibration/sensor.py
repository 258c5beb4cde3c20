"""The linear calibration of one sensor.

An affine map first brings its readings into the satellite frame, however it is mounted. The
correction to that is linear in: an offset and a matrix for each period between breaks, the
quadratic and cubic products of the field, a drift of offset and matrix, and housekeeping terms.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.frames import lengths
from platmag.producer.calibration.data import Targets
from platmag.producer.calibration.robust import (
    fit_affine,
    fit_correction,
    huber_weights,
    robust_sigma,
    with_constant,
)
from platmag.producer.calibration.selection import Term, select_terms
from platmag.producer.features.feature import FeatureValues

FIELD_SCALE_NT = 50_000.0
MIN_ROWS = 200
"""Of training rows at low latitudes, in each period between breaks."""
_PRODUCTS = [axes for n in (2, 3) for axes in combinations_with_replacement(range(3), n)]
# No field in low orbit comes near this. It keeps a wild reading's polynomial finite.
_LARGEST_FIELD_NT = 90_000.0
_POLAR_WEIGHT = 0.25
_SELECTION_ROWS, _POLAR_ROWS = 60_000, 20_000


@dataclass(frozen=True)
class Epoch:
    """Where each row stands in time."""

    period: Ints
    """The number of breaks before it."""
    periods: int
    age: Floats
    """From -1 to 1 over the span that the drift follows."""

    def on(self, rows: Ints) -> "Epoch":
        return Epoch(self.period[rows], self.periods, self.age[rows])


@dataclass(frozen=True)
class SensorModel:
    alignment: Floats
    """Shape (periods, 4, 3); NaN for a period in which the sensor could not be calibrated."""
    terms: list[Term]
    coefficients: Floats
    """Shape (columns, 3): the base columns, and then the terms'."""

    def predict(self, readings: Floats, epoch: Epoch, features: FeatureValues) -> Floats:
        aligned = _align(self.alignment, readings, epoch)
        field = aligned / FIELD_SCALE_NT
        base = _base_columns(field, epoch)
        position = {name: number for number, name in enumerate(features.names)}
        # Sum the terms into one offset and one matrix for each row, without a design matrix.
        by_feature = np.zeros((len(position), 4, 3))
        column = base.shape[1]
        for term in self.terms:
            first, count = (1, 3) if term.kind == "gain" else (0, 1)
            by_feature[position[term.feature], first : first + count] = self.coefficients[
                column : column + count
            ]
            column += count
        by_row = (features.values.T @ by_feature.reshape(-1, 12)).reshape(-1, 4, 3)
        housekeeping: Floats = np.einsum("ni,nij->nj", with_constant(field), by_row)
        return aligned + base @ self.coefficients[: base.shape[1]] + housekeeping


def fit_sensor(
    readings: Floats, epoch: Epoch, features: FeatureValues, targets: Targets
) -> SensorModel | None:
    """None if no period has enough of this sensor's readings."""
    alignment, rows = _fit_alignment(readings, epoch, targets)
    if not len(rows):
        return None
    chosen = _thinned(rows, targets, _SELECTION_ROWS)
    aligned, part = _align(alignment, readings[chosen], epoch.on(chosen)), targets.on(chosen)
    field = aligned / FIELD_SCALE_NT
    base, wanted = _base_columns(field, epoch.on(chosen)), part.reference - aligned
    misfit = lengths(wanted - base @ _fit(base, aligned, part, targets))
    weights = huber_weights(misfit, robust_sigma(misfit[part.low_latitude]))
    terms = select_terms(base, field, wanted, weights, features, chosen, part)

    chosen = _thinned(rows, targets, len(rows))
    aligned = _align(alignment, readings[chosen], epoch.on(chosen))
    field = aligned / FIELD_SCALE_NT
    values = features.select([term.feature for term in terms]).values[:, chosen]
    columns = [term.columns(row, field) for term, row in zip(terms, values, strict=True)]
    design = np.column_stack([_base_columns(field, epoch.on(chosen)), *columns])
    return SensorModel(alignment, terms, _fit(design, aligned, targets.on(chosen), targets))


def _fit(design: Floats, aligned: Floats, thinned: Targets, whole: Targets) -> Floats:
    """The polar rows weigh as much in all as they would without thinning."""
    before, after = (np.mean(targets.low_latitude) for targets in (whole, thinned))
    weight = _POLAR_WEIGHT * (1 / before - 1) / (1 / after - 1) if after < 1 else 0.0
    return fit_correction(design, aligned, thinned.reference, thinned.low_latitude, float(weight))


def _fit_alignment(readings: Floats, epoch: Epoch, targets: Targets) -> tuple[Floats, Ints]:
    """The affine map of each period, and the rows whose readings are not grossly wrong."""
    alignment = np.full((epoch.periods, 4, 3), np.nan)
    sound = np.zeros(len(readings), bool)
    for period in range(epoch.periods):
        rows = np.flatnonzero((epoch.period == period) & np.isfinite(readings[:, 0]))
        if targets.low_latitude[rows].sum() >= MIN_ROWS:
            alignment[period], sound[rows] = fit_affine(readings[rows], targets.reference[rows])
    return alignment, np.flatnonzero(sound)


def _thinned(rows: Ints, targets: Targets, most_low: int) -> Ints:
    low = targets.low_latitude[rows]
    parts = (rows[low], most_low), (rows[~low], _POLAR_ROWS)
    picks = [
        part[np.linspace(0, len(part) - 1, min(most, len(part))).astype(int)]
        for part, most in parts
    ]
    return np.sort(np.concatenate(picks))


def _align(alignment: Floats, readings: Floats, epoch: Epoch) -> Floats:
    aligned = np.empty_like(readings)
    for period, affine in enumerate(alignment):
        rows = epoch.period == period
        aligned[rows] = affine[0] + readings[rows] @ affine[1:]
    return np.clip(aligned, -_LARGEST_FIELD_NT, _LARGEST_FIELD_NT)


def _base_columns(field: Floats, epoch: Epoch) -> Floats:
    linear, axes = with_constant(field).T, np.ascontiguousarray(field.T)
    columns = [linear * (epoch.period == period) for period in range(epoch.periods)]
    products = [np.prod([axes[axis] for axis in product], axis=0) for product in _PRODUCTS]
    return np.vstack([*columns, *products, linear * epoch.age]).T
