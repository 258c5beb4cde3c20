"""The normal equations of blocks on observations, apart for each fold."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import combinations, compress

import numpy as np
from numba import njit

from platmag.arrays import Floats, Ints
from platmag.producer.calibration.solver.blocks import Block, Patterns, Series
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.solver.weights import Weights
from platmag.threads import in_threads

_CHUNK_ROWS = 4096
_RIDGE = 1e-10
"""Of a column's own size: enough to tame columns that repeat one another."""


@dataclass(frozen=True)
class Equations:
    """gram @ coefficients = right, summed over the folds."""

    blocks: Mapping[Hashable, Block]
    places: dict[Hashable, Ints]
    """Of each block's coefficients."""
    gram: Floats
    """Shape (folds, size, size)."""
    right: Floats
    """Shape (folds, size, sensors)."""

    @staticmethod
    def of(
        blocks: Mapping[Hashable, Block],
        tables: list[Observations],
        present: Mapping[Hashable, Floats],
    ) -> "Equations":
        """The misfits are those of the `present` coefficients: a Gauss-Newton step from there."""
        series = {key: each for key, each in blocks.items() if isinstance(each, Series)}
        patterns = {key: each for key, each in blocks.items() if isinstance(each, Patterns)}
        ordered: dict[Hashable, Block] = {**series, **patterns}
        ends = np.cumsum([0, *(each.size for each in ordered.values())])
        places = {key: np.arange(*ends[n : n + 2]) for n, key in enumerate(ordered)}
        folds = np.unique(np.concatenate([table.fold for table in tables]))
        sums = _Sums(list(series.values()), list(patterns.values()))
        parts = in_threads(
            lambda n: sums.of([each[each.fold == n] for each in tables]), list(folds)
        )
        gram, right = map(np.array, zip(*parts, strict=True))
        start = np.zeros(right.shape[1:])
        for key in places.keys() & present.keys():
            start[places[key]] = present[key]
        return Equations(ordered, places, gram, right + gram @ start)

    @property
    def sensors(self) -> int:
        return int(self.right.shape[2])

    @property
    def penalty(self) -> Floats:
        """One over each coefficient's prior variance."""
        priors = [np.broadcast_to(each.prior_nt, each.size) for each in self.blocks.values()]
        penalty: Floats = np.concatenate(priors) ** -2.0 + _RIDGE * np.einsum("fii->i", self.gram)
        return penalty

    def places_of(self, keys: list[Hashable]) -> Ints:
        return np.concatenate([np.empty(0, int), *(self.places[key] for key in keys)])


class _Sums:
    def __init__(self, series: list[Series], patterns: list[Patterns]) -> None:
        self._series, self._patterns = series, patterns
        self._dense = sum(each.size for each in series)
        widths = [each.basis.shape[1] * each.vectors.shape[1] for each in patterns]
        self._starts = np.cumsum([0, *widths])

    def of(self, tables: list[Observations]) -> tuple[Floats, Floats]:
        dense, sparse, sensors = self._dense, self._starts[-1], tables[0].misfit.shape[2]
        # The products of the patterns with the series, the misfits and themselves.
        own, mixed = np.zeros((sparse, sparse)), np.zeros((sparse, dense + sensors))
        pairs, right = np.zeros((3, 3, dense // 3, dense // 3)), np.zeros((dense, sensors))
        for table in tables:
            is_seen = [each.sharp or not table.are_changes for each in self._series]
            seen = list(compress(self._series, is_seen))
            if not seen:
                continue
            places = np.flatnonzero(np.repeat(is_seen, [len(each.values) for each in self._series]))
            own_pairs = np.zeros((3, 3, len(places), len(places)))
            for first in range(0, len(table), _CHUNK_ROWS):
                part = table[first : first + _CHUNK_ROWS]
                values = np.concatenate([part.of(each.values) for each in seen], dtype=float)
                _add_series(own_pairs, values, part.weights)
                weighted = (part.weights @ part.misfit).reshape(len(part), -1)
                right.reshape(-1, 3 * sensors)[places] += values @ weighted
                if self._patterns and not part.are_changes:
                    columns, vectors = self._entries(part.rows)
                    series = np.ascontiguousarray(values.T)
                    matrices = part.weights.matrices
                    _add_patterns(own, mixed, columns, vectors, matrices, series, part.misfit)
            pairs[:, :, places[:, None], places] += own_pairs
        own += np.triu(own, 1).T
        mixed[:, :dense] = mixed[:, :dense].reshape(sparse, 3, dense // 3).mT.reshape(sparse, dense)
        own, mixed = self._mixed(self._mixed(own).T), self._mixed(mixed)
        top = pairs.transpose(2, 0, 3, 1).reshape(dense, dense)
        gram = np.block([[top, mixed[:, :dense].T], [mixed[:, :dense], own]])
        return gram, np.concatenate([right, mixed[:, dense:]])

    def _entries(self, rows: Ints) -> tuple[Ints, Floats]:
        """The columns that each row touches, and their vectors."""
        columns, vectors = [], []
        for start, each in zip(self._starts, self._patterns, strict=False):
            count, entries = each.vectors.shape[1], each.basis.indptr[1]
            functions = each.basis.indices.reshape(-1, entries, 1)[rows]
            sizes = each.basis.data.reshape(-1, entries, 1, 1)[rows]
            columns.append((start + count * functions + np.arange(count)).reshape(len(rows), -1))
            vectors.append((sizes * each.vectors[rows, None]).reshape(len(rows), -1, 3))
        return np.concatenate(columns, axis=1), np.concatenate(vectors, axis=1)

    def _mixed(self, sums: Floats) -> Floats:
        """Along the first axis, from the functions to their mixtures."""
        parts = np.split(sums, self._starts[1:])
        for number, each in enumerate(self._patterns):
            if each.mixing is not None:
                mixed = each.mixing.T @ parts[number].reshape(len(each.mixing), -1)
                parts[number] = mixed.reshape(each.size, -1)
        return np.concatenate(parts)


def _add_series(pairs: Floats, values: Floats, weights: Weights) -> None:
    """To pairs[i, j], add values W_ij values'. Symmetric products take half the work."""

    def gram(series: Floats, root: Floats) -> Floats:
        weighted = series * root
        return weighted @ weighted.T

    if weights.across.any():
        pairs[range(3), range(3)] += gram(values, np.sqrt(weights.across))
    if (rows := weights.along > weights.across).any():
        values, weights = values[:, rows], weights[rows]
        root = np.sqrt(weights.along - weights.across) * weights.direction.T
        own = np.array([gram(values, each) for each in root])
        pairs[range(3), range(3)] += own
        for i, j in combinations(range(3), 2):
            pairs[[i, j], [j, i]] += (gram(values, root[i] + root[j]) - own[i] - own[j]) / 2


@njit(cache=True, nogil=True, fastmath={"contract"})
def _add_patterns(
    own: Floats,
    mixed: Floats,
    columns: Ints,
    vectors: Floats,
    weights: Floats,
    series: Floats,
    misfit: Floats,
) -> None:
    """`own` gets its upper triangle. In `mixed`, the series run through for each axis in turn."""
    count, weighted = series.shape[1], np.empty(3)
    for n in range(len(columns)):
        row, w = vectors[n], weights[n]
        for a in range(len(row)):
            if row[a, 0] == 0 and row[a, 1] == 0 and row[a, 2] == 0:
                continue
            target, square = mixed[columns[n, a]], own[columns[n, a]]
            for i in range(3):
                weighted[i] = size = w[i, 0] * row[a, 0] + w[i, 1] * row[a, 1] + w[i, 2] * row[a, 2]
                part, values = target[i * count : (i + 1) * count], series[n]
                for k in range(count):
                    part[k] += size * values[k]
                for s in range(misfit.shape[2]):
                    target[3 * count + s] += size * misfit[n, i, s]
            for b in range(len(row)):
                if columns[n, b] >= columns[n, a]:
                    square[columns[n, b]] += (
                        weighted[0] * row[b, 0] + weighted[1] * row[b, 1] + weighted[2] * row[b, 2]
                    )
