"""Cross-validation by whole days, from each fold's sums of products."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from platmag.arrays import Floats, Ints

_RIDGE = 1e-8
_SAY = 0.03


@dataclass(frozen=True)
class Attempt:
    width: int
    error: float
    by_fold: Floats
    coefficients: Floats
    polar_change: Floats
    """What the new columns change on the polar rows."""
    polar_ratio: float
    """How much more the new columns change the fit at high latitudes than at low, in rms."""


def fold_errors(gram: Floats, cross: Floats, penalty: Floats) -> Floats:
    """The squared error, less the targets' own squares, of each fold's fit from the others.

    `gram` and `cross` have a fold in each row.
    """
    fits = np.linalg.solve(gram.sum(axis=0) + penalty - gram, cross.sum(axis=0) - cross)
    errors: Floats = np.sum(fits * (gram @ fits - 2 * cross), axis=(1, 2))
    return errors


def validation_error(gram: Floats, cross: Floats, penalty: Floats) -> float:
    return float(fold_errors(gram, cross, penalty).sum())


class Folds:
    """A growing set of columns, on rows that are sorted by fold."""

    def __init__(self, fold: Ints, wanted: Floats, polar_rows: int, most_columns: int) -> None:
        edges = [0, *(np.flatnonzero(np.diff(fold)) + 1), len(fold)]
        self._parts = [slice(start, end) for start, end in pairwise(edges)]
        self._wanted = wanted
        self._design = np.empty((most_columns, len(fold)))
        self._polar = np.empty((most_columns, polar_rows))
        self._gram = np.zeros((len(self._parts), most_columns, most_columns))
        self._cross = np.zeros((len(self._parts), most_columns, wanted.shape[1]))
        self._coefficients: Floats = np.empty((0, wanted.shape[1]))
        self._total = float(np.square(wanted).sum())
        self.width, self.error = 0, self._total
        self._by_fold: Floats = np.zeros(len(self._parts))

    def attempt(self, columns: Floats, polar_columns: Floats) -> Attempt:
        """Try columns after the kept ones. The next attempt overwrites them, unless kept."""
        width = self.width + columns.shape[1]
        new = slice(self.width, width)
        self._design[new], self._polar[new] = columns.T, polar_columns.T
        for number, part in enumerate(self._parts):
            products = self._design[:width, part] @ columns[part]
            self._gram[number, :width, new], self._gram[number, new, :width] = products, products.T
            self._cross[number, new] = columns[part].T @ self._wanted[part]
        gram, cross = self._gram[:, :width, :width], self._cross[:, :width]
        ridge = _RIDGE * len(columns) * np.eye(width)
        by_fold = fold_errors(gram, cross, ridge)
        error = max(self._total + float(by_fold.sum()), _RIDGE)
        whole = gram.sum(axis=0) + ridge
        coefficients = np.linalg.solve(whole, cross.sum(axis=0))
        change = coefficients.copy()
        change[: self.width] -= self._coefficients
        low = np.sum(change * (whole @ change)) / len(columns)
        polar_change = self._polar[:width].T @ change
        high = np.square(polar_change).sum() / max(1, len(polar_columns))
        return Attempt(
            width, error, by_fold, coefficients, polar_change, float(np.sqrt(high / (low + _RIDGE)))
        )

    def keep(self, attempt: Attempt) -> None:
        self.width, self.error = attempt.width, attempt.error
        self._coefficients, self._by_fold = attempt.coefficients, attempt.by_fold

    def most_agree(self, attempt: Attempt) -> bool:
        """Whether more folds gain than lose. One that it hardly touches has no say."""
        gains = self._by_fold - attempt.by_fold
        return bool(np.sign(gains[np.abs(gains) > _SAY * np.abs(gains).max()]).sum() > 0)

    def prune(self, groups: list[Ints], needed: list[float]) -> list[int]:
        """Which groups of columns each still remove their needed share of the error."""
        columns = slice(0, self.width)
        gram = self._gram[:, columns, columns].sum(axis=0)
        inverse = np.linalg.inv(gram + _RIDGE * len(self._wanted) * np.eye(self.width))
        coefficients, kept = self._coefficients.copy(), list(range(len(groups)))
        while kept:
            surplus = []
            for number in kept:
                own = coefficients[groups[number]]
                loss = np.sum(
                    own * np.linalg.solve(inverse[np.ix_(groups[number], groups[number])], own)
                )
                surplus.append(loss / self.error / needed[number])
            if min(surplus) >= 1:
                break
            group = groups[kept.pop(int(np.argmin(surplus)))]
            transfer = np.linalg.solve(inverse[np.ix_(group, group)], inverse[group]).T
            coefficients -= transfer @ coefficients[group]
            inverse -= transfer @ inverse[group]
        return kept
