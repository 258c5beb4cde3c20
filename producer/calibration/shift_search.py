"""Estimate time shifts by Gauss-Newton steps on the interpolated reference and housekeeping."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.leftover import FitResiduals
from platmag.producer.calibration.linear.fitting import ROUGH, LinearFit
from platmag.producer.calibration.linear.folds import validation_error
from platmag.producer.calibration.linear.model import Linear
from platmag.producer.features.feature import FeatureValues
from platmag.producer.preparation.shifts import Shift, Shifts
from platmag.times import periods

SEARCH_ROWS = 60_000
HALF_STEP_S = 0.5
_MOST_STEPS = 8
_SETTLED_S = 0.01
_SMALLEST_S, _LARGEST_S = 0.05, 60.0
_PRIOR_S = 20.0
_AGREEMENT = 3.0
"""A shift is at least this many times its spread."""
_MIN_IMPROVEMENT = 0.02
_FEWEST_MONTH_ROWS = 1500


@dataclass(frozen=True)
class Shifted:
    """Training rows under some shifts."""

    measurements: Measurements
    targets: Targets
    reference_rate: Floats
    earlier: FeatureValues
    later: FeatureValues
    """Both `HALF_STEP_S` away."""
    groups: dict[str, list[str]]
    """The features of each group."""


def find_shifts(
    linear: Linear, under: Callable[[Shifts], Shifted], start: Shifts, *, apply: bool
) -> Shifts:
    """The first step decides which shifts are real, and further steps refine those."""
    problem = _Problem(linear, under(start))
    improvement = problem.improvements()
    seconds, by_period = problem.solve(np.ones(len(improvement), bool))
    spread = np.std(list(by_period.values()), axis=0, ddof=1)
    real = (np.abs(seconds) > np.maximum(_AGREEMENT * spread, _SMALLEST_S)) & (
        np.abs(seconds) < _LARGEST_S
    )
    real &= improvement > _MIN_IMPROVEMENT

    def found(applied: Bools) -> Shifts:
        shifts = [
            Shift(
                seconds=seconds[each],
                spread=float(np.std([own[each] for own in by_period.values()], ddof=1)),
                by_period={period: own[each] for period, own in by_period.items()},
                improvement=improvement[each],
                applied=applied[each],
            )
            for each in range(len(seconds))
        ]
        housekeeping = dict(zip(problem.groups, shifts[1:], strict=True))
        return Shifts(magnetometers=shifts[0], housekeeping=housekeeping, groups=start.groups)

    for _ in range(_MOST_STEPS if real.any() else 0):
        shifted = under(found(real))
        terms = {sensor.alignment.sensor: sensor.terms for sensor in linear.sensors}
        fit = LinearFit(shifted.measurements, shifted.targets, linear.timeline, ROUGH)
        step, period_steps = _Problem(fit.solve(terms, shifted.targets), shifted).solve(real)
        by_period = {
            key: np.where(real, seconds + period_steps.get(key, step), own)
            for key, own in by_period.items()
        }
        seconds = np.clip(seconds + step, -_LARGEST_S, _LARGEST_S)
        if np.abs(step).max() < _SETTLED_S:
            break
    return found(real & apply & (np.abs(seconds) > _SMALLEST_S))


class _Problem:
    """The residuals and their derivatives by each shift, beyond what the calibration can absorb."""

    def __init__(self, linear: Linear, shifted: Shifted) -> None:
        leftover = FitResiduals.of(linear, shifted.measurements, shifted.targets, SEARCH_ROWS)
        rows, self.groups = leftover.rows, list(shifted.groups)
        now = shifted.measurements.on(rows)
        rates = [
            _rate(linear, now, names, shifted.earlier.on(rows), shifted.later.on(rows))
            for names in shifted.groups.values()
        ]
        own = np.broadcast_to(
            sum(rates) - shifted.reference_rate[rows, None], leftover.residuals.shape
        )
        columns = np.stack([own, *(-rate for rate in rates), -leftover.residuals], axis=-1)
        self._columns = leftover.beyond_calibration(columns).reshape(len(rows), -1, len(rates) + 2)
        self._total = float(np.square(self._columns[:, :, -1]).sum())
        self._prior = (
            np.eye(len(rates) + 1) * self._total / self._columns[:, :, -1].size / _PRIOR_S**2
            + 1e-12
        )
        fold = shifted.targets.fold[rows]
        self._folds = {f"fold {each + 1}": self._sums(fold == each) for each in np.unique(fold)}
        months = {
            str(month): own
            for month, own in periods(now.time, "M")
            if len(fold[own]) >= _FEWEST_MONTH_ROWS
        }
        self._periods = (
            {key: self._sums(own) for key, own in months.items()}
            if len(months) > 1
            else self._folds
        )

    def solve(self, free: Bools) -> tuple[Floats, dict[str, Floats]]:
        """The step of each free shift: for all rows, and for each period."""

        def step(sums: Floats) -> Floats:
            seconds = np.zeros(len(free))
            seconds[free] = np.linalg.solve(
                (sums[:-1, :-1] + self._prior)[np.ix_(free, free)], sums[:-1, -1][free]
            )
            return seconds

        whole = np.sum(list(self._folds.values()), axis=0)
        return step(whole), {key: step(sums) for key, sums in self._periods.items()}

    def improvements(self) -> Floats:
        """The share of the validation error that each shift removes, given the others."""
        sums, every = np.array(list(self._folds.values())), np.arange(len(self._prior))

        def error(free: np.ndarray) -> float:
            gram, cross = sums[:, free][:, :, free], sums[:, free, -1:]
            return (
                self._total + validation_error(gram, cross, self._prior[np.ix_(free, free)]) + 1e-12
            )

        return np.array([1 - error(every) / error(np.delete(every, each)) for each in every])

    def _sums(self, rows: Bools | slice) -> Floats:
        columns = self._columns[rows].reshape(-1, self._columns.shape[-1])
        return columns.T @ columns


def _rate(
    linear: Linear,
    now: Measurements,
    names: list[str],
    earlier: FeatureValues,
    later: FeatureValues,
) -> Floats:
    """How fast each sensor's calibrated field changes with the time at which a group is read."""
    moved = np.isin(now.features.names, names)[:, None]
    before, after = (
        linear.fields(
            replace(
                now,
                features=replace(
                    now.features, values=np.where(moved, other.values, now.features.values)
                ),
            )
        )
        for other in (earlier, later)
    )
    rate = np.nan_to_num(after - before) / (2 * HALF_STEP_S)
    rate[earlier.select(names).any_filled() | later.select(names).any_filled()] = 0
    return rate
