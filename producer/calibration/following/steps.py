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
_MOST_JUMPS, _FAR_OUTSIDE = 60, 3.0
_TAIL = 20.0
"""Degrees of freedom of Student's t for the jumps that nature makes."""
_LARGEST_NT = 1e4


@dataclass(frozen=True)
class Step:
    begun: Floats
    """On each row, the chance that it has come."""
    size_nt: Floats
    covariance: Floats
    """Of the level from here to the next step."""

    @property
    def row(self) -> int:
        return int(np.searchsorted(self.begun, 0.5))


def level_strays(windows: Windows, values: Floats) -> bool:
    """Whether any orbit's mean is so far from zero that a step is worth looking for."""
    count = min(windows.rows(ORBIT_S), len(values))
    orbits = values[: len(values) // count * count].reshape(-1, count, 3)
    return bool(lengths(np.median(orbits, axis=1)).max() > SMALLEST_NT / 2)


def follow_steps(series: ResidualSeries, *, free_start: bool) -> tuple[list[Step], Bools]:
    """The steps, and the rows of levels that are too brief to correct.

    One at row 0 is an offset from the start. With `free_start`, or any step, there is one.
    """
    windows, count = series.windows, len(series.values)
    # The weights must not take a step for a reason to doubt the rows after it.
    about_level = series.less(windows.median(series.values, _PIECE_S))
    edges = np.arange(0, max(count - windows.rows(ORBIT_S), 1), windows.rows(_PIECE_S))
    chain = _Chain(series, about_level.lasting_weights, edges)
    sharp = series.sharpest(chain.jump_weights, CERTAIN / 2)[:_MOST_JUMPS]
    rows = chain.chosen(np.union1d(sharp, edges), sharp)
    brief = np.zeros(count, bool)
    for _ in range(2):
        rows = np.union1d(rows, 0)
        located = _located(series, about_level, rows, chain.sizes(rows, sharp)[0])
        sharp = np.array([row for row, own in located.items() if _is_certain(own, row)], int)
        rows = chain.chosen(np.array(sorted(located), int), sharp)
        starts = np.union1d(rows, 0)
        brief |= _brief(about_level, starts, chain.sizes(starts, sharp)[0])
        rows, sharp = _apart(windows, rows[rows < max(count - windows.rows(ORBIT_S), 1)], sharp)
        rows = chain.chosen(rows, sharp)
    brief = windows.mean(1.0 * brief, 2 * LOCAL_S) > 1e-6  # the aurora can hide an edge
    if not (len(rows) or free_start):
        return [], brief
    rows = np.union1d(rows, 0)
    return list(map(Step, [located[row] for row in rows], *chain.sizes(rows, sharp))), brief


def _located(
    series: ResidualSeries, about_level: ResidualSeries, rows: Ints, sizes: Floats
) -> dict[int, Floats]:
    """Each step where it most likely came, between its neighbours; and the start."""
    count = len(series.values)
    located: dict[int, Floats] = {0: np.ones(count)}
    levels, before = np.cumsum(sizes, axis=0) - sizes, 0
    for row, after, level, size in zip(rows, [*rows[1:], count], levels, sizes, strict=False):
        if row and before + 2 < after:
            rest = series.values[before + 1 : after] - level
            effect = np.broadcast_to(size, rest.shape)
            begun = has_begun(about_level, slice(before + 1, after), rest, effect)
            before = int(np.searchsorted(begun, 0.5))
            located[before] = begun
    return located


def _is_certain(begun: Floats, row: int) -> bool:
    return bool(row and begun[row] - begun[row - 1] > 0.9)


def _brief(about_level: ResidualSeries, starts: Ints, sizes: Floats) -> Bools:
    """The rows of levels that last less than an orbit, and lie far outside the usual scatter."""
    low = about_level.values[about_level.low_latitude]
    usual = np.median(lengths(low)) if len(low) else np.inf
    large = np.pad(lengths(sizes[1:]) > _FAR_OUTSIDE * usual, 1)
    rows = np.diff(starts, append=len(about_level.values))
    return np.repeat((rows <= about_level.windows.rows(ORBIT_S)) & (large[:-1] | large[1:]), rows)


def _apart(windows: Windows, rows: Ints, sharp: Ints) -> tuple[Ints, Ints]:
    """Steps within an orbit of each other count as one, whose jump says nothing of its size.

    So short a pulse may as well be a fault of the attitude, so it is flagged instead.
    """
    far = np.diff(rows, prepend=-np.inf, append=len(windows.seconds)) > windows.rows(ORBIT_S)
    return rows[far[:-1]], np.intersect1d(sharp, rows[far[:-1] & far[1:]])


class _Chain:
    """Least squares for steps at given rows."""

    def __init__(self, series: ResidualSeries, weights: Weights, edges: Ints) -> None:
        self._jumps, self.jump_weights = series.jumps, series.jump_weights(alone=True)
        information, score = weights.matrices, weights @ series.values
        pieces = np.add.reduceat(information, edges) + np.eye(3) / _LARGEST_NT**2
        means = np.linalg.solve(pieces, np.add.reduceat(score, edges)[:, :, None])[:, :, 0]
        # However many rows a piece has, its mean wanders as the others' do.
        damping = 1 / (1 + np.einsum("nii,i->n", pieces, _wander(means, pieces)) / 3)
        damping = np.repeat(damping, np.diff(edges, append=len(score)))[:, None]
        self._information = np.cumsum((damping[:, None] * information)[::-1], axis=0)[::-1]
        self._score = np.cumsum((damping * score)[::-1], axis=0)[::-1]

    def chosen(self, rows: Ints, sharp: Ints) -> Ints:
        """Take out the weakest step, or pair of neighbours, until each that is left is certain.

        The jumps at the `sharp` rows count, but nature jumps too: a large one proves little more.
        """
        if not len(rows):
            return rows
        sweep = self._sweep(rows, sharp, doubting=True)
        columns = np.arange(3 * len(rows)).reshape(-1, 3)
        while len(columns):
            worth = sweep.worth(columns)
            small = lengths(sweep.coefficients[columns, 0]) < SMALLEST_NT
            if (weak := small | (worth < CERTAIN)).any():
                gone = [int(np.argmin(np.where(weak, worth, np.inf)))]
            elif (pairs := sweep.worth(np.hstack([columns[:-1], columns[1:]]))).min(
                initial=np.inf
            ) < 2 * CERTAIN:
                gone = [int(np.argmin(pairs)), int(np.argmin(pairs)) + 1]
            else:
                break
            sweep.toggle(columns[gone].ravel())
            columns = np.delete(columns, gone, axis=0)
        return rows[columns[:, 0] // 3]

    def sizes(self, rows: Ints, sharp: Ints) -> tuple[Floats, Floats]:
        """The steps, and the covariance of the level that each leads to."""
        sweep = self._sweep(rows, sharp, doubting=False)
        summed = sweep.covariance.reshape(len(rows), 3, len(rows), 3).cumsum(axis=0).cumsum(axis=2)
        return sweep.coefficients.reshape(-1, 3), np.einsum("ninj->nij", summed)

    def _sweep(self, rows: Ints, sharp: Ints, *, doubting: bool) -> Sweep:
        gram, jumps = self._information[np.maximum.outer(rows, rows)], self._jumps[rows]
        weights = self.jump_weights[rows].scaled(np.isin(rows, sharp))
        if doubting:
            size = weights.product(jumps, jumps) / _TAIL + 1e-9
            weights = weights.scaled(np.log1p(size) / size)
        gram[np.diag_indices(len(rows))] += weights.matrices + np.eye(3) / _LARGEST_NT**2
        right = (self._score[rows] + weights @ jumps).reshape(-1, 1)
        return Sweep(
            gram.swapaxes(1, 2).reshape(len(right), len(right)), right, np.arange(len(right))
        )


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
