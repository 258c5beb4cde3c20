"""Steps of the offset. Nature neither jumps in the satellite's frame, nor stays there.

A step is sized from both kinds of evidence: the jump at its row, and the mean residual over all
the orbits up to the steps on either side.
"""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.frames import lengths
from platmag.producer.calibration.following.residuals import CERTAIN, ResidualSeries, has_begun
from platmag.producer.calibration.solver.keeping import Sweep
from platmag.producer.calibration.solver.weights import LOCAL_S, Weights
from platmag.producer.calibration.solver.windows import ORBIT_S, Windows

SMALLEST_NT = 3.0
"""A lesser change of the mean may as well be the reference's error."""
_PIECE_S, _WANDER_S = 2 * ORBIT_S, 8 * ORBIT_S
_MOST_JUMPS = 100
_LARGEST_NT = 1e4


@dataclass(frozen=True)
class Step:
    begun: Floats
    """On each row, the chance that it has come."""
    size_nt: Floats

    @property
    def row(self) -> int:
        return int(np.searchsorted(self.begun, 0.5))


def level_strays(windows: Windows, values: Floats) -> bool:
    """Whether any orbit's mean is so far from zero that a step is worth looking for."""
    count = min(windows.rows(ORBIT_S), len(values))
    orbits = values[: len(values) // count * count].reshape(-1, count, 3)
    return bool(lengths(np.median(orbits, axis=1)).max() > SMALLEST_NT / 2)


def follow_steps(series: ResidualSeries, *, free_start: bool) -> list[Step]:
    """One at row 0 is an offset from the start. With `free_start`, or any step, there is one."""
    windows, count = series.windows, len(series.values)
    # The weights must not take a step for a reason to doubt the rows after it.
    about_level = series.less(windows.median(series.values, _PIECE_S))
    edges = np.arange(
        0, count - windows.rows(ORBIT_S) * (count > windows.rows(ORBIT_S)), windows.rows(_PIECE_S)
    )
    chain = _Chain(series, about_level.lasting_weights, edges)
    rows, sizes = chain.chosen(series.sharpest(chain.jump_weights, CERTAIN)[:_MOST_JUMPS], edges)
    located = {}
    bounds, levels = np.concatenate([[0], rows, [count]]), np.cumsum(sizes, axis=0) - sizes
    for number in np.flatnonzero(rows):
        before, row, after = bounds[number : number + 3]
        reach = windows.rows(_WANDER_S)
        near = slice(
            max(row - reach, (before + row + 1) // 2), min(row + reach, (row + after + 1) // 2)
        )
        rest = series.values[near] - levels[number]
        begun = has_begun(about_level, near, rest, np.broadcast_to(sizes[number], rest.shape))
        located[int(np.searchsorted(begun, 0.5))] = begun
    lasting = _without_false_pulses(series, np.array(list(located), int))
    rows, _ = chain.chosen(lasting, np.zeros(1, int))
    if not (len(rows) or free_start):
        return []
    rows, located[0] = np.union1d(rows, 0), np.ones(count)
    return [Step(located[row], size) for row, size in zip(rows, chain.sizes(rows), strict=True)]


def _without_false_pulses(series: ResidualSeries, rows: Ints) -> Ints:
    """Two steps within an orbit must lie minutes apart, with a steady offset between them."""
    windows, kept = series.windows, np.ones(len(rows), bool)
    for number in np.flatnonzero(np.diff(rows) < windows.rows(ORBIT_S)):
        start, end = rows[number : number + 2]
        between = series.values[start:end][series.low_latitude[start:end]]
        if end - start > windows.rows(LOCAL_S) and len(between):
            size = lengths(series.jumps[[start, end]]).max()
            if np.sqrt(between.var(axis=0).sum()) < size / 3:
                continue
        kept[number : number + 2] = False
    return rows[kept]


class _Chain:
    """Least squares for steps at given rows."""

    def __init__(self, series: ResidualSeries, weights: Weights, edges: Ints) -> None:
        self._jumps, self.jump_weights = series.jumps, series.jump_weights(alone=True)
        information, score = weights.matrices, weights @ series.values
        pieces = np.add.reduceat(information, edges) + np.eye(3) / _LARGEST_NT**2
        means = np.linalg.solve(pieces, np.add.reduceat(score, edges)[:, :, None])[:, :, 0]
        # However many rows a piece has, its mean wanders as the others' do.
        damping = (1 + np.einsum("nii->ni", pieces) * _wander(means, pieces)) ** -0.5
        damping = np.repeat(damping, np.diff(edges, append=len(score)), axis=0)
        information = information * damping[:, :, None] * damping[:, None]
        score = np.einsum("nij,nj->ni", information, series.values)
        self._information = np.cumsum(information[::-1], axis=0)[::-1]
        self._score = np.cumsum(score[::-1], axis=0)[::-1]

    def chosen(self, sharp: Ints, edges: Ints) -> tuple[Ints, Floats]:
        """Stepwise, from all the sharp rows: a short pulse shows only by both its ends."""
        rows = np.union1d(sharp, edges)
        is_sharp = np.isin(rows, sharp)
        sweep, columns = self._sweep(rows, is_sharp), np.arange(3 * len(rows)).reshape(-1, 3)
        tried = is_sharp.copy()
        while True:
            worth, inside = sweep.worth(columns), sweep.inside[::3]
            sizes = sweep.coefficients.reshape(-1, 3)
            if (promising := ~tried & (worth > CERTAIN)).any():
                best = int(np.argmax(worth * promising))
                tried[best] = True
            elif (refuted := inside & is_sharp & self._refuted(rows, sizes)).any():
                return self.chosen(rows[inside & is_sharp & ~refuted], edges)
            elif (weak := inside & ((worth < CERTAIN) | (lengths(sizes) < SMALLEST_NT))).any():
                best = int(np.argmin(np.where(weak, worth, np.inf)))
            else:
                return rows[inside], sizes[inside]
            sweep.toggle(columns[best])

    def sizes(self, rows: Ints) -> Floats:
        return self._sweep(rows, np.ones(len(rows), bool)).coefficients.reshape(-1, 3)

    def _refuted(self, rows: Ints, sizes: Floats) -> Bools:
        """Where the levels leave far less than the jump: it was nature's, and did not last."""
        weights, jumps = self.jump_weights[rows], self._jumps[rows]
        miss = weights.product(jumps - sizes, jumps - sizes)
        return miss > np.maximum(weights.product(jumps, jumps) / 9, CERTAIN / 2)

    def _sweep(self, rows: Ints, inside: Bools) -> Sweep:
        """Those that start inside count their jumps too."""
        gram = self._information[np.maximum.outer(rows, rows)]

        jump = self.jump_weights[rows].scaled(inside)
        gram[np.diag_indices(len(rows))] += jump.matrices + np.eye(3) / _LARGEST_NT**2
        right = self._score[rows] + jump @ self._jumps[rows]
        square = gram.swapaxes(1, 2).reshape(right.size, -1)
        return Sweep(square, right.reshape(-1, 1), np.flatnonzero(np.repeat(inside, 3)))


def _wander(means: Floats, pieces: Floats) -> Floats:
    """For each axis, the variance that a piece's mean adds to a mean over many."""
    known = np.einsum("nii->n", pieces)
    means, count = means[known >= np.median(known) / 10], round(_WANDER_S / _PIECE_S)
    count = max(1, min(count, len(means) // 8))
    if len(means) <= 2 * count:
        return np.full(3, SMALLEST_NT**2)
    smooth = np.lib.stride_tricks.sliding_window_view(means, count, axis=0).mean(axis=2)
    variance: Floats = (
        np.median((smooth[count:] - smooth[:-count]) ** 2, axis=0) / 0.455 * count / 2
    )
    return variance
