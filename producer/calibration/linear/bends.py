"""Candidates for what acts nonlinearly or only in some modes: bends, and products of features."""

from collections.abc import Sequence

import numpy as np

from platmag.arrays import Floats, evenly
from platmag.producer.calibration.linear.terms import Factor, Shape, Term, features_of, shape_values
from platmag.producer.features.feature import FeatureValues

_KNOT_QUANTILES = (0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97)
_MOST_FACTORS = 3
_MOST_PARENTS = 64
_PAIRS, _PAIR_PRODUCTS, _FEWEST_PAIR_ROWS = 20, 10**9, 1500
_BENDS, _PRODUCTS, _PLAIN = 60, 100, 15
_GAIN_PARENTS, _GAIN_PARTNERS = 6, 8


class HingeProposals:
    """Proposes the shapes that best match what a fit has left over."""

    def __init__(self, features: FeatureValues) -> None:
        self._features = features
        self._values = features.values
        # Nonlinear shapes extrapolate badly, so they hold still beyond the values seen here.
        limits = zip(
            self._values.min(axis=1),
            self._values.max(axis=1),
            self._values.mean(axis=1),
            strict=True,
        )
        self._held = {
            name: Factor(name, *map(float, limit))
            for name, limit in zip(features.names, limits, strict=True)
        }

    def propose(self, terms: list[Term], residuals: Floats, *, any_pair: bool) -> list[Shape]:
        """`residuals` are those of the terms so far. `any_pair` tries all pairs too."""
        residuals = _main_directions(residuals).astype(np.float32)
        names, used = self._features.names, features_of(terms)
        plain = [(Factor(name),) for name in names]
        squares = [(factor, factor) for factor in self._held.values()]
        bends = [(bend,) for name in used for bend in self._bends(name)]
        parents = list(
            dict.fromkeys([*((self._held[name],) for name in used), *map(self._as_parent, terms)])
        )
        gains = [self._as_parent(term) for term in terms if term.kind == "gain"][:_GAIN_PARENTS]
        parents = [shape for shape in parents if len(shape) < _MOST_FACTORS][:_MOST_PARENTS]
        proposed = [
            *self._best(plain, residuals, _PLAIN),
            *((Factor(name),) for name in used),
            *self._best(squares, residuals, _PLAIN),
            *self._best(bends, residuals, _BENDS),
            *self._best_products(parents, residuals),
            *(self._best_pairs(residuals) if any_pair else []),
            # What matches the residuals as a gain need not match them as an offset.
            *(
                (bend,)
                for shape in gains
                if len(shape) == 1
                for bend in self._bends(shape[0].feature)
            ),
            *(
                (*shape, self._held[name])
                for shape in gains
                if len(shape) < _MOST_FACTORS
                for name in dict.fromkeys([shape[0].feature, *used[:_GAIN_PARTNERS]])
            ),
        ]
        return list(dict.fromkeys(tuple(sorted(shape)) for shape in proposed))

    def _as_parent(self, term: Term) -> Shape:
        first = term.shape[0].feature
        return (self._held[first],) if term.shape == (Factor(first),) else term.shape

    def _bends(self, name: str) -> list[Factor]:
        """Flat up to a knot and straight beyond it, toward the nearer end of the range."""
        values, held = self._features[name], self._held[name]
        knots = np.quantile(values[::7], _KNOT_QUANTILES, method="nearest").tolist()
        middle = knots[len(knots) // 2]
        spans = [
            (knot, held.highest) if knot >= middle else (held.lowest, knot)
            for knot in dict.fromkeys(knots)
            if held.lowest < knot < held.highest
        ]
        return [
            Factor(name, low, high, float(np.clip(values, low, high).mean())) for low, high in spans
        ]

    def _best(self, shapes: Sequence[Shape], residuals: Floats, count: int) -> list[Shape]:
        scores = []
        for shape in shapes:
            values = shape_values(shape, self._features)
            scores.append(np.square(values @ residuals).sum() / (values @ values + 1e-6))
        return [shapes[number] for number in np.argsort(scores)[::-1][:count]]

    def _best_products(self, parents: list[Shape], residuals: Floats) -> list[Shape]:
        """Of any parent with any feature."""
        if not parents:
            return []
        own = np.array([shape_values(shape, self._features) for shape in parents])
        weighted = (own[:, None] * np.ascontiguousarray(residuals.T)).reshape(-1, len(residuals))
        own_squares, held, scores = np.square(own), list(self._held.values()), []
        for first in range(0, len(held), 128):
            centred = np.array(
                [factor.values(self._features) for factor in held[first : first + 128]]
            )
            match = (
                np.square(centred @ weighted.T).reshape(len(centred), len(parents), -1).sum(axis=2)
            )
            scores.append(match / (np.square(centred) @ own_squares.T + 1e-6))
        best = np.argsort(np.concatenate(scores), axis=None)[::-1][:_PRODUCTS]
        return [(*parents[number % len(parents)], held[number // len(parents)]) for number in best]

    def _best_pairs(self, residuals: Floats) -> list[Shape]:
        """Two features of zero mean can act together, and show nothing alone."""
        held = list(self._held.values())
        rows = evenly(
            np.arange(len(residuals)), max(_FEWEST_PAIR_ROWS, _PAIR_PRODUCTS // len(held) ** 2)
        )
        part = self._features.on(rows)
        centred = np.array([factor.values(part) for factor in held])
        match = sum(
            np.square((centred * direction) @ centred.T) for direction in residuals[rows, -2:].T
        )
        squares = np.square(centred)
        best = np.argsort(np.triu(match / (squares @ squares.T + 1), 1), axis=None)[::-1][:_PAIRS]
        return [(held[number // len(held)], held[number % len(held)]) for number in best]


def _main_directions(residuals: Floats) -> Floats:
    """The four mixtures of the sensors' components that vary most. The rest is mostly noise."""
    directions: Floats = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -4:]
    return directions
