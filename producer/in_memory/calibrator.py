"""The scikit-learn estimator. docs/calibrator.md describes it."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from platmag.arrays import Floats, Ints
from platmag.frames import lengths
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.data import Measurements
from platmag.producer.features.feature import FeatureValues
from platmag.producer.features.leakage import LeakageScreen
from platmag.producer.features.pool import FeaturePool
from platmag.producer.features.sampling import sample_batch
from platmag.producer.features.survey import survey_columns
from platmag.producer.in_memory.columns import later_channel, telemetry_of, training_channel
from platmag.producer.in_memory.fitting import FEWEST_ROWS, fit_table
from platmag.producer.in_memory.table import (
    CalibratorInputError,
    TimedTable,
    checked_reference,
    checked_sensors,
    require_columns,
)
from platmag.producer.preparation.shifts import Shifts
from platmag.streams.channel import Unusable
from platmag.threads import single_threaded_blas

_MOST_MISSING = 0.5
"""More than in a release, which must flag the rows that a column lacks."""


class Calibrator(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Calibrates magnetometers against a reference field, or against its strength alone.

    `X` is a DataFrame indexed by time. Its columns other than the sensors' are housekeeping.

    Parameters
    ----------
    sensors : list of lists of three column names
        Each sensor's axes, in any mounting and unit.
    force : list of column names
        Housekeeping to use even if it gains nothing, or looks as if made from the readings.
    memory : bool
        Whether to try lags, rates and hysteresis of the housekeeping.
    drift : bool
        Whether offsets and gains may drift with time.

    Attributes
    ----------
    used_ : list of str
        The features in use: columns, their states and their memories.
    dropped_ : dict
        For each feature that may not be used, the reason.
    feature_names_in_, n_features_in_
        The columns of `X` in `fit`, and their number.
    """

    def __init__(
        self,
        sensors: Sequence[Sequence[str]] = (("Bx", "By", "Bz"),),
        *,
        force: Sequence[str] = (),
        memory: bool = True,
        drift: bool = True,
    ) -> None:
        self.sensors, self.force, self.memory, self.drift = sensors, force, memory, drift

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """`y` is in nT: shape (n, 3) in the satellite frame, or (n,) for the strength."""
        sensors = checked_sensors(self.sensors)
        table = TimedTable.of(X, sensors)
        given = checked_reference(y, len(X))
        forced = {self.force} if isinstance(self.force, str) else set(map(str, self.force))
        require_columns(table.frame, forced, "`force` names")
        reference = (given.ravel() if given.size == len(X) else given)[table.order]
        rows, readings, unit = _training_rows(table, reference)
        time, reference = table.time[rows], reference[rows] / unit
        channels = {
            name: training_channel(table, name)
            for name in sorted(set(table.frame.columns).difference(*sensors))
        }
        telemetry, tai_us = telemetry_of(channels, forced), table.tai_us[rows]
        with single_threaded_blas():
            columns = (
                column
                for batch in telemetry.batches()
                for column in sample_batch(
                    telemetry, batch, tai_us, tai_us, Shifts(), _MOST_MISSING
                )
            )
            leakage = LeakageScreen.without_position(time, readings, reference)
            found, values = survey_columns(telemetry, columns, len(rows), leakage, {})
            pool = FeaturePool(telemetry, found.features, values, table.distinct_time[rows])
            self.model_ = fit_table(
                time, readings, reference, pool, found.forced, memory=self.memory, drift=self.drift
            )
        self.used_ = self.model_.linear.features
        self.dropped_ = {each.source.name: each.dropped for each in found.findings if each.dropped}
        self.feature_names_in_ = table.frame.columns.to_numpy(object)
        self.n_features_in_ = len(self.feature_names_in_)
        self._sensors, self._unit, self._shape = sensors, unit, given.shape[1:]
        self._features = {name: pool.features[name] for name in self.used_}
        in_use = {each.source.column for each in self._features.values()}
        self._channels = {
            name: each
            for name, each in channels.items()
            if name in in_use and not isinstance(each, Unusable)
        }
        return self

    def predict(self, X: pd.DataFrame) -> Floats:
        """The calibrated field in the shape of `y`; NaN in a row where no sensor reads."""
        check_is_fitted(self)
        table = TimedTable.of(X, self._sensors)
        require_columns(table.frame, self._channels, "the calibration uses")
        field = np.empty((len(X), *self._shape))
        if len(X):
            channels = {
                name: later_channel(table, name, each) for name, each in self._channels.items()
            }
            telemetry, nothing = telemetry_of(channels, set()), np.empty((0, len(X)), np.float32)
            values = FeatureValues.of([], nothing)
            pool = FeaturePool(telemetry, self._features, values, table.distinct_time)
            pool.refresh(list(self._features), Shifts())
            found = self.model_.predict(Measurements(table.time, table.readings, pool.values))
            field[table.order] = self._unit * found.reshape(field.shape)
        return field

    def score(self, X: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R², on the rows that have both a reading and a reference."""
        field = self.predict(X).reshape(len(X), -1)
        reference = checked_reference(y, len(X)).reshape(len(X), -1)
        if reference.shape != field.shape:
            raise CalibratorInputError("y has another shape than in fit. Give it as it was then.")
        known = np.isfinite(field + reference).all(axis=1)
        weight = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(reference[known], field[known], sample_weight=weight))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.multi_output = True
        return tags


def _training_rows(table: TimedTable, reference: Floats) -> tuple[Ints, Floats, float]:
    """One row for each time, their readings, and a unit in which the field is as in low orbit."""
    strength = reference if reference.ndim == 1 else lengths(reference)
    rows = np.flatnonzero(table.has_reading & (strength > 0))
    rows = rows[np.unique(table.time[rows], return_index=True)[1]]
    readings = table.readings[rows]
    for sensor in readings.swapaxes(0, 1):
        known = sensor[np.isfinite(sensor[:, 0])]
        if len(known) < FEWEST_ROWS or not np.ptp(known, axis=0).all():
            sensor[:] = np.nan
    if np.isnan(readings).all():
        raise CalibratorInputError(
            f"No sensor has {FEWEST_ROWS} different times with a reference, and readings that vary "
            f"on all three axes ({len(rows)} rows have both). Give more rows, or check `sensors`."
        )
    reads = np.isfinite(readings).any(axis=(1, 2))
    unit = 2.0 ** np.round(np.log2(np.quantile(strength[rows], 0.95) / FIELD_SCALE_NT))
    return rows[reads], readings[reads], float(unit)
