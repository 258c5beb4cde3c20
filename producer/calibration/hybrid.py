"""The default method: each sensor is calibrated on its own, and then they are combined."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, Self

import numpy as np

from platmag.arrays import Floats, Times
from platmag.producer.calibration.combination import Combination
from platmag.producer.calibration.data import Measurements, Prediction, Targets, TooFewRowsError
from platmag.producer.calibration.sensor import MIN_ROWS, Epoch, fit_sensor
from platmag.threads import in_threads

_DRIFT_REACH = 0.25
"""Beyond training's span, the drift goes on for this share of it and then holds."""


class Hybrid:
    """A scikit-learn style estimator. `span` is the mission's first and last time."""

    def __init__(self, span: Times, breaks: Sequence[datetime] = ()) -> None:
        self.span = span
        self.breaks = breaks

    def fit(self, measurements: Measurements, targets: Targets) -> Self:
        first, last = measurements.time[[0, -1]]
        reach = (last - first) * _DRIFT_REACH
        self.drift_span_ = np.array(
            [max(self.span[0], first - reach), min(self.span[1], last + reach)]
        )
        epoch = self._epoch(measurements.time)
        models = in_threads(
            lambda readings: fit_sensor(readings, epoch, measurements.features, targets),
            list(measurements.readings.swapaxes(0, 1)),
            "Fitting the sensors",
        )
        self.sensors_ = {sensor: model for sensor, model in enumerate(models) if model}
        if not self.sensors_:
            raise TooFewRowsError(f"no sensor has {MIN_ROWS} of them between two breaks")
        self.combination_ = Combination.fit(self._sensor_fields(measurements), targets)
        return self

    def predict(self, measurements: Measurements) -> Prediction:
        fields = self._sensor_fields(measurements)
        unserved = measurements.time[np.isnan(fields[:, :, 0]).all(axis=1)]
        if len(unserved):
            raise TooFewRowsError(
                f"no sensor that reads at {unserved[0].astype('M8[s]')} has {MIN_ROWS} of them "
                "between the `breaks` on either side"
            )
        return self.combination_.predict(fields)

    @property
    def feature_roles_(self) -> dict[str, str]:
        """What each feature in use does."""
        kinds: dict[str, set[str]] = {}
        for model in self.sensors_.values():
            for term in model.terms:
                kinds.setdefault(term.feature, set()).add(term.kind)
        return {name: "selected as " + " and ".join(sorted(kinds[name])[::-1]) for name in kinds}

    def describe(self) -> dict[str, Any]:
        """All that was fitted, for JSON. Sensors count from 1."""
        return {
            "breaks": sorted(self.breaks),
            "drift_span": self.drift_span_.tolist(),
            "sensors": {sensor + 1: asdict(model) for sensor, model in self.sensors_.items()},
            "combination": asdict(self.combination_),
        }

    def _sensor_fields(self, measurements: Measurements) -> Floats:
        epoch, features = self._epoch(measurements.time), measurements.features
        features = features.select(list(self.feature_roles_))
        fields = [
            model.predict(measurements.readings[:, sensor], epoch, features)
            for sensor, model in self.sensors_.items()
        ]
        return np.stack(fields, axis=1)

    def _epoch(self, time: Times) -> Epoch:
        breaks = np.sort(np.array(self.breaks, "M8[ms]"))
        first, last = self.drift_span_
        age = np.clip(2 * ((time - first) / (last - first)) - 1, -1, 1)
        return Epoch(np.searchsorted(breaks, time, side="right"), len(breaks) + 1, age)
