"""The interface of the three methods, in the style of scikit-learn."""

from abc import ABC, abstractmethod
from typing import Generic, Self, TypeVar

import numpy as np

from platmag.arrays import Bools
from platmag.producer.calibration.data import (
    Calibrated,
    Measurements,
    Prediction,
    Targets,
    in_blocks,
)
from platmag.producer.calibration.fitted import Fitted
from platmag.producer.preparation.rows import AlignedRows


class Model(Fitted):
    """A fitted calibration."""

    @abstractmethod
    def predict(self, measurements: Measurements) -> Prediction: ...

    def predict_in_blocks(self, measurements: Measurements) -> Prediction:
        blocks = in_blocks(len(measurements.time))
        return Prediction.gathered([(rows, self.predict(measurements.on(rows))) for rows in blocks])

    def calibrate(self, measurements: Measurements, rows: AlignedRows, usable: Bools) -> Calibrated:
        """For consecutive rows. A method may follow states on the `usable` ones."""
        return Calibrated(self.predict_in_blocks(measurements), np.zeros(len(rows)), [])

    @abstractmethod
    def feature_roles(self) -> dict[str, str]:
        """What each feature in use does."""


Result = TypeVar("Result", bound=Model)


class Estimator(ABC, Generic[Result]):
    """Settings go to the constructor; `fit` leaves its result in `model_`."""

    model_: Result

    def fit(self, measurements: Measurements, targets: Targets) -> Self:
        self.model_ = self._fit(measurements, targets)
        return self

    def predict(self, measurements: Measurements) -> Prediction:
        return self.model_.predict(measurements)

    @abstractmethod
    def _fit(self, measurements: Measurements, targets: Targets) -> Result: ...
