"""Candidate terms: features, their hinges and their products, as far as they match a misfit."""

from collections.abc import Sequence

import numpy as np

from platmag.arrays import Bools, Floats, evenly
from platmag.producer.calibration.linear.terms import Factor, Shape, Term, features_of, shape_values
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.features.feature import FeatureValues

_KNOT_QUANTILES = (0.03, 0.12, 0.3, 0.5, 0.7, 0.88, 0.97)
_MOST_FACTORS, _MOST_PARENTS = 3, 64
_OF_A_KIND = 40
"""How many of the best are proposed; a quarter as many as gains, which take three columns."""
_PAIR_PRODUCTS, _FEWEST_PAIR_ROWS = 10**9, 1500
_DIRECTIONS, _BLOCK = 4, 128


def plain_offsets(features: FeatureValues, tables: list[Observations]) -> list[Term]:
    scores = np.zeros(len(features.names))
    for table in filter(len, tables):
        pull = main_directions(table.weights @ table.misfit)
        weight = table.weights.mean
        for first in range(0, len(scores), _BLOCK):
            values = table.of(features.values[first : first + _BLOCK])
            match = np.square(values @ pull).sum(axis=1)
            scores[first : first + _BLOCK] += match / (np.square(values) @ weight + 1e-6)
    best = np.argsort(-scores, kind="stable")[: _OF_A_KIND // 2]
    return [Term((Factor(features.names[number]),), "offset") for number in best]


def likely_causes(features: FeatureValues, levels: Observations, reach: int) -> list[str]:
    """Those that best match the misfit: by their value, or by their change over `reach` rows."""
    pull, weight = main_directions(levels.weights @ levels.misfit), levels.weights.mean
    rows, last = levels.rows, features.values.shape[1] - 1
    scores = np.zeros((2, len(features.names)))
    for first in range(0, scores.shape[1], _BLOCK):
        block = features.values[first : first + _BLOCK]
        earlier, now, later = (
            block.take(np.clip(rows + k, 0, last), 1) for k in (-reach, 0, reach)
        )
        for own, values in zip(scores, (now, later - earlier), strict=True):
            size = np.square(values) @ weight + 1e-6
            own[first : first + _BLOCK] = np.square(values @ pull).sum(axis=1) / size
    best = np.argsort(-scores, kind="stable")[:, : _OF_A_KIND // 4]
    return [features.names[number] for number in best.ravel()]


class Proposals:
    def __init__(self, features: FeatureValues, field: Floats, rows: Bools) -> None:
        """For observations on these rows."""
        self._rows, self._features = np.flatnonzero(rows), features.on(rows)
        self._field, values = field[rows] - field[rows].mean(axis=0), self._features.values
        # Nonlinear shapes extrapolate badly, so they hold still beyond the values seen here.
        limits = zip(values.min(axis=1), values.max(axis=1), values.mean(axis=1), strict=True)
        self._held = {
            name: Factor(name, *map(float, limit))
            for name, limit in zip(features.names, limits, strict=True)
        }
        self._hinges: dict[str, list[Shape]] = {}
        self._weight: Floats = np.zeros(len(self._rows), np.float32)

    def of(self, terms: list[Term], levels: Observations, *, any_pair: bool) -> list[Term]:
        """`levels` has the misfit of `terms`. `any_pair` tries all pairs of features too."""
        seen, pull = (
            np.isin(self._rows, levels.rows),
            np.zeros((len(self._rows), *levels.misfit.shape[1:])),
        )
        pull[seen], self._weight = levels.weights @ levels.misfit, np.zeros(len(seen), np.float32)
        self._weight[seen] = levels.weights.mean / levels.weights.mean.mean()
        offset = main_directions(pull)
        gain = main_directions(offset[:, :, None] * self._field[:, None])
        used = features_of(terms)
        plain = [(Factor(name),) for name in self._features.names]
        squares = [(factor, factor) for factor in self._held.values()]
        hinges = [hinge for name in used for hinge in self._hinges_of(name)]
        parents = dict.fromkeys(
            [*((self._held[name],) for name in used), *map(self._as_parent, terms)]
        )
        open_parents = [shape for shape in parents if len(shape) < _MOST_FACTORS][:_MOST_PARENTS]
        gain_parents = [self._as_parent(term) for term in terms if term.kind == "gain"]
        bent_gains = [
            (*shape, self._held[name])
            for shape in gain_parents[: _OF_A_KIND // 4]
            if len(shape) < _MOST_FACTORS
            for name in used
        ]
        few = _OF_A_KIND // 4
        offsets = [
            *self._best(plain, offset, _OF_A_KIND),
            *((Factor(name),) for name in used),
            *(self._best(squares, offset, few) if terms else []),
            *self._best(hinges, offset, _OF_A_KIND),
            *self._best_products(open_parents, offset),
            *(self._best_pairs(offset) if any_pair and terms else []),
        ]
        gains = [
            *self._best(plain, gain, few),
            *self._best([*((Factor(name),) for name in used), *hinges, *bent_gains], gain, few),
        ]
        proposed = [Term(tuple(sorted(shape)), "offset") for shape in offsets]
        return list(
            dict.fromkeys(proposed + [Term(tuple(sorted(shape)), "gain") for shape in gains])
        )

    def _as_parent(self, term: Term) -> Shape:
        first = term.shape[0].feature
        return (self._held[first],) if term.shape == (Factor(first),) else term.shape

    def _hinges_of(self, name: str) -> list[Shape]:
        """Flat up to a knot and straight beyond it, toward the nearer end of the range."""
        if name not in self._hinges:
            values, held = self._features[name], self._held[name]
            knots = np.quantile(values[::7], _KNOT_QUANTILES, method="nearest").tolist()
            middle = knots[len(knots) // 2]
            spans = [
                (knot, held.highest) if knot >= middle else (held.lowest, knot)
                for knot in dict.fromkeys(knots)
                if held.lowest < knot < held.highest
            ]
            self._hinges[name] = [
                (Factor(name, low, high, float(np.clip(values, low, high).mean())),)
                for low, high in spans
            ]
        return self._hinges[name]

    def _best(self, shapes: Sequence[Shape], pull: Floats, count: int) -> list[Shape]:
        scores = []
        for shape in shapes:
            values = shape_values(shape, self._features)
            scores.append(np.square(values @ pull).sum() / (values**2 @ self._weight + 1e-6))
        return [shapes[number] for number in np.argsort(scores)[::-1][:count]]

    def _best_products(self, parents: list[Shape], pull: Floats) -> list[Shape]:
        """Of any parent with any feature."""
        if not parents:
            return []
        own = np.array([shape_values(shape, self._features) for shape in parents])
        weighted = (own[:, None] * np.ascontiguousarray(pull.T)).reshape(-1, len(pull))
        own_squares, held, scores = np.square(own) * self._weight, list(self._held.values()), []
        for first in range(0, len(held), _BLOCK):
            centred = np.array(
                [each.values(self._features) for each in held[first : first + _BLOCK]]
            )
            match = (
                np.square(centred @ weighted.T).reshape(len(centred), len(parents), -1).sum(axis=2)
            )
            scores.append(match / (np.square(centred) @ own_squares.T + 1e-6))
        best = np.argsort(np.concatenate(scores), axis=None)[::-1][: 2 * _OF_A_KIND]
        return [(*parents[number % len(parents)], held[number // len(parents)]) for number in best]

    def _best_pairs(self, pull: Floats) -> list[Shape]:
        """Two features of zero mean can act together, and show nothing alone."""
        held = list(self._held.values())
        rows = evenly(
            np.arange(len(pull)), max(_FEWEST_PAIR_ROWS, _PAIR_PRODUCTS // len(held) ** 2)
        )
        part = self._features.on(rows)
        centred = np.array([factor.values(part) for factor in held])
        match = sum(np.square((centred * direction) @ centred.T) for direction in pull[rows, -2:].T)
        squares = np.square(centred)
        best = np.argsort(
            np.triu(match / (squares * self._weight[rows] @ squares.T + 1), 1), axis=None
        )[::-1]
        return [(held[n // len(held)], held[n % len(held)]) for n in best[: _OF_A_KIND // 2]]


def main_directions(vectors: Floats) -> Floats:
    """The few mixtures of the sensors' components that vary most. The rest is mostly noise."""
    vectors = vectors.reshape(len(vectors), -1)
    directions: Floats = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_DIRECTIONS:]
    return np.asfortranarray(directions, np.float32)
