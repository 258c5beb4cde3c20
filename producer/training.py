"""Fit a calibration on a bounded sample of the training rows."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools
from platmag.mission import Mission
from platmag.producer.calibration.data import Measurements, Targets, TooFewRowsError
from platmag.producer.calibration.hybrid import Hybrid
from platmag.producer.features.feature import Feature
from platmag.producer.features.survey import Finding, Survey, survey
from platmag.producer.features.telemetry import Telemetry
from platmag.producer.holdout import Holdout
from platmag.producer.outliers import OutlierRule
from platmag.producer.outliers.residuals import ResidualRule
from platmag.producer.outliers.three_sigma import ThreeSigmaRule
from platmag.producer.preparation import Prepared
from platmag.producer.rows import Rows
from platmag.progress import steps
from platmag.times import utc_to_tai

MIN_TRAINING_ROWS = 500
MIN_TRAINING_ORBITS = 3
_SAMPLE_ROWS = (30_000, 200_000)
_SAMPLE_CELLS = 150_000_000


@dataclass(frozen=True)
class Trained:
    estimator: Hybrid
    outliers: OutlierRule
    features: list[Feature]
    """Those in use."""
    findings: list[Finding]
    sample: Rows


def train(mission: Mission, prepared: Prepared, holdout: Holdout, telemetry: Telemetry) -> Trained:
    """A first fit finds the outliers, and a second one does without them."""
    settings = mission.settings
    training = prepared.usable & ~holdout.test
    _require_enough(prepared, training)
    numbers = np.flatnonzero(training)
    size = int(np.clip(_SAMPLE_CELLS // max(1, telemetry.column_count), *_SAMPLE_ROWS))
    if len(numbers) > size:  # at random, since even spacing could beat against a duty cycle
        numbers = np.sort(np.random.default_rng(settings.seed).choice(numbers, size, replace=False))
    sample = prepared.store.take(numbers)
    found = survey(telemetry, sample, prepared.time)
    measurements = Measurements(sample.time, sample.readings, found.values)
    targets = Targets(
        sample.reference_satellite, prepared.low_latitude[numbers], holdout.fold[numbers]
    )

    def fit(measurements: Measurements, targets: Targets, rows: Rows) -> Trained:
        estimator = Hybrid(prepared.time[[0, -1]], settings.magnetometers.breaks)
        estimator.fit(measurements, targets)
        rule: OutlierRule = (
            ThreeSigmaRule(sample)
            if settings.selection.outliers == "three-sigma"
            else ResidualRule(rows, estimator.predict(measurements))
        )
        features = _in_use(found, estimator)
        telemetry.spill(features, utc_to_tai(prepared.time))
        return Trained(estimator, rule, features, found.findings, rows)

    sound = ~_suspect_rows(fit(measurements, targets, sample), prepared, holdout, telemetry)
    _require_enough(prepared, training & sound, " once outliers are set aside")
    kept = sound[numbers]
    return fit(measurements.on(kept), targets.on(kept), sample[kept])


def _in_use(found: Survey, estimator: Hybrid) -> list[Feature]:
    return [found.features[name] for name in estimator.feature_roles_]


def _suspect_rows(
    first: Trained, prepared: Prepared, holdout: Holdout, telemetry: Telemetry
) -> Bools:
    """Outliers among the rows that are not held out, judged without a look at those that are."""
    suspect = np.zeros(len(prepared.time), bool)
    for month in steps(prepared.store.months, "Looking for outliers"):
        seen = ~holdout.test[month]
        if seen.any():
            rows = prepared.store.load(month)[seen]
            features = telemetry.load(first.features, month).on(seen)
            prediction = first.estimator.predict(Measurements(rows.time, rows.readings, features))
            suspect[month][seen] = first.outliers.flag(rows, prediction) | features.any_far()
    return suspect


def _require_enough(prepared: Prepared, training: Bools, when: str = "") -> None:
    vectors = training & prepared.low_latitude
    rows, orbits = int(vectors.sum()), len(np.unique(prepared.orbit[vectors]))
    if rows < MIN_TRAINING_ROWS or orbits < MIN_TRAINING_ORBITS:
        raise TooFewRowsError(
            f"{rows} in {orbits} orbits are left for training{when}, and {MIN_TRAINING_ROWS} in "
            f"{MIN_TRAINING_ORBITS} orbits are needed"
        )
