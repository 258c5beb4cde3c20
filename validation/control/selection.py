"""Choose the control's housekeeping terms, one at a time, by what they explain at low latitudes.

A term is a feature times a carrier: 1 for an offset, or a component of the field for a gain.
A feature that tracks the aurora, or holds the real field, is nearly redundant at low latitudes
and comes alive near the poles. So a term must explain more, the larger it grows there.
"""

import numpy as np

from platmag.arrays import Bools, Floats

_TERMS_A_ROUND = 50
_TRIES_A_TERM = 3
_ROWS_A_TERM = 15
_MIN_GAIN = 0.003
"""The share of the remaining variance that a term must explain, times its polar growth."""
_MAX_GROWTH_OF_A_SUSPECT = 10
_COPY, _SUSPECT = 0.99, 0.9
"""Shares of a feature's variance that the field explains."""


def select_terms(
    features: Floats, base: Floats, measured: Floats, reference: Floats, fitted: Bools
) -> list[tuple[int, int]]:
    """Pairs of a row of `features` and a column of `carriers(reference)`.

    `features` has no gaps. Only `fitted` rows of `measured` are looked at; the others are polar.
    """
    strength = np.linalg.norm(measured[fitted], axis=1)
    field = np.column_stack([carriers(measured[fitted]), strength])
    search = _ControlSearch(
        features, base, carriers(reference), (measured - reference)[fitted], fitted
    )
    is_copy = search.explained_by(field) > _COPY
    both = np.column_stack([field, reference[fitted], np.linalg.norm(reference[fitted], axis=1)])
    is_suspect = search.explained_by(both) > _SUSPECT
    # A reading minus an on-board model explains everything at once, the natural signal too. It
    # looks like a strong cause until the other causes are in, and so it has to wait for them.
    search.extend(~is_suspect, is_suspect)
    search.extend(~is_copy, is_suspect)
    return search.terms


def carriers(field: Floats) -> Floats:
    """Shape (rows, 4): one, and the components on a scale of about one."""
    return np.column_stack([np.ones(len(field)), field / 30_000])


class _ControlSearch:
    def __init__(
        self, features: Floats, base: Floats, carried: Floats, target: Floats, fitted: Bools
    ) -> None:
        self.terms: list[tuple[int, int]] = []
        self._all, self._carried, self._fitted = features, carried, fitted
        self._features = np.ascontiguousarray(features[:, fitted])
        self._carriers = carried[fitted].astype(np.float32)
        self._residual = target.copy()
        # Orthonormal on the fitted rows, and continued by the same sums over the others.
        self._basis = np.zeros((base.shape[1] + 2 * _TERMS_A_ROUND, len(base)))
        self._count = 0
        self._size = np.square(self._features) @ np.square(self._carriers).astype(np.float32)
        self._left = self._size.astype(float)
        self._overlap = np.stack([self._products(each) for each in target.T], axis=-1)
        for column in base.T:
            if (direction := self._new_direction(column)) is not None:
                self._add(direction)

    def explained_by(self, quantities: Floats) -> Floats:
        """The share of each feature's variance on the fitted rows."""
        basis = np.linalg.qr(quantities)[0].astype(np.float32)
        mean_part = self._features.sum(axis=1, dtype=float) ** 2 / len(quantities)
        explained = np.square(self._features @ basis).sum(axis=1) - mean_part
        share: Floats = explained / np.maximum(self._size[:, 0] - mean_part, 1e-9)
        return share

    def extend(self, offered: Bools, is_suspect: Bools) -> None:
        is_open = np.repeat(offered[:, None], self._carriers.shape[1], axis=1)
        most = min(len(self.terms) + _TERMS_A_ROUND, len(self._residual) // _ROWS_A_TERM)
        for _ in range(_TERMS_A_ROUND * _TRIES_A_TERM):
            is_open &= self._left > 1e-5 * self._size
            if len(self.terms) >= most or not is_open.any():
                return
            gains = np.square(self._overlap).sum(axis=-1) / np.where(is_open, self._left, np.inf)
            feature, carrier = divmod(int(gains.argmax()), gains.shape[1])
            gain = gains[feature, carrier] / np.square(self._residual).sum()
            if not gain >= _MIN_GAIN:
                return
            is_open[feature, carrier] = False
            direction = self._new_direction(self._all[feature] * self._carried[:, carrier])
            if direction is None:
                continue
            growth = np.mean(direction[~self._fitted] ** 2) * len(self._residual)
            if is_suspect[feature] and growth > _MAX_GROWTH_OF_A_SUSPECT:
                is_open[feature] = False
            elif gain >= _MIN_GAIN * growth:
                self._add(direction)
                self.terms.append((feature, carrier))

    def _new_direction(self, column: Floats) -> Floats | None:
        basis, seen = self._basis[: self._count], column * self._fitted
        direction: Floats = column - (basis @ seen) @ basis
        length = np.linalg.norm(direction[self._fitted])
        return direction / length if length > 1e-5 * np.linalg.norm(seen) else None

    def _add(self, direction: Floats) -> None:
        self._basis[self._count] = direction
        self._count += 1
        seen = direction[self._fitted]
        products, share = self._products(seen), seen @ self._residual
        self._residual -= np.outer(seen, share)
        self._left -= np.square(products)
        self._overlap -= products[:, :, None] * share

    def _products(self, values: Floats) -> Floats:
        """Of every possible term with `values`: shape (features, carriers)."""
        weights = self._carriers * values[:, None].astype(np.float32)
        return (self._features @ weights).astype(float)
