"""Greedy forward selection of housekeeping terms, for one sensor.

A feature enters as an offset (one column) or as a gain (its product with each field component).
Each round takes the term that most lowers the training error, and keeps it only if the error
on days left out of the fit falls too.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import scipy.linalg

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.data import Targets
from platmag.producer.features.feature import FeatureValues

MAX_COLUMNS = 240
_ROWS_PER_COLUMN = 100
_PATIENCE = 12
_MIN_IMPROVEMENT = 5e-4
"""Share of the validation error that each column must remove."""
_FILL_COST = 0.5
"""And this much more for each share of the rows that it would newly mark as filled in."""
_POLAR_RATIO = 2.0
_POLAR_ROWS = 5000
_NEW_SHARE = 1e-4
"""A column with less of its variance left unexplained by the others is not new."""
_RIDGE = 1e-8


@dataclass(frozen=True)
class Term:
    feature: str
    kind: Literal["offset", "gain"]

    def columns(self, values: Floats, field: Floats) -> Floats:
        """Shape (rows, 1 or 3), from the feature's values and the scaled field."""
        return values[:, None] * field if self.kind == "gain" else values[:, None].astype(float)


def select_terms(
    base: Floats,
    field: Floats,
    wanted: Floats,
    weights: Floats,
    features: FeatureValues,
    rows: Ints,
    targets: Targets,
) -> list[Term]:
    """Terms that help `base` explain `wanted`. The arrays are on `rows` of `features`."""
    low = np.flatnonzero(targets.low_latitude)
    low = low[np.argsort(targets.fold[low], kind="stable")]
    high = np.flatnonzero(~targets.low_latitude)
    high = high[:: max(1, len(high) // _POLAR_ROWS)]
    if not features.names or len(np.unique(targets.fold[low])) < 2:
        return []
    limit = base.shape[1] + min(MAX_COLUMNS, len(low) // _ROWS_PER_COLUMN)
    root = np.sqrt(weights[low])[:, None]
    ranking = _Ranking(
        features.values.take(rows[low], axis=1), field[low], root, wanted[low] * root
    )
    folds = _Folds(targets.fold[low], wanted[low] * root, len(high), limit)
    ranking.add(base[low] * root)
    folds.keep(folds.attempt(base[low] * root, base[high]))

    terms: list[Term] = []
    filled: Bools = np.zeros(features.values.shape[1], bool)
    rejections = 0
    while rejections < _PATIENCE and folds.width + 3 <= limit:
        number, kind, share = ranking.take_best()
        if share < _MIN_IMPROVEMENT:
            break
        term = Term(features.names[number], kind)
        columns = term.columns(features.values[number, rows], field)
        attempt = folds.attempt(columns[low] * root, columns[high])
        newly_filled = features.filled.get(term.feature, filled) & ~filled
        # A term that acts mostly near the poles is extrapolated to where it cannot be told from
        # the aurora, so it needs far stronger evidence.
        needed = (
            _MIN_IMPROVEMENT * columns.shape[1] * max(1, attempt.polar_ratio / _POLAR_RATIO) ** 3
        )
        if 1 - attempt.error / folds.error > needed + _FILL_COST * newly_filled.mean():
            terms.append(term)
            ranking.add(columns[low] * root)
            folds.keep(attempt)
            filled, rejections = filled | newly_filled, 0
        else:
            rejections += 1
    return terms


class _Ranking:
    """How much each term would lower the training error, given the columns so far."""

    def __init__(self, values: Floats, field: Floats, root: Floats, wanted: Floats) -> None:
        self._values = values
        self._factors = root * np.column_stack([np.ones(len(field)), field])
        self._basis: Floats = np.empty((0, len(field)))
        self._residuals = wanted.copy()
        # For each feature's four columns: their products with each other, and with the residuals.
        pairs = (self._factors[:, :, None] * self._factors[:, None, :]).reshape(-1, 16)
        squares = [np.square(row, dtype=float) @ pairs for row in values]
        self._gram = np.reshape(squares, (-1, 4, 4))
        self._floor = _NEW_SHARE * np.einsum("fii->f", self._gram)[:, None, None] + _RIDGE
        self._cross = self._products(wanted)
        self._open = np.ones((len(values), 2), bool)

    def add(self, columns: Floats) -> None:
        scale = np.linalg.norm(columns, axis=0).max()
        for _ in range(2):  # the second pass removes the first one's rounding
            columns = columns - self._basis.T @ (self._basis @ columns)
        new, sizes, _ = scipy.linalg.svd(columns, full_matrices=False)
        new = new[:, sizes > _RIDGE * scale]
        self._basis = np.concatenate([self._basis, new.T])
        explained, overlap = new.T @ self._residuals, self._products(new)
        self._residuals -= new @ explained
        self._cross -= overlap @ explained
        self._gram -= overlap @ overlap.transpose(0, 2, 1)

    def take_best(self) -> tuple[int, Literal["offset", "gain"], float]:
        """The best term not yet taken, and the share of the error that it removes per column."""
        gram = self._gram + self._floor * np.eye(4)
        gains = np.zeros(self._open.shape)
        for kind, part in enumerate((slice(0, 1), slice(1, 4))):
            cross = self._cross[:, part]
            solved = np.linalg.solve(gram[:, part, part], cross)
            gains[:, kind] = np.einsum("fij,fij->f", cross, solved) / cross.shape[1]
        gains[~self._open] = 0
        number, best = np.unravel_index(np.argmax(gains), gains.shape)
        self._open[number, best] = False
        share = gains[number, best] / (np.square(self._residuals).sum() + _RIDGE)
        return int(number), "gain" if best else "offset", float(share)

    def _products(self, vectors: Floats) -> Floats:
        """Of each feature's four columns with each vector: (features, 4, vectors)."""
        right = (self._factors[:, :, None] * vectors[:, None, :]).astype(np.float32)
        products = self._values @ right.reshape(len(vectors), -1)
        return products.reshape(len(products), 4, -1).astype(float)


@dataclass(frozen=True)
class _Attempt:
    width: int
    error: float
    coefficients: Floats
    polar_ratio: float
    """How much more the new columns change the fit at high latitudes than at low, in rms."""


class _Folds:
    """Cross-validation by whole days, from each fold's sums of products."""

    def __init__(self, fold: Ints, wanted: Floats, polar_rows: int, limit: int) -> None:
        edges = [0, *(np.flatnonzero(np.diff(fold)) + 1), len(fold)]
        self._parts = [slice(start, end) for start, end in pairwise(edges)]
        self._wanted = wanted
        self._design, self._polar = np.empty((limit, len(fold))), np.empty((limit, polar_rows))
        self._gram = np.zeros((len(self._parts), limit, limit))
        self._cross = np.zeros((len(self._parts), limit, 3))
        self._coefficients: Floats = np.empty((0, 3))
        self._total = float(np.square(wanted).sum())
        self.width, self.error = 0, self._total

    def attempt(self, columns: Floats, polar_columns: Floats) -> _Attempt:
        """Try columns after the kept ones. The next attempt overwrites them, unless kept."""
        width = self.width + columns.shape[1]
        new = slice(self.width, width)
        self._design[new], self._polar[new] = columns.T, polar_columns.T
        for number, part in enumerate(self._parts):
            products = self._design[:width, part] @ columns[part]
            self._gram[number, :width, new], self._gram[number, new, :width] = products, products.T
            self._cross[number, new] = columns[part].T @ self._wanted[part]
        gram, cross = self._gram[:, :width, :width], self._cross[:, :width]
        all_gram = gram.sum(axis=0) + _RIDGE * len(columns) * np.eye(width)
        fits = np.linalg.solve(all_gram - gram, cross.sum(axis=0) - cross)
        error = self._total + np.sum(fits * (gram @ fits - 2 * cross))
        coefficients = np.linalg.solve(all_gram, cross.sum(axis=0))
        change = coefficients.copy()
        change[: self.width] -= self._coefficients
        low = np.sum(change * (all_gram @ change)) / len(columns)
        high = np.square(change.T @ self._polar[:width]).sum() / max(1, len(polar_columns))
        return _Attempt(
            width, max(float(error), _RIDGE), coefficients, float(np.sqrt(high / (low + _RIDGE)))
        )

    def keep(self, attempt: _Attempt) -> None:
        self.width, self.error = attempt.width, attempt.error
        self._coefficients = attempt.coefficients
