"""The start that `build`, `tune` and `explain` share: open, align, and hold out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Ints
from platmag.errors import InputError
from platmag.producer.calibration.data import ShortPeriodError, TooFewRowsError
from platmag.producer.features.values import FeatureStore
from platmag.producer.preparation.aligning import Prepared, prepare
from platmag.producer.preparation.holdout import Holdout, hold_out
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.rows import AlignedRows
from platmag.producer.preparation.shifts import Shifts
from platmag.producer.preparation.workers import Workers


@dataclass(frozen=True)
class Run:
    """What the steps of one run share."""

    inputs: MissionInputs
    workers: Workers
    prepared: Prepared
    holdout: Holdout
    features: FeatureStore

    @property
    def training(self) -> Bools:
        return self.prepared.usable & ~self.holdout.test

    def take(self, numbers: Ints, shifts: Shifts) -> AlignedRows:
        return self.prepared.store.shifted(shifts.magnetometers.in_force_s).take(numbers)


@contextmanager
def start_run(inputs: MissionInputs, workers: Workers, scratch: Path) -> Iterator[Run]:
    settings = inputs.mission.settings
    prepared = prepare(inputs, workers)
    holdout = hold_out(
        prepared.time,
        prepared.orbit,
        prepared.usable & prepared.low_latitude,
        settings.seed,
        breaks=settings.magnetometers.breaks,
        random_rows=settings.selection.split == "random",
    )
    try:
        yield Run(inputs, workers, prepared, holdout, FeatureStore(scratch.absolute(), inputs.f107))
    except TooFewRowsError as error:
        raise InputError(_too_few_rows(inputs, prepared, error)) from error
    finally:
        inputs.cache.trim()


def _too_few_rows(inputs: MissionInputs, prepared: Prepared, error: TooFewRowsError) -> str:
    mission, readings = inputs.mission, inputs.track.magnetometers
    cause = f"{mission.path}: too few quiet rows below 50 degrees: {error}."
    first, last = readings.first_and_last
    hours = np.arange(first, last + 1, np.timedelta64(1, "h"))
    for key, series in (("kp", inputs.activity.kp), ("dst", inputs.activity.dst)):
        if np.isnan(series.at(hours)).mean() > 0.5:
            return (
                f"{cause} {mission.reference_files(key)[0]} ({series.span}) does not cover the "
                f"readings ({readings.span}). Set `{key}` in [reference] to a file that does."
            )
    selection = mission.settings.selection
    if isinstance(error, ShortPeriodError):
        return f"{cause} Remove a break, or cut those days off with `start` or `end`."
    left_out = sum((Counter(day.left_out) for day in prepared.counts.values()), Counter())
    if left_out.total() > len(prepared.time):
        reason = left_out.most_common(1)[0][0]
        return f"{cause} Most rows are left out ({reason}). Correct that stream."
    unflagged = prepared.store.selected(prepared.time, np.zeros(len(prepared.time), bool))
    if prepared.usable.sum() < np.sum(unflagged[0] & (unflagged[1] == 0)) / 2:
        return f"{cause} Most lie in gaps of the orbit or the attitude. Raise `max_gap` there."
    remedy = "Give more days of data, or raise "
    remedy += f"`max_kp` ({selection.max_kp:g}) or `max_dst` ({selection.max_dst:g})"
    remedy += ", or shorten `exclude`," if selection.exclude else ""
    remedy += ', or use outliers = "residuals",' if selection.outliers == "three-sigma" else ""
    return f"{cause} {remedy} in [selection]."
