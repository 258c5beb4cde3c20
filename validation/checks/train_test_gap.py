"""`train_test_gap`: the calibration does as well on rows that it never saw."""

import numpy as np

from platmag.product.schema import Split
from platmag.validation.check import Check
from platmag.validation.limits import OVERALL
from platmag.validation.month import Month
from platmag.validation.subject import Subject

_QUANTITY = "test MAE over training MAE"
_SPLITS = (Split.TRAINING, Split.TEST)


class TrainTestGap(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._rows = np.zeros(len(_SPLITS))
        self._summed_error = np.zeros(len(_SPLITS))
        self._monthly: dict[str, tuple[float, str]] = {}

    def observe(self, month: Month) -> None:
        error = np.abs(month.residual_nec).mean(axis=1)
        selections = [month.judged_rows(split) for split in _SPLITS]
        rows = np.array([selection.sum() for selection in selections])
        summed_error = np.array([error[selection].sum() for selection in selections])
        self._rows += rows
        self._summed_error += summed_error
        if rows.min() >= self.gate.min_test_rows:
            self._monthly[month.name] = _ratio(*summed_error / rows)

    def conclude(self) -> str:
        ratio, detail = _ratio(*self._summed_error / self._rows)
        self.limit("ratio", _QUANTITY, self.gate.max_train_test_gap).record(OVERALL, ratio, detail)
        self.values["months"] = {name: value for name, (value, _) in self._monthly.items()}
        summary = f"Test MAE is {ratio:.2f} times training MAE"
        if self._monthly:
            summary += f"; at most {self._judge_months():.2f} in a month"
        if self.subject.mission.settings.selection.split == "random":
            summary += ". The split is random, so this cannot show overfitting"
        return f"{summary}."

    def _judge_months(self) -> float:
        monthly = self.limit("monthly_ratio", _QUANTITY, self.gate.max_monthly_train_test_gap)
        for name, measured in self._monthly.items():
            monthly.record(name, *measured)
        return monthly.worst


def _ratio(training_mae: np.float64, test_mae: np.float64) -> tuple[float, str]:
    return float(test_mae / training_mae), f"test {test_mae:.2f} nT, training {training_mae:.2f} nT"
