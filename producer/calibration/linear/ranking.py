"""How much each candidate term would lower the training error, given the columns so far."""

import numpy as np
import scipy.linalg

from platmag.arrays import Floats
from platmag.producer.calibration.linear.terms import Shape, Term, shape_values
from platmag.producer.calibration.robust import with_constant
from platmag.producer.features.feature import FeatureValues

_NEW_SHARE = 1e-4
"""A column with less of its variance left unexplained by the others is not new."""
_TINY = 1e-8
_BLOCK = 32


class Unexplained:
    """Weighted residuals, and an orthonormal basis of the columns that they are residuals of."""

    def __init__(self, wanted: Floats, most_columns: int) -> None:
        self.residuals = wanted.copy()
        self._basis = np.empty((most_columns, len(wanted)))
        self._width = 0

    @property
    def basis(self) -> Floats:
        return self._basis[: self._width]

    def add(self, columns: Floats) -> tuple[Floats, Floats]:
        """Returns the new basis vectors as rows, and how much of each the residuals held."""
        scale = np.linalg.norm(columns, axis=0).max()
        columns = columns - self.basis.T @ (self.basis @ columns)
        vectors, sizes, _ = scipy.linalg.svd(columns, full_matrices=False, check_finite=False)
        new = vectors[:, sizes > 1e-6 * scale].T
        self._basis[self._width : self._width + len(new)] = new
        self._width += len(new)
        explained = new @ self.residuals
        self.residuals -= new.T @ explained
        return new, explained


class Ranking:
    """Each shape has four columns: its offset, and its gain along each axis of the field."""

    def __init__(
        self,
        shapes: list[Shape],
        features: FeatureValues,
        field: Floats,
        root: Floats,
        state: Unexplained,
    ) -> None:
        """`root` is the square root of each row's weight, as a column."""
        self._shapes, self._state = shapes, state
        self._factors = (root * with_constant(field)).T.astype(np.float32)
        pairs = (self._factors[:, None] * self._factors).reshape(16, -1).astype(float)
        self._values = np.empty((len(shapes), len(field)), np.float32)
        for row, shape in zip(self._values, shapes, strict=True):
            row[:] = shape_values(shape, features)
        squares = [np.square(block, dtype=float) @ pairs.T for block in _blocks(self._values)]
        self._gram = np.concatenate(squares).reshape(-1, 4, 4)
        self._floor = (_NEW_SHARE * np.einsum("fii->f", self._gram) + _TINY)[
            :, None, None
        ] * np.eye(4)
        self._cross = self._products(state.residuals.T)
        for block in _blocks(state.basis):
            self._discount(block)
        self._open = np.ones((len(shapes), 2), bool)

    def add(self, columns: Floats) -> None:
        new, explained = self._state.add(columns)
        self._cross -= self._discount(new) @ explained

    def take_best(self) -> tuple[Term, float]:
        """The best term not yet taken, and the share of the error that it removes per column."""
        gram, gains = self._gram + self._floor, np.zeros(self._open.shape)
        for kind, part in enumerate((slice(0, 1), slice(1, 4))):
            cross = self._cross[:, part]
            solved = np.linalg.solve(gram[:, part, part], cross)
            gains[:, kind] = np.einsum("fij,fij->f", cross, solved) / cross.shape[1]
        gains[~self._open] = 0
        number, best = np.unravel_index(np.argmax(gains), gains.shape)
        self._open[number, best] = False
        share = gains[number, best] / (
            np.vdot(self._state.residuals, self._state.residuals) + _TINY
        )
        return Term(self._shapes[number], "gain" if best else "offset"), float(share)

    def _discount(self, basis: Floats) -> Floats:
        overlap = self._products(basis)
        self._gram -= overlap @ overlap.transpose(0, 2, 1)
        return overlap

    def _products(self, vectors: Floats) -> Floats:
        """Of each shape's four columns with each row of `vectors`: (shapes, 4, vectors)."""
        right = self._factors[:, None] * vectors.astype(np.float32, order="C")
        products = self._values @ right.reshape(-1, right.shape[-1]).T
        return products.reshape(len(products), 4, len(vectors)).astype(float)


def _blocks(rows: Floats) -> list[Floats]:
    return [rows[first : first + _BLOCK] for first in range(0, len(rows), _BLOCK)]
