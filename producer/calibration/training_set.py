"""What every method trains on: a bounded sample of rows, in unbroken stretches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times, evenly
from platmag.producer.application.outliers import OutlierRule
from platmag.producer.application.outliers.clipping import clipped
from platmag.producer.application.outliers.residuals import ResidualRule
from platmag.producer.application.outliers.three_sigma import ThreeSigmaRule
from platmag.producer.calibration.data import Measurements, Targets, TooFewRowsError
from platmag.producer.calibration.hybrid import Hybrid
from platmag.producer.calibration.hybrid_model import HybridModel
from platmag.producer.calibration.run import Run
from platmag.producer.calibration.solver.weights import SHARP_S
from platmag.producer.calibration.timeline import Timeline
from platmag.producer.features.pool import FeaturePool
from platmag.producer.features.sampling import SampledColumn, sample_columns
from platmag.producer.features.survey import FeatureSurvey, survey
from platmag.producer.preparation.aligning import Prepared
from platmag.producer.preparation.rows import AlignedRows
from platmag.producer.preparation.shifts import Shifts
from platmag.progress import say
from platmag.times import SECOND_US, utc_to_tai

MIN_TRAINING_ROWS = 500
MIN_TRAINING_ORBITS = 3
_STRETCH = np.timedelta64(20, "m")
_LONGEST_STEP = np.timedelta64(16, "s")
"""Rows are thinned to this before any stretch is left out."""
_EXTRA_SHARE = 1 / 3
"""Of the quiet rows: room for disturbed ones, and again for rare states."""
_EDGES_OF_A_STATE = 60


@dataclass(frozen=True)
class TrainingSet:
    rows: AlignedRows
    measurements: Measurements
    targets: Targets
    survey: FeatureSurvey
    shifts: Shifts
    hybrid: HybridModel
    """For the other methods, only a first fit."""
    outliers: OutlierRule


def training_set(run: Run, most_rows: int, *, for_hybrid: bool = False) -> TrainingSet:
    """The other methods get quiet rows alone, with the shifts applied and the outliers gone."""
    settings, prepared = run.inputs.mission.settings, run.prepared
    _require_enough(prepared, run.training)
    offered = run.training | (prepared.unflagged & ~run.holdout.test & for_hybrid)
    numbers = _sample(prepared.time, run.training, offered, most_rows, settings.seed)
    shifts = Shifts(groups=settings.groups)
    columns = list(
        sample_columns(run.inputs, run.workers, prepared.time[numbers], prepared.time, shifts)
    )
    if for_hybrid and len(numbers) < offered.sum():
        numbers, columns = _with_rare_states(run, numbers, offered, columns, shifts)
    rule = None
    if settings.selection.outliers == "three-sigma":
        rows = prepared.store.take(numbers)
        rule = ThreeSigmaRule.fit(rows[rows.quiet])
        sound = ~rule.beyond(rows)
        _require_enough(prepared, numbers[sound & rows.quiet], " once outliers are set aside")
        columns, numbers = [each.on(sound) for each in columns], numbers[sound]
    data = _fitted(run, numbers, columns, shifts, rule, rough=not for_hybrid)
    for name, seconds in data.shifts.in_force.items():
        say(f"Applying a time shift of {seconds:+.2f} s to {name}")
    return data if for_hybrid else _without_outliers(run, numbers, data)


def _sample(time: Times, quiet: Bools, offered: Bools, most_rows: int, seed: int) -> Ints:
    numbers = np.flatnonzero(offered)
    if quiet.sum() > most_rows:
        step = np.median(np.diff(time[numbers]))
        numbers = numbers[
            :: int(np.clip(_LONGEST_STEP // step, 1, np.ceil(quiet.sum() / most_rows)))
        ]
    chosen, random = [], np.random.default_rng(seed)
    for own, most in (
        (numbers[quiet[numbers]], most_rows),
        (numbers[~quiet[numbers]], max(most_rows - quiet.sum(), 0) + int(_EXTRA_SHARE * most_rows)),
    ):
        stretch = (time[own] - time[0]) // _STRETCH
        rank = random.random(stretch.max(initial=0) + 1)[stretch]
        chosen.append(own[np.argsort(rank, kind="stable")[:most]] if len(own) > most else own)
    return np.sort(np.concatenate(chosen))


def _with_rare_states(
    run: Run, numbers: Ints, offered: Bools, columns: list[SampledColumn], shifts: Shifts
) -> tuple[Ints, list[SampledColumn]]:
    """Add the rows around the switches of each state that the sample nearly misses.

    Only those states' columns are read there. Any other is, once the fit uses it.
    """
    time = run.prepared.time
    rare = [each for each in columns if each.rare_spells]
    if not rare:
        return numbers, columns
    edges = np.concatenate([_edges(spells) for each in rare for spells in each.rare_spells])
    near = np.searchsorted(
        utc_to_tai(time), edges[:, None] + np.array([-0.5, 0.5]) * SHARP_S * SECOND_US
    )
    extra = np.concatenate([np.arange(*ends) for ends in near])
    wider = np.union1d(numbers, extra[offered[extra]][: int(_EXTRA_SHARE * len(numbers))])
    names = {(each.stream, each.name) for each in rare}
    again = sample_columns(run.inputs, run.workers, time[wider], time, shifts, names)
    read, known = {(each.stream, each.name): each for each in again}, np.isin(wider, numbers)
    return wider, [read.get((each.stream, each.name)) or each.padded(known) for each in columns]


def _edges(spells: Floats) -> Floats:
    return spells.ravel()[evenly(np.arange(spells.size), _EDGES_OF_A_STATE)]


def _fitted(
    run: Run,
    numbers: Ints,
    columns: list[SampledColumn],
    shifts: Shifts,
    rule: OutlierRule | None,
    *,
    rough: bool,
) -> TrainingSet:
    inputs, time, settings = run.inputs, run.prepared.time, run.inputs.mission.settings
    rows = run.prepared.store.take(numbers)
    found, values = survey(inputs.telemetry, _drained(columns), rows, inputs.f107)
    pool = FeaturePool(
        inputs.telemetry, found.features, values.select(found.housekeeping), rows.time
    )

    def targets_under(shifts: Shifts) -> Targets:
        return Targets.of(run.take(numbers, shifts), run.holdout.fold[numbers])

    quiet = rows.time[rows.quiet]
    timeline = Timeline.with_drift(settings.magnetometers.breaks, quiet[[0, -1]], time[[0, -1]])
    readings = np.where(clipped(rows.readings)[:, :, None], np.nan, rows.readings)
    hybrid = Hybrid(
        timeline, pool, targets_under, shifts, settings.time_shifts.apply, found.forced, rough
    )
    hybrid.fit(
        Measurements(rows.time, readings, pool.values), Targets.of(rows, run.holdout.fold[numbers])
    )
    targets = targets_under(hybrid.shifts)
    rows = targets.orbit or rows
    measurements = Measurements(rows.time, rows.readings, values if rough else pool.values)
    used = measurements.with_features(hybrid.model_.linear.features)
    prediction = hybrid.model_.calibrate(used, rows, ~used.features.any_filled()).prediction
    rule = rule or ResidualRule.fit(rows[rows.quiet], prediction.on(rows.quiet))
    return TrainingSet(rows, measurements, targets, found, hybrid.shifts, hybrid.model_, rule)


def _drained(columns: list[SampledColumn]) -> Iterator[SampledColumn]:
    """Frees each column once it has been seen."""
    columns.reverse()
    while columns:
        yield columns.pop()


def _without_outliers(run: Run, numbers: Ints, data: TrainingSet) -> TrainingSet:
    values, found = data.measurements.features, data.survey
    if data.shifts.in_force:
        columns = sample_columns(
            run.inputs, run.workers, data.rows.time, run.prepared.time, data.shifts
        )
        found, values = survey(run.inputs.telemetry, columns, data.rows, run.inputs.f107)
    used = data.measurements.with_features(data.hybrid.linear.features)
    sound = ~(used.features.any_filled() | used.features.any_far())
    if isinstance(data.outliers, ResidualRule):
        sound &= ~data.outliers.flag(data.rows, replace(data.hybrid.predict(used), filled=~sound))
    _require_enough(run.prepared, numbers[sound], " once outliers are set aside")
    rows = data.rows[sound]
    measurements = Measurements(rows.time, rows.readings, values.shrunk(sound))
    return replace(
        data, rows=rows, measurements=measurements, targets=data.targets.on(sound), survey=found
    )


def _require_enough(prepared: Prepared, training: Bools | Ints, when: str = "") -> None:
    orbit = prepared.orbit[training][prepared.low_latitude[training]]
    rows, orbits = len(orbit), len(np.unique(orbit))
    if rows < MIN_TRAINING_ROWS or orbits < MIN_TRAINING_ORBITS:
        raise TooFewRowsError(
            f"{rows} in {orbits} orbits are left for training{when}, and {MIN_TRAINING_ROWS} in "
            f"{MIN_TRAINING_ORBITS} orbits are needed"
        )
