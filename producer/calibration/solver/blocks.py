"""Blocks of columns. Each column times its coefficient is a vector in nT, added to the field."""

from dataclasses import dataclass, field

import numpy as np
import scipy.sparse

from platmag.arrays import Floats, Ints

UNKNOWN_NT = 1e5
"""The prior of a coefficient that the data alone decides."""


@dataclass(frozen=True, kw_only=True)
class Block:
    prior_nt: Floats | float = UNKNOWN_NT
    """The standard deviation of each coefficient, before any data."""
    families: Ints | None = None
    """Coefficients that share a number here share a prior, which the data may narrow."""
    common: bool = False
    """Whether all sensors have the same coefficients."""

    @property
    def size(self) -> int:
        raise NotImplementedError

    def effect(self, coefficients: Floats) -> Floats:
        """From shape (size, sensors) to (rows, 3, sensors)."""
        raise NotImplementedError


@dataclass(frozen=True)
class Series(Block):
    """Numbers on each row, each times an unknown vector."""

    values: Floats
    """Shape (series, rows). Coefficients run through the series, with three axes each."""
    sharp: bool = True
    """Whether changes from row to row may size it. Not if it is made from the readings, for it
    would then be sized to cancel their noise."""

    @property
    def size(self) -> int:
        return 3 * len(self.values)

    def effect(self, coefficients: Floats) -> Floats:
        sensors = coefficients.shape[1]
        return (self.values.T @ coefficients.reshape(-1, 3 * sensors)).reshape(-1, 3, sensors)


@dataclass(frozen=True)
class Patterns(Block):
    """Known vectors on each row, each times an unknown smooth function.

    They are fitted to rows alone: from one row to the next they hardly change.
    """

    vectors: Floats
    """Shape (rows, patterns, 3)."""
    basis: scipy.sparse.csr_array
    """Shape (rows, functions). Coefficients run through the functions, and then the patterns."""
    mixing: Floats | None = field(default=None)
    """If given, the coefficients are those of these mixtures of the functions."""

    @staticmethod
    def constant(vectors: Floats, **options: Floats | float | bool) -> "Patterns":
        basis = scipy.sparse.csr_array(np.ones((len(vectors), 1)))
        return Patterns(vectors, basis, **options)  # type: ignore[arg-type]

    @property
    def size(self) -> int:
        mixing = self.basis if self.mixing is None else self.mixing
        return int(mixing.shape[1] * self.vectors.shape[1])

    def unmixed(self, coefficients: Floats) -> Floats:
        """Shape (functions, patterns, sensors)."""
        sensors, patterns = coefficients.shape[1], self.vectors.shape[1]
        own = coefficients.reshape(-1, patterns * sensors)
        return (own if self.mixing is None else self.mixing @ own).reshape(-1, patterns, sensors)

    def effect(self, coefficients: Floats) -> Floats:
        own = self.unmixed(coefficients)
        sizes = (self.basis @ own.reshape(len(own), -1)).reshape(-1, *own.shape[1:])
        effect: Floats = self.vectors.transpose(0, 2, 1) @ sizes
        return effect


def outer_rows(
    one: scipy.sparse.csr_array, other: scipy.sparse.csr_array
) -> scipy.sparse.csr_array:
    """Each function of `one` times each of `other`. Both have as many entries in every row."""
    rows = one.shape[0]
    values = one.data.reshape(rows, -1, 1) * other.data.reshape(rows, 1, -1)
    columns = one.indices.reshape(rows, -1, 1) * other.shape[1] + other.indices.reshape(rows, 1, -1)
    return sparse_rows(
        values.reshape(rows, -1), columns.reshape(rows, -1), one.shape[1] * other.shape[1]
    )


def sparse_rows(values: Floats, columns: Ints, width: int) -> scipy.sparse.csr_array:
    starts = values.shape[1] * np.arange(len(values) + 1)
    return scipy.sparse.csr_array((values.ravel(), columns.ravel(), starts), (len(values), width))


def hats(knots: Floats, place: Floats) -> scipy.sparse.csr_array:
    """Shape (rows, knots): the weights of straight lines between knots, held beyond the ends."""
    position = np.interp(place, knots, np.arange(len(knots)))
    left = np.minimum(position.astype(int), len(knots) - 2)
    weights = np.column_stack([left + 1 - position, position - left])
    return sparse_rows(weights, left[:, None] + np.arange(2), len(knots))
