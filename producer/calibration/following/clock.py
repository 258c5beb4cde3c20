"""A clock that drifts, wanders and jumps: residual = lateness * the field's rate of change."""

from dataclasses import dataclass

import numpy as np
import scipy.linalg
import scipy.sparse
from scipy.signal import find_peaks

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.following.residuals import CERTAIN, ResidualSeries, has_begun
from platmag.producer.calibration.solver.blocks import hats
from platmag.producer.calibration.solver.keeping import surplus
from platmag.producer.calibration.solver.solution import inverse
from platmag.producer.calibration.solver.windows import ORBIT_S

_WANDERS_S = np.geomspace(1e-4, 1, 9)
"""How far a clock may walk in one orbit. The data chooses."""
_SMALLEST_JUMP_S = 0.15


@dataclass(frozen=True)
class FollowedClock:
    late_s: Floats
    """How much later than its time each row was read."""
    variance_s2: Floats
    """From doubt about when a jump came."""
    jumps: list[tuple[int, float]]
    """The row and the seconds."""
    freedom: float


def follow_clock(series: ResidualSeries, rate: Floats, northward: Bools) -> FollowedClock | None:
    """None unless each half of the orbit gains by the clock that the other half gives.

    The halves lie at opposite local times, so they share a clock, but not their currents.
    """
    fit = _ClockFit(series, rate, [])
    rough = fit.late_s(_WANDERS_S[-1])
    series_as_fitted = series.less(rough[:, None] * rate)
    begun = _jumps(series, series_as_fitted, rate, fit, rough)
    fit = _ClockFit(series, rate, begun, series_as_fitted)
    # A jump is real if both halves of the orbit show it.
    one, other = (
        fit.solve(_WANDERS_S[-3], half)[fit.knots + 1 :] for half in (northward, ~northward)
    )
    real = (one * other > 0) & (np.minimum(np.abs(one), np.abs(other)) > _SMALLEST_JUMP_S)
    if not real.all():
        begun = [each for each, kept in zip(begun, real, strict=True) if kept]
        fit = _ClockFit(series, rate, begun, series_as_fitted)
    gains = [fit.gains(wander, northward) for wander in _WANDERS_S]
    # The stiffest clock that is not clearly worse than a freer one.
    best = next(
        n for n, own in enumerate(gains) if all(surplus(each - own, 1) <= 0 for each in gains[n:])
    )
    if surplus(gains[best], 2 + len(begun)) <= 0:
        return None
    wander = _WANDERS_S[best]
    as_fitted = series.less(fit.late_s(wander)[:, None] * rate)
    for number, size in enumerate(
        fit.solve(wander)[fit.knots + 1 :]
    ):  # now that their sizes are known
        row, reach = np.searchsorted(begun[number], 0.5), series.windows.rows(ORBIT_S)
        near = slice(max(row - reach, 0), min(row + reach, len(rate)))
        rest = as_fitted.values[near] + size * begun[number][near, None] * rate[near]
        begun[number] = has_begun(as_fitted, near, rest, size * rate[near])
    fit = _ClockFit(series, rate, begun, as_fitted)
    coefficients = fit.solve(wander)
    sizes = coefficients[fit.knots + 1 :]
    variance = sum(size**2 * each * (1 - each) for size, each in zip(sizes, begun, strict=True))
    return FollowedClock(
        fit.design @ coefficients,
        variance + np.zeros(len(rate)),
        [(int(np.searchsorted(each, 0.5)), size) for each, size in zip(begun, sizes, strict=True)],
        fit.freedom(wander),
    )


class _ClockFit:
    """A knot for each orbit of data, tied to the next as a random walk is; a drift; and jumps."""

    def __init__(
        self,
        series: ResidualSeries,
        rate: Floats,
        begun: list[Floats],
        as_fitted: ResidualSeries | None = None,
    ) -> None:
        rows, seconds = len(rate), series.windows.seconds
        self.knots = max(2, round(rows / series.windows.rows(ORBIT_S)) + 1)
        self.knot_rows = np.linspace(0, rows - 1, self.knots).astype(int)
        drift = (seconds - seconds.mean()) / max(seconds[-1], 1)
        free = (each[:, None] for each in (drift, *begun))
        parts = [hats(self.knot_rows * 1.0, np.arange(rows) * 1.0), *free]
        self.design = scipy.sparse.hstack([scipy.sparse.csr_array(each) for each in parts], "csr")
        weighted = (as_fitted or series).weights @ rate
        self._information = np.einsum("ni,ni->n", weighted, rate)
        self._score = np.einsum("ni,ni->n", weighted, series.values)
        steps = np.diff(np.eye(self.knots, self.design.shape[1]), axis=0)
        self._roughness = steps.T / np.diff(seconds[self.knot_rows]) @ steps * ORBIT_S
        self._sums: dict[bytes, tuple[Floats, Floats]] = {}

    def solve(self, wander_s: float, rows: Bools | None = None) -> Floats:
        gram, right = self._equations(rows)
        return np.asarray(scipy.linalg.solve(gram + self._prior(wander_s), right, assume_a="pos"))

    def late_s(self, wander_s: float, rows: Bools | None = None) -> Floats:
        late: Floats = self.design @ self.solve(wander_s, rows)
        return late

    def gains(self, wander_s: float, half: Bools) -> Floats:
        """In chi-square, for each orbit."""
        late = np.where(half, self.late_s(wander_s, ~half), self.late_s(wander_s, half))
        return np.add.reduceat(
            late * (2 * self._score - late * self._information), self.knot_rows[:-1]
        )

    def freedom(self, wander_s: float) -> float:
        gram, _ = self._equations(None)
        return float(np.sum(inverse(gram + self._prior(wander_s)) * gram))

    def _prior(self, wander_s: float) -> Floats:
        prior: Floats = self._roughness / wander_s**2 + 1e-3 * np.eye(len(self._roughness))
        return prior

    def _equations(self, rows: Bools | None) -> tuple[Floats, Floats]:
        key = b"" if rows is None else rows.tobytes()
        if key not in self._sums:
            used = 1.0 if rows is None else rows
            weighted = self.design.T * (self._information * used)
            self._sums[key] = (
                (weighted @ self.design).toarray(),
                self.design.T @ (self._score * used),
            )
        return self._sums[key]


def _jumps(
    series: ResidualSeries, as_fitted: ResidualSeries, rate: Floats, fit: _ClockFit, rough: Floats
) -> list[Floats]:
    """Where the clock moves far more within two orbits than it usually does."""
    late, rows = np.pad(rough[fit.knot_rows], 2, "edge"), np.pad(fit.knot_rows, 2, "edge")
    moves = np.abs(late[3:-1] - late[1:-3])
    limit = max(np.sqrt(CERTAIN) * np.median(moves), _SMALLEST_JUMP_S)
    begun = []
    for knot in find_peaks(np.pad(moves, 1), limit, distance=2)[0] - 1:
        near = slice(rows[knot], rows[knot + 4] + 1)
        before, after = late[knot], late[knot + 4]
        rest = series.values[near] - before * rate[near]
        begun.append(has_begun(as_fitted, near, rest, (after - before) * rate[near]))
    return begun
