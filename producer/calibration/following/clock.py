"""A clock that drifts, wanders and jumps: residual = lateness * the field's rate of change."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import find_peaks

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.following.residuals import CERTAIN, ResidualSeries, has_begun
from platmag.producer.calibration.following.walk import WANDERS, RandomWalk
from platmag.producer.calibration.solver.keeping import surplus
from platmag.producer.calibration.solver.windows import ORBIT_S

_SLIGHTEST_S, _SMALLEST_JUMP_S = 0.02, 0.15
"""The first is worth about a nanotesla."""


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
    fit = RandomWalk(series, rate, [])
    rough = fit.sizes(WANDERS[-1])
    series_as_fitted = series.less(rough[:, None] * rate)
    begun = _jumps(series, series_as_fitted, rate, fit, rough)
    fit = RandomWalk(series, rate, begun, series_as_fitted)
    # A jump is real if both halves of the orbit show it.
    one, other = (fit.solve(WANDERS[-3], half)[fit.knots + 1 :] for half in (northward, ~northward))
    real = (one * other > 0) & (np.minimum(np.abs(one), np.abs(other)) > _SMALLEST_JUMP_S)
    if not real.all():
        begun = [each for each, kept in zip(begun, real, strict=True) if kept]
        fit = RandomWalk(series, rate, begun, series_as_fitted)
    gains = [fit.gains(wander, northward) for wander in WANDERS]
    # The stiffest clock that is not clearly worse than a freer one.
    best = next(
        n for n, own in enumerate(gains) if all(surplus(each - own, 1) <= 0 for each in gains[n:])
    )
    is_slight = np.abs(fit.sizes(WANDERS[best])).max() < _SLIGHTEST_S
    if is_slight or surplus(gains[best], 2 + len(begun)) <= 0:
        return None
    wander = WANDERS[best]
    as_fitted = series.less(fit.sizes(wander)[:, None] * rate)
    # The jumps are placed again, now that their sizes are known.
    for number, size in enumerate(fit.solve(wander)[fit.knots + 1 :]):
        row, reach = np.searchsorted(begun[number], 0.5), series.windows.rows(ORBIT_S)
        near = slice(max(row - reach, 0), min(row + reach, len(rate)))
        rest = as_fitted.values[near] + size * begun[number][near, None] * rate[near]
        begun[number] = has_begun(as_fitted, near, rest, size * rate[near])
    fit = RandomWalk(series, rate, begun, as_fitted)
    coefficients = fit.solve(wander)
    sizes = coefficients[fit.knots + 1 :]
    variance = sum(size**2 * each * (1 - each) for size, each in zip(sizes, begun, strict=True))
    return FollowedClock(
        fit.design @ coefficients,
        variance + np.zeros(len(rate)),
        [(int(np.searchsorted(each, 0.5)), size) for each, size in zip(begun, sizes, strict=True)],
        fit.freedom(wander),
    )


def _jumps(
    series: ResidualSeries, as_fitted: ResidualSeries, rate: Floats, fit: RandomWalk, rough: Floats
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
