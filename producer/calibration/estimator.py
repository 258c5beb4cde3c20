"""The interface of the three methods, in the style of scikit-learn."""

from abc import ABC, abstractmethod
from typing import Generic, Self, TypeVar

from platmag.producer.calibration.data import Measurements, Prediction, Targets
from platmag.producer.calibration.fitted import Fitted


class Model(Fitted):
    """A fitted calibration."""

    @abstractmethod
    def predict(self, measurements: Measurements) -> Prediction: ...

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
