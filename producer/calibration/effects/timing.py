"""Steady time shifts, as blocks whose vectors are rates of change."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from platmag.arrays import Floats
from platmag.producer.calibration.adjustment import Adjustment
from platmag.producer.calibration.data import Targets
from platmag.producer.calibration.effects.refinement import half_months
from platmag.producer.calibration.linear.terms import features_of
from platmag.producer.calibration.solver.blocks import Block, Patterns
from platmag.producer.calibration.solver.keeping import Trial
from platmag.producer.calibration.solver.solution import solve
from platmag.producer.calibration.timeline import time_hats
from platmag.producer.features.feature import FeatureValues
from platmag.producer.features.pool import FeaturePool
from platmag.producer.preparation.rows import AlignedRows
from platmag.producer.preparation.shifts import Shift, Shifts
from platmag.times import SECOND_US

_HALF_STEP_S = 0.5
_MOST_STEPS = 8
_SMALLEST_S, _LARGEST_S = 0.05, 60.0
_MAGNETOMETERS = None


def sensor_shifts(reference_rate: Floats) -> Patterns:
    """Its coefficients are how much later than its time says each sensor reads, in seconds."""
    return Patterns.constant(-reference_rate[:, None], prior_nt=_LARGEST_S)


def clock_drift(rows: AlignedRows, jumps: list[Floats]) -> Patterns:
    """The clock's slow changes about its mean, and its jumps.

    In a dipole field a shift in time looks just like a change of the sensor's matrix. Only a joint
    fit tells the two apart, by the rest of the field.
    """
    slow = time_hats(half_months(rows.time), rows.time).toarray()[:, 1:]
    series = np.column_stack([slow, *jumps])
    vectors = (series.mean(axis=0) - series)[:, :, None] * rows.reference_rate[:, None]
    return Patterns.constant(vectors, prior_nt=_LARGEST_S, common=True)


def settle_shifts(
    fit: Adjustment,
    pool: FeaturePool,
    shifts: Shifts,
    targets_under: Callable[[Shifts], Targets],
    *,
    apply: bool,
) -> Shifts:
    """Gauss-Newton steps on the interpolated reference and housekeeping. The fit moves along."""
    for _ in range(_MOST_STEPS):
        before, shifts = shifts, _step(fit, pool, shifts, apply)
        moves = [abs(each - before.in_force.get(name, 0)) for name, each in shifts.in_force.items()]
        if not moves:
            break
        fit.targets = targets_under(shifts)
        pool.refresh(features_of(fit.terms), shifts)
        fit.use_features(pool.values)
        fit.refit(only=fit.series)
        if max(moves) < _SMALLEST_S:
            break
    return shifts


def _step(fit: Adjustment, pool: FeaturePool, shifts: Shifts, apply: bool) -> Shifts:
    assert fit.targets.orbit is not None
    offsets_us = (np.array([-_HALF_STEP_S, _HALF_STEP_S]) * SECOND_US).astype(int)
    (earlier, later), groups = pool.read(features_of(fit.terms), shifts, offsets_us)
    rates = {
        group: _rate(fit, earlier.select(names), later.select(names))
        for group, names in groups.items()
    }
    # The housekeeping keeps its own time, so a later reading meets later housekeeping.
    columns: dict[str | None, Floats] = {
        _MAGNETOMETERS: sum(rates.values()) - fit.targets.orbit.reference_rate
    }
    columns |= {group: -rate for group, rate in rates.items()}
    blocks: dict[Hashable, Block] = {key: fit.narrowed(key) for key in fit.series}
    for group, rate in columns.items():
        blocks["shift", group] = Patterns.constant(rate[:, None], prior_nt=_LARGEST_S, common=True)
    levels = fit.observations()[0]
    equations = fit.equations(blocks, [levels])
    trial = Trial(equations, equations.penalty, equations.places_of(list(blocks)))
    total = np.vdot(levels.misfit, levels.weights @ levels.misfit) / fit.sensors
    found: dict[str | None, Shift] = {}
    for group in list(columns)[::-1]:
        place = equations.places["shift", group]
        old = shifts.housekeeping.get(group, Shift()) if group else shifts.magnetometers
        surplus = trial.surplus(place, common=True)
        by_fold = old.in_force_s + trial.by_fold(place)
        seconds = old.in_force_s + float(trial.sweep.coefficients[place].mean())
        real = old.applied or (surplus > 0 and _SMALLEST_S < abs(seconds) < _LARGEST_S)
        found[group] = Shift(
            seconds=seconds,
            spread=float(np.std(by_fold, ddof=1)) if len(by_fold) > 1 else None,
            by_period={f"fold {number}": own for number, own in enumerate(by_fold, start=1)},
            improvement=old.improvement if old.applied else max(surplus, 0) / total,
            applied=real and apply,
        )
        if not real:
            trial.sweep.toggle(place)
            del blocks["shift", group]
    steps = solve(equations, list(blocks), equations.penalty).coefficients
    for group, shift in found.items():
        if ("shift", group) in steps:
            old = shifts.housekeeping.get(group, Shift()) if group else shifts.magnetometers
            seconds = np.clip(old.in_force_s + steps["shift", group][0, 0], -_LARGEST_S, _LARGEST_S)
            found[group] = shift.model_copy(update={"seconds": float(seconds)})
    magnetometers = found.pop(_MAGNETOMETERS)
    housekeeping = shifts.housekeeping | {group: each for group, each in found.items() if group}
    return Shifts(magnetometers=magnetometers, housekeeping=housekeeping, groups=shifts.groups)


def _rate(fit: Adjustment, earlier: FeatureValues, later: FeatureValues) -> Floats:
    """How fast the calibrated field changes with the time at which some features are read."""
    now, linear = fit.measurements.with_features(features_of(fit.terms)), fit.linear()
    before, after = (
        linear.fields(replace(now, features=now.features.copy().updated(each)))
        for each in (earlier, later)
    )
    rate = fit.mean_of(after - before) / (2 * _HALF_STEP_S)
    # At the ends of a stretch, the rate would reach into days that are held out.
    inside = fit.windows.paired & np.roll(fit.windows.paired, -1)
    rate[earlier.any_filled() | later.any_filled() | ~inside] = 0
    return rate
