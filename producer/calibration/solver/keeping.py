"""The one rule: a block stays if the folds left out gain by it, beyond doubt and beyond chance."""

import numpy as np
from scipy.linalg.blas import dgemm

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.solver.equations import Equations
from platmag.producer.calibration.solver.solution import inverse

_PRICE_OF_A_COEFFICIENT = 2.0
_PRICE_OF_A_SEARCH = 30.0
"""In chi-square: about what the best of a million idle columns gains."""


def price(coefficients: float) -> float:
    return _PRICE_OF_A_COEFFICIENT * coefficients + _PRICE_OF_A_SEARCH


def surplus(gains: Floats, coefficients: float) -> float:
    """The folds' gain in chi-square, less its standard error and its price. Keep if positive."""
    if len(gains) < 2:
        return -np.inf
    doubt = np.sqrt(len(gains)) * gains.std(ddof=1)
    return float(gains.sum() - doubt - price(coefficients))


class Sweep:
    """Normal equations from which blocks of columns are taken in and out (Goodnight 1979)."""

    def __init__(self, gram: Floats, right: Floats, inside: Ints) -> None:
        self._size = len(gram)
        self.inside: Bools = np.isin(np.arange(len(gram)), inside)
        if self.inside.all():
            whole = inverse(gram)
            self._matrix = np.concatenate([-whole, whole @ right], axis=1)
            return
        self._matrix = np.concatenate([gram, right], axis=1)
        self.inside[:] = False
        if len(inside):
            self.toggle(inside)

    def toggle(self, columns: Ints) -> None:
        """All of `columns` are on one side."""
        sign = -1 if self.inside[columns[0]] else 1
        rows, pivot = self._matrix[columns], self._pivot(columns)
        scaled = pivot @ rows
        update = -1.0, scaled, rows[:, : self._size]
        self._matrix = dgemm(*update, 1.0, self._matrix.T, trans_a=1, overwrite_c=1).T
        self._matrix[columns] = sign * scaled
        self._matrix[:, columns] = sign * scaled[:, : self._size].T
        self._matrix[np.ix_(columns, columns)] = -pivot
        self.inside[columns] = sign > 0

    @property
    def coefficients(self) -> Floats:
        return self._matrix[:, self._size :] * self.inside[:, None]

    @property
    def covariance(self) -> Floats:
        """Of the coefficients that are inside."""
        return -self._matrix[:, : self._size][np.ix_(self.inside, self.inside)]

    def worth(self, blocks: Ints) -> Floats:
        """The chi-square that each row of columns removes, or would. It needs no refit."""
        own = self._matrix[blocks[:, :, None], blocks[:, None]]
        right = self._matrix[blocks, self._size :]
        worth: Floats = np.abs(np.einsum("bis,bis->b", right, np.linalg.solve(own, right)))
        return worth

    def beyond_the_others(self, columns: Ints) -> tuple[Floats, Floats]:
        """The mixtures of columns that are these, less what the others inside can make; and the
        fit of the others alone."""
        others = np.setdiff1d(np.flatnonzero(self.inside), columns)
        shared, fit = self._matrix[np.ix_(others, columns)], self._matrix[others, self._size :]
        if self.inside[columns[0]]:
            shared = -shared @ self._pivot(columns)
            fit = fit + shared @ self._matrix[columns, self._size :]
        mixtures, alone = (np.zeros((self._size, each.shape[1])) for each in (shared, fit))
        mixtures[others], mixtures[columns], alone[others] = -shared, np.eye(len(columns)), fit
        return mixtures, alone

    def _pivot(self, columns: Ints) -> Floats:
        own = self._matrix[np.ix_(columns, columns)]
        return np.linalg.inv((own + own.T) / 2)


class Trial:
    """Judges blocks by the rule, each beside those that are in."""

    def __init__(self, equations: Equations, penalty: Floats, inside: Ints) -> None:
        self._equations, self._penalty = equations, penalty
        self.sweep = Sweep(
            equations.gram.sum(axis=0) + np.diag(penalty), equations.right.sum(axis=0), inside
        )

    def surplus(self, columns: Ints, *, common: bool = False) -> float:
        """Each fold's gain from coefficients that the other folds gave."""
        gram, right, prior, pull = self._beyond_the_others(columns)
        if common:
            right, pull = right.mean(axis=2, keepdims=True), pull.mean(axis=1, keepdims=True)
        whole = gram.sum(axis=0) + prior
        fits = np.linalg.solve(whole - gram, right.sum(axis=0) - pull - right)
        gains = np.sum(fits * (2 * right - gram @ fits), axis=(1, 2)) / right.shape[2]
        fixed_by_data = np.trace(np.linalg.solve(whole, gram.sum(axis=0)))
        return surplus(gains, fixed_by_data * right.shape[2])

    def by_fold(self, column: Ints) -> Floats:
        """One common coefficient, as each fold alone gives it."""
        gram, right, prior, _ = self._beyond_the_others(column)
        return np.ravel(right.mean(axis=2, keepdims=True) / (gram + prior))

    def _beyond_the_others(self, columns: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """The folds' equations and the prior's, for what the other columns cannot make."""
        mixtures, others = self.sweep.beyond_the_others(columns)
        products = mixtures.T @ self._equations.gram
        right = mixtures.T @ self._equations.right - products @ others
        prior = mixtures.T * self._penalty
        return products @ mixtures, right, prior @ mixtures, prior @ others
