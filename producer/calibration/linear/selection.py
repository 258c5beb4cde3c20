"""Greedy selection of housekeeping terms.

Each step takes the term that most lowers the training error, and keeps it only if the error on
days left out of the fit falls too. Plain features come first, then bends and products. Terms
that later ones made needless are dropped at the end.
"""

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.frames import unit_vectors
from platmag.producer.calibration.data import Targets
from platmag.producer.calibration.linear.bends import HingeProposals
from platmag.producer.calibration.linear.folds import Attempt, Folds
from platmag.producer.calibration.linear.ranking import Ranking, Unexplained
from platmag.producer.calibration.linear.terms import Factor, Shape, Term, features_of, shape_values
from platmag.producer.features.feature import FeatureValues

_MOST_COLUMNS = 300
_ROWS_PER_COLUMN = 25
_PATIENCE = 10
_MIN_IMPROVEMENT = 4e-4
"""Share of the validation error that each column must remove."""
_MIN_IMPROVEMENT = 4e-4
"""Share of the validation error that each column must remove."""
_EARLY_IMPROVEMENT = 5e-3
"""While a large effect is unexplained, weaker terms are mostly stand-ins for it."""
_FILL_COST = 0.5
"""A term must gain this much more for each share of the rows that it newly marks as filled."""
_POLAR_RATIO = 2.0
_AURORAL_RATIO, _AURORAL_SHARE_ALONG = 3.0, 0.1
_POLAR_ROWS = 5000


def select_terms(
    base: Floats,
    field: Floats,
    wanted: Floats,
    weights: Floats,
    features: FeatureValues,
    rows: Ints,
    targets: Targets,
    rounds: int,
) -> list[Term]:
    """Terms that help `base` explain `wanted`. The arrays are on `rows` of `features`.

    `rounds` is how often bends and products are proposed.
    """
    if not features.names or len(np.unique(targets.fold[targets.low_latitude])) < 2:
        return []
    search = _TermSearch(base, field, wanted, weights, features, rows, targets)
    search.extend([(Factor(name),) for name in features.names], _EARLY_IMPROVEMENT)
    bends = HingeProposals(search.low_features)
    for number in range(rounds):
        shapes = bends.propose(search.terms, search.state.residuals, any_pair=number < 2)
        if not search.extend(shapes, _MIN_IMPROVEMENT if number else _EARLY_IMPROVEMENT) and number:
            break
    return search.pruned()


class _TermSearch:
    def __init__(
        self,
        base: Floats,
        field: Floats,
        wanted: Floats,
        weights: Floats,
        features: FeatureValues,
        rows: Ints,
        targets: Targets,
    ) -> None:
        low = np.flatnonzero(targets.low_latitude)
        low = low[np.argsort(targets.fold[low], kind="stable")]
        high = evenly(np.flatnonzero(~targets.low_latitude), _POLAR_ROWS)
        self.low_features, self._high_features = features.on(rows[low]), features.on(rows[high])
        self._low_field, self._high_field = field[low], field[high]
        self._root = np.sqrt(weights[low])[:, None]
        self._gaps = features.filled
        self._filled: Bools = np.zeros(features.values.shape[1], bool)
        self._limit = base.shape[1] + min(_MOST_COLUMNS, len(low) // _ROWS_PER_COLUMN)
        self.state = Unexplained(wanted[low] * self._root, self._limit)
        self._folds = Folds(targets.fold[low], wanted[low] * self._root, len(high), self._limit)
        self.state.add(base[low] * self._root)
        self._folds.keep(self._folds.attempt(base[low] * self._root, base[high]))
        self.terms: list[Term] = []
        self._columns: list[Ints] = []
        self._needed: list[float] = []

    def extend(self, shapes: list[Shape], least_share: float) -> bool:
        """Add the best of these shapes' terms while they help. True if any did."""
        ranking = Ranking(shapes, self.low_features, self._low_field, self._root, self.state)
        count, rejections = len(self.terms), 0
        while rejections < _PATIENCE and self._folds.width + 3 <= self._limit:
            term, share = ranking.take_best()
            if share < least_share:
                break
            columns = self._root * term.columns(
                shape_values(term.shape, self.low_features), self._low_field
            )
            if self._accept(term, columns):
                ranking.add(columns)
                rejections = 0
            else:
                rejections += 1
        return len(self.terms) > count

    def pruned(self) -> list[Term]:
        return [self.terms[number] for number in self._folds.prune(self._columns, self._needed)]

    def _accept(self, term: Term, columns: Floats) -> bool:
        polar = term.columns(shape_values(term.shape, self._high_features), self._high_field)
        attempt = self._folds.attempt(columns, polar)
        filled = self._filled
        for name in features_of([term]):
            filled = filled | self._gaps.get(name, filled)
        needed = _MIN_IMPROVEMENT * term.width
        fill_cost = _FILL_COST * float(filled.mean() - self._filled.mean())
        # A term that acts mostly near the poles is extrapolated to where it cannot be told from
        # the aurora, so it needs far stronger evidence.
        caution = max(1, attempt.polar_ratio / _POLAR_RATIO) ** 3
        if attempt.polar_ratio > _AURORAL_RATIO and self._only_turns_the_field(attempt):
            return False
        if 1 - attempt.error / self._folds.error <= needed * caution + fill_cost:
            return False
        if not self._folds.most_agree(attempt):
            return False
        self.terms.append(term)
        self._columns.append(np.arange(self._folds.width, attempt.width))
        self._needed.append(needed + fill_cost)
        self._folds.keep(attempt)
        self._filled = filled
        return True

    def _only_turns_the_field(self, attempt: Attempt) -> bool:
        """As field-aligned currents do, and as a copy of their signal in the telemetry would."""
        change = attempt.polar_change.reshape(len(self._high_field), -1, 3).mean(axis=1)
        along = np.einsum("ni,ni->n", change, unit_vectors(self._high_field))
        return bool(along @ along < _AURORAL_SHARE_ALONG * np.sum(change**2))
