"""Loads that switch between a few evenly spaced states, with no telemetry.

The residual is taken as state * vector + a wandering baseline + white noise, and the states are
inferred by a hidden Markov model with a Kalman filter for the baseline in each. A load is kept if
that explains the data better than the baseline alone does, which smooth nature never allows.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from platmag.arrays import Floats
from platmag.frames import lengths, unit_vectors
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.following.residuals import ABRUPT_S, CERTAIN, ResidualSeries
from platmag.producer.calibration.following.steps import SMALLEST_NT
from platmag.producer.calibration.solver.keeping import surplus
from platmag.producer.calibration.solver.weights import LOCAL_S, SHARP_S, Weights, along_and_across
from platmag.producer.calibration.solver.windows import ORBIT_S, changes

_MOST_STATES, _FEWEST_SWITCHES = 4, 20
_WANDERS = np.geomspace(1e-3, 3, 5)
"""The baseline's variance from row to row, over the white noise's. The data chooses."""
_TAIL = 6.0
"""Degrees of freedom of Student's t, which lets spikes and steps pass."""


class Load(Fitted):
    states: int
    switches_per_s: float
    mean_state: float
    vectors_nt: Array
    """Shape (sensors, 3): what one state more adds to each sensor."""


@dataclass(frozen=True)
class LoadStates:
    """On each row, the mean and variance of the state, and the log-likelihood."""

    mean: Floats
    variance: Floats
    likelihood: Floats

    @property
    def is_clear(self) -> bool:
        """Whether the states are mostly known. Heavy tails alone give a blur."""
        return bool(self.variance.mean() < self.mean.var() / 3)

    @property
    def switches(self) -> int:
        return int(np.count_nonzero(np.diff(np.round(self.mean))))


def follow_load(series: ResidualSeries, load: Load) -> LoadStates:
    vector = load.vectors_nt.mean(axis=0)
    return _LoadFit(series, vector).states(load.states, load.switches_per_s, load.mean_state)


def find_load(series: ResidualSeries, sensors: int) -> tuple[Load, LoadStates] | None:
    """The one whose jumps are the most common, if there is one."""
    weights = series.jump_weights(alone=False).scaled(series.low_latitude)
    rows = series.sharpest(weights, CERTAIN / 3)
    if len(rows) < _FEWEST_SWITCHES:
        return None
    vector = _commonest(series.jumps[rows], weights[rows])
    if lengths(vector) < SMALLEST_NT:
        return None
    rate = len(rows) / (len(series.values) * series.windows.step_s)
    fit = _LoadFit(series, vector)
    best, count = fit.states(1, rate), 1
    for more in range(2, _MOST_STATES + 1):
        found = fit.states(more, rate)
        if not fit.is_better(found, best):
            break
        best, count = found, more
    if best.switches < _FEWEST_SWITCHES or not best.is_clear:
        return None
    rate = best.switches / (len(series.values) * series.windows.step_s)
    best = fit.states(count, rate, best.mean.mean())
    vectors = np.tile(vector, (sensors, 1))
    return Load(
        states=count, switches_per_s=rate, mean_state=best.mean.mean(), vectors_nt=vectors
    ), best


def sized_for_each_sensor(
    load: Load, states: LoadStates, series: ResidualSeries, residuals: Floats
) -> Load:
    """By the jumps of each sensor's `residuals`, shape (rows, sensors, 3), at the switches."""
    reach, state = series.windows.rows(ABRUPT_S), np.round(states.mean)
    rows = np.flatnonzero(np.diff(state) * (series.low_latitude & series.windows.paired)[1:])
    before, after = np.maximum(rows + 1 - reach, 0), np.minimum(rows + reach, len(state) - 1)
    switch, vectors = state[after] - state[before], load.vectors_nt.copy()
    for sensor, jumps in enumerate((residuals[after] - residuals[before]).swapaxes(0, 1)):
        seen = (switch != 0) & np.isfinite(jumps[:, 0])
        if seen.sum() >= _FEWEST_SWITCHES:
            vectors[sensor] = np.median(jumps[seen] / switch[seen, None], axis=0)
    return load.model_copy(update={"vectors_nt": vectors})


def _commonest(jumps: Floats, weights: Weights) -> Floats:
    """The jump that, up or down, explains most of the others."""
    vectors = jumps[:: 1 + len(jumps) // 200]
    weighted, matrices = weights @ jumps, weights.matrices
    for _ in range(3):
        match = weighted @ vectors.T
        size = np.einsum("vi,nij,vj->nv", vectors, matrices, vectors, optimize=True)
        misfit = np.einsum("ni,ni->n", weighted, jumps)[:, None] - 2 * np.abs(match) + size
        alike = 1 / (1 + misfit / _TAIL) ** 2
        scores = (alike * np.clip(2 * np.abs(match) - size, 0, CERTAIN)).sum(axis=0)
        vectors = (alike * np.sign(match)).T @ jumps / alike.sum(axis=0)[:, None]
    vector: Floats = vectors[np.argmax(scores)]
    return vector if vector.max() > -vector.min() else -vector


class _LoadFit:
    """In two channels: along the field, and across it toward the load's vector."""

    def __init__(self, series: ResidualSeries, vector: Floats) -> None:
        windows, direction = series.windows, series.direction
        along, across = along_and_across(np.broadcast_to(vector, direction.shape), direction)
        axes = np.stack([direction, unit_vectors(across + 1e-9)], axis=1)
        self._series, self._vector, self._axes = series, vector, axes
        self._size = np.column_stack([along, lengths(across)])
        squares = changes(np.einsum("nci,ni->nc", axes, series.values)) ** 2
        usual = windows.variance(squares, 1, ORBIT_S)
        self._white = usual / 2
        nearby = windows.variance(squares, 1, SHARP_S)
        # Under the aurora, one large jump across the field is reason enough to expect more.
        polar = ~series.low_latitude
        nearby[polar, 1] = windows.mean_square(squares[:, 1], SHARP_S)[polar]
        self._burst = np.maximum(nearby - 4 * usual, 0)
        self._elapsed = np.diff(windows.seconds, prepend=-np.inf)

    def states(self, count: int, rate: float, mean_state: float | None = None) -> LoadStates:
        """First roughly, which serves to take out the slow level.

        If the mean state is known, so is the level, unless the data clearly says otherwise.
        """
        middle = (count - 1) / 2 if mean_state is None else mean_state
        level = self._level(np.full(len(self._size), middle))
        rough = self._under(count, rate, level, _WANDERS[-2:-1])
        if mean_state is not None:
            steady = self._under(count, rate, -mean_state * self._vector, _WANDERS[-2:-1])
            rough = rough if self.is_better(rough, steady) else steady
        return self._under(count, rate, self._level(rough.mean), _WANDERS)

    def is_better(self, one: LoadStates, other: LoadStates) -> bool:
        orbits = np.arange(0, len(self._size), self._series.windows.rows(ORBIT_S))
        return surplus(2 * np.add.reduceat(one.likelihood - other.likelihood, orbits), 3) > 0

    def _level(self, known: Floats) -> Floats:
        windows = self._series.windows
        rest = self._series.values - np.outer(known, self._vector)
        low = self._series.low_latitude[:, None]
        rest = np.clip(rest, *np.quantile(rest, [0.01, 0.99], axis=0)) * low
        return windows.mean(rest, 2 * ORBIT_S) / (windows.mean(1.0 * low, 2 * ORBIT_S) + 1e-3)

    def _under(self, count: int, rate: float, level: Floats, wanders: Floats) -> LoadStates:
        windows, values = self._series.windows, self._series.values
        seen = np.einsum("nci,ni->nc", self._axes, values - level)
        decay = np.exp(-self._elapsed / LOCAL_S)
        elapsed_rows = (1 - decay**2) * LOCAL_S / 2 / windows.step_s
        switch = np.minimum(-np.expm1(-rate * self._elapsed), (count - 1) / count)
        states = np.arange(count, dtype=float)

        def under(wander: float) -> tuple[Floats, Floats]:
            walk = (wander * self._white + self._burst) * elapsed_rows[:, None]
            return _infer(seen, self._size, self._white, walk, decay, switch, states)

        chance, likelihood = max(map(under, wanders), key=lambda each: each[1].sum())
        mean = chance @ states
        return LoadStates(mean, np.maximum(chance @ states**2 - mean**2, 0), likelihood)


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _infer(
    seen: Floats,
    size: Floats,
    white: Floats,
    walk: Floats,
    decay: Floats,
    switch: Floats,
    states: Floats,
) -> tuple[Floats, Floats]:
    """The chance of each state on each row, and each row's log-likelihood."""
    rows, count = len(seen), len(states)
    chance, likelihood = np.empty((rows, count)), np.empty(rows)
    came_from = np.empty((rows, count, count), np.float32)
    last, baseline, doubt = np.full(count, 1 / count), np.zeros((count, 2)), np.zeros((count, 2))
    means, doubts = np.empty((count, count, 2)), np.empty((count, count, 2))
    joint = np.empty((count, count))
    for n in range(rows):
        for i in range(count):
            for j in range(count):
                density = last[i] * (1 - switch[n] if i == j else switch[n] / (count - 1))
                for c in range(2):
                    expected = decay[n] * baseline[i, c]
                    variance = decay[n] ** 2 * doubt[i, c] + walk[n, c] + white[n, c]
                    surprise = seen[n, c] - states[j] * size[n, c] - expected
                    excess = 1 + surprise**2 / (_TAIL * variance)
                    density /= np.sqrt(variance * excess ** (int(_TAIL) + 1))
                    # What is far too large for noise is taken for a jump of the baseline.
                    variance *= max(1.0, excess / 2)
                    gain = 1 - white[n, c] / variance
                    means[i, j, c], doubts[i, j, c] = expected + gain * surprise, gain * white[n, c]
                joint[i, j] = density + 1e-300
        total = joint.sum()
        likelihood[n] = np.log(total)
        for j in range(count):
            arriving = joint[:, j].sum()
            chance[n, j] = last[j] = arriving / total
            baseline[j], doubt[j] = 0, 0
            for i in range(count):
                came_from[n, i, j] = share = joint[i, j] / arriving
                for c in range(2):
                    baseline[j, c] += share * means[i, j, c]
                    doubt[j, c] += share * doubts[i, j, c]
    for n in range(rows - 1, 0, -1):
        for i in range(count):
            chance[n - 1, i] = (came_from[n, i] * chance[n]).sum()
    return chance, likelihood
