"""The affine map from a sensor's readings to a field of known strength, with no starting values.

Readings of one strength lie on an ellipsoid, whose equation is linear in its coefficients. No one
way of solving it suits both a tumbling and a steady satellite, so several are tried.
"""

from collections.abc import Iterator

import numpy as np

from platmag.arrays import Bools, Floats, evenly
from platmag.frames import lengths
from platmag.producer.calibration.affine import Affine, not_gross
from platmag.producer.calibration.robust import cauchy_weights, with_constant

_ROWS, _ITERATIONS = 4000, 8
_FILL_MEDIANS = 10.0
_SUBSETS, _SUBSET_ROWS = 20, 16
_LEAST_GAIN = 1e-2
"""Of one axis against another, for readings that are scaled to a common spread."""
_TINY = 1e-300
_ROW, _COLUMN = np.triu_indices(3)


def fit_ellipsoid(readings: Floats, strength: Floats) -> Affine:
    """The field's axes are near the sensor's own: a strength says nothing of a rotation."""
    some = evenly(np.arange(len(readings)), _ROWS)
    own, known = readings[some], strength[some]
    centre, spread = np.median(own, axis=0), _spread(own)
    near = lengths((own - centre) / spread) < _FILL_MEDIANS
    own, known = own[near], known[near]
    candidates = [
        affine
        for unit in (spread, np.full(3, spread.max()))
        for affine in _candidates(own, known, centre, unit)
    ]
    best = min(candidates, key=lambda each: ellipsoid_distance(each, own, known))
    return Affine(best.coefficients, sound_rows(best, readings, strength))


def ellipsoid_distance(affine: Affine, readings: Floats, strength: Floats) -> float:
    """The usual misfit, as a share of the readings' spread. Shrinking them does not lower it."""
    field = affine(readings)
    size = lengths(field)
    slope = lengths(field @ affine.matrix.T * _spread(readings)) / (size + _TINY)
    return float(np.quantile(np.abs(size - strength) / (slope + 1e-30), 0.7))


def sound_rows(affine: Affine, readings: Floats, strength: Floats) -> Bools:
    return not_gross(np.abs(lengths(affine(readings)) - strength))


def _spread(readings: Floats) -> Floats:
    spread = np.quantile(np.abs(readings - np.median(readings, axis=0)), 0.8, axis=0)
    return np.where(spread > 0, spread, spread.max() or 1.0)


def _candidates(
    readings: Floats, strength: Floats, centre: Floats, unit: Floats
) -> Iterator[Affine]:
    scaled, random = (readings - centre) / unit, np.random.default_rng(0)
    squares = (strength / np.median(strength)) ** 2
    pairs = scaled[:, _ROW] * scaled[:, _COLUMN] * np.where(_ROW == _COLUMN, 1, 2)
    design = np.column_stack([pairs, with_constant(scaled), -squares])
    subsets = random.integers(len(design), size=(_SUBSETS, _SUBSET_ROWS))
    for fixed, free in _equations():
        target, columns = -design @ fixed, design @ free
        trials = (np.linalg.pinv(columns[subsets]) @ target[subsets, None])[:, :, 0]
        robust = trials[np.argmin(np.median(np.abs(trials @ columns.T - target), axis=1))]
        for fit in (np.linalg.lstsq(columns, target)[0], robust):
            for _ in range(_ITERATIONS):
                root = np.sqrt(cauchy_weights(1e6 * (columns @ fit - target)))
                fit = np.linalg.lstsq(columns * root[:, None], target * root)[0]
            middle, matrix = _shape(fixed + free @ fit)
            size = lengths((scaled - middle) @ matrix)
            matrix *= np.median(strength) / (np.median(size) or 1.0)
            coefficients = np.vstack([-(centre / unit + middle) @ matrix, matrix / unit[:, None]])
            yield Affine(coefficients, np.ones(len(readings), bool))


def _equations() -> list[tuple[Floats, Floats]]:
    """Each fixes the equation's scale in another way: a fixed part, and the free directions.

    The coefficients are those of six products, of one, of three readings and of the strength's
    square.
    """
    axes = np.eye(11)
    diagonal, skew = axes[:, :6][:, _ROW == _COLUMN], axes[:, :6][:, _ROW != _COLUMN]
    sphere, stretch = diagonal.sum(axis=1), np.diff(diagonal, axis=1)
    return [
        (axes[10], axes[:, :10]),
        (sphere, np.column_stack([stretch, skew, axes[:, 6:]])),
        (sphere, np.column_stack([stretch, axes[:, 6:]])),
        (sphere, axes[:, 6:]),
    ]


def _shape(coefficients: Floats) -> tuple[Floats, Floats]:
    """The centre, and the symmetric matrix that makes a sphere, up to a factor."""
    form = np.empty((3, 3))
    form[_ROW, _COLUMN] = form[_COLUMN, _ROW] = coefficients[:6]
    values, vectors = np.linalg.eigh(form)
    values = np.maximum(np.abs(values), _LEAST_GAIN**2 * np.abs(values).max() + 1e-30)
    return -(vectors / values) @ vectors.T @ coefficients[
        7:10
    ] / 2, vectors * values**0.5 @ vectors.T
