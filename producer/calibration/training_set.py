"""What every method trains on: a bounded sample of rows, with shifts applied and outliers gone."""

from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Bools, Ints, evenly
from platmag.producer.application.applier import Applier
from platmag.producer.application.outliers import OutlierRule, fit_outlier_rule
from platmag.producer.calibration.data import Measurements, Targets, TooFewRowsError
from platmag.producer.calibration.hybrid import HybridModel, first_fit
from platmag.producer.calibration.rare_states import rows_of_rare_causes
from platmag.producer.calibration.run import Run
from platmag.producer.calibration.shift_search import HALF_STEP_S, SEARCH_ROWS, Shifted, find_shifts
from platmag.producer.calibration.timeline import Timeline
from platmag.producer.features.sampling import sample_columns
from platmag.producer.features.survey import FeatureSurvey, survey
from platmag.producer.features.values import sample_features
from platmag.producer.preparation.aligning import Prepared
from platmag.producer.preparation.rows import AlignedRows
from platmag.producer.preparation.shifts import Shifts
from platmag.progress import say
from platmag.times import SECOND_US

MIN_TRAINING_ROWS = 500
MIN_TRAINING_ORBITS = 3


@dataclass(frozen=True)
class TrainingSet:
    rows: AlignedRows
    measurements: Measurements
    targets: Targets
    survey: FeatureSurvey
    shifts: Shifts
    timeline: Timeline
    first: HybridModel
    outliers: OutlierRule
    """From the first fit, and from the sample before its outliers were taken out."""


def training_set(run: Run, most_rows: int) -> TrainingSet:
    settings = run.inputs.mission.settings
    _require_enough(run.prepared, run.training)
    numbers = np.flatnonzero(run.training)
    if len(numbers) > most_rows:  # at random, since even spacing could beat against a duty cycle
        numbers = np.sort(
            np.random.default_rng(settings.seed).choice(numbers, most_rows, replace=False)
        )
    found = _first_look(run, numbers, Shifts(groups=settings.groups))
    shifts = _find_shifts(run, evenly(numbers, SEARCH_ROWS), found)
    for name, seconds in shifts.in_force.items():
        say(f"Applying a time shift of {seconds:+.2f} s to {name}")
    rare = (
        rows_of_rare_causes(run, found.survey, found.first, found.shifts)
        if len(numbers) < run.training.sum()
        else numbers[:0]
    )
    if shifts.in_force or len(rare):
        del found
        numbers = np.union1d(numbers, rare)
        found = _first_look(run, numbers, shifts)
    sound = ~_suspect_rows(run, found)
    _require_enough(run.prepared, run.training & sound, " once outliers are set aside")
    kept = sound[numbers]
    measurements = replace(
        found.measurements.with_features([]).on(kept),
        features=found.measurements.features.shrunk(kept),
    )
    return replace(
        found,
        rows=found.rows[kept],
        measurements=measurements,
        targets=found.targets.on(kept),
        shifts=shifts,
    )


def _first_look(run: Run, numbers: Ints, shifts: Shifts) -> TrainingSet:
    inputs, time = run.inputs, run.prepared.time
    rows, targets = run.take(numbers, shifts)
    columns = sample_columns(inputs, run.workers, rows.time, time, shifts)
    found, values = survey(inputs.telemetry, columns, rows, inputs.f107)
    measurements = Measurements(rows.time, rows.readings, values)
    breaks = inputs.mission.settings.magnetometers.breaks
    timeline = Timeline.with_drift(breaks, rows.time[[0, -1]], time[[0, -1]])
    say("Making a first fit")
    first = first_fit(measurements.with_features(found.housekeeping), targets, timeline)
    rule = fit_outlier_rule(
        run.prepared.store.selection.outliers, rows, first.predict(measurements)
    )
    return TrainingSet(rows, measurements, targets, found, shifts, timeline, first, rule)


def _find_shifts(run: Run, numbers: Ints, found: TrainingSet) -> Shifts:
    features = [found.survey.features[name] for name in found.first.linear.features]
    offsets_us = (np.array([-HALF_STEP_S, 0, HALF_STEP_S]) * SECOND_US).astype(int)

    def under(shifts: Shifts) -> Shifted:
        rows, targets = run.take(numbers, shifts)
        (earlier, now, later), groups = sample_features(
            run.inputs, features, rows, shifts, offsets_us
        )
        measurements = Measurements(rows.time, rows.readings, now)
        return Shifted(measurements, targets, rows.reference_rate, earlier, later, groups)

    say("Looking for time shifts")
    apply = run.inputs.mission.settings.time_shifts.apply
    return find_shifts(found.first.linear, under, found.shifts, apply=apply)


def _suspect_rows(run: Run, found: TrainingSet) -> Bools:
    """Outliers among the rows that are not held out, judged without a look at those that are."""
    first, store = found.first, run.prepared.store
    features = [found.survey.features[name] for name in first.linear.features]
    run.features.add(run.inputs, run.workers, features, run.prepared.time, found.shifts)
    applier = Applier(
        store.shifted(found.shifts.magnetometers.in_force_s),
        run.features,
        features,
        first,
        found.outliers,
    )
    months = [(month, ~run.holdout.test[month.rows]) for month in store.months]
    return np.concatenate(list(run.workers.map(applier.suspects, months, "Looking for outliers")))


def _require_enough(prepared: Prepared, training: Bools, when: str = "") -> None:
    vectors = training & prepared.low_latitude
    rows, orbits = int(vectors.sum()), len(np.unique(prepared.orbit[vectors]))
    if rows < MIN_TRAINING_ROWS or orbits < MIN_TRAINING_ORBITS:
        raise TooFewRowsError(
            f"{rows} in {orbits} orbits are left for training{when}, and {MIN_TRAINING_ROWS} in "
            f"{MIN_TRAINING_ORBITS} orbits are needed"
        )
