"""The columns of a linear calibration."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from platmag.arrays import Floats, Ints, Times
from platmag.producer.calibration.robust import with_constant
from platmag.producer.calibration.timeline import Timeline, time_hats
from platmag.producer.features.feature import FeatureValues

PRODUCTS = [axes for degree in (2, 3) for axes in combinations_with_replacement(range(3), degree)]


@dataclass(frozen=True, order=True)
class Factor:
    """A standardised feature, held between two values and then taken about a centre."""

    feature: str
    lowest: float = -1e30
    highest: float = 1e30
    centre: float = 0.0

    def values(self, features: FeatureValues) -> Floats:
        return np.clip(features[self.feature], self.lowest, self.highest) - self.centre


Shape = tuple[Factor, ...]
"""The product of its factors."""


def shape_values(shape: Shape, features: FeatureValues) -> Floats:
    values = shape[0].values(features)
    for factor in shape[1:]:
        values *= factor.values(features)
    return values


@dataclass(frozen=True)
class Term:
    """A shape times a fixed vector (an offset), or times a matrix and the field (a gain)."""

    shape: Shape
    kind: Literal["offset", "gain"]

    @property
    def width(self) -> int:
        return 3 if self.kind == "gain" else 1

    @property
    def role(self) -> str:
        return self.kind if self.shape == (Factor(self.shape[0].feature),) else "nonlinear term"

    def columns(self, values: Floats, field: Floats) -> Floats:
        """Shape (rows, width), from the shape's values and the scaled field."""
        return values[:, None] * field if self.kind == "gain" else values[:, None].astype(float)


def features_of(terms: Iterable[Term]) -> list[str]:
    return list(dict.fromkeys(factor.feature for term in terms for factor in term.shape))


def base_columns(field: Floats, time: Times, timeline: Timeline) -> Floats:
    """Each period's offset and matrix, the field's products, and the drift of offset and matrix."""
    linear, axes, period = (
        with_constant(field).T,
        np.ascontiguousarray(field.T),
        timeline.period(time),
    )
    columns = [linear * (period == number) for number in range(timeline.periods)]
    products: dict[tuple[int, ...], Floats] = {(axis,): axes[axis] for axis in range(3)}
    for product in PRODUCTS:
        products[product] = products[product[:-1]] * axes[product[-1]]
    columns += [products[product] for product in PRODUCTS]
    if timeline.drift_knots:
        columns += [linear * hat for hat in time_hats(timeline.drift_knots, time).toarray().T[1:]]
    return np.vstack(columns).T


def base_families(timeline: Timeline) -> Ints:
    """For each base column: -1 for a period's own, then the two degrees, and the two drifts."""
    pieces = max(len(timeline.drift_knots) - 1, 0)
    degrees = [len(product) - 2 for product in PRODUCTS]
    return np.array([-1] * 4 * timeline.periods + degrees + [2, 3, 3, 3] * pieces)


def design_matrix(
    field: Floats, time: Times, timeline: Timeline, terms: Sequence[Term], features: FeatureValues
) -> Floats:
    columns = (term.columns(shape_values(term.shape, features), field).T for term in terms)
    return np.vstack([base_columns(field, time, timeline).T, *columns]).T
