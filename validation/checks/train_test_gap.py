"""`train_test_gap`: the calibration does as well on rows that it never saw."""

import numpy as np

from platmag.arrays import Floats
from platmag.product.schema import Split
from platmag.validation.judging.check import Check, NothingToTestError
from platmag.validation.judging.limits import OVERALL, Limit
from platmag.validation.measures.scatter import DailyScatter
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_QUANTITY = "test MAE over training MAE"
_SPLITS = (Split.TRAINING, Split.TEST)
_MAX_MARGIN = 0.3
"""However much its days differ, a release earns no more than this."""


class TrainTestGapCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        if source := subject.manifest.calibration_from:
            raise NothingToTestError(
                f"Nothing was trained: the calibration is that of {source.name} v{source.version}."
            )
        self._scatter = DailyScatter()
        self._sums: dict[str, Floats] = {}
        """By month: the rows of each split, and then their summed errors."""

    def observe(self, month: ReleaseMonth) -> None:
        error = np.abs(month.residual_nec).mean(axis=1)
        splits = [month.judged_rows(split) for split in _SPLITS]
        self._sums[month.name] = np.array([[rows.sum(), error[rows].sum()] for rows in splits]).T
        self._scatter.add(month, splits[0] | splits[1], error[:, None])

    def conclude(self) -> str:
        overall = self.limit("ratio", _QUANTITY, self.gate.max_train_test_gap)
        self._judge(overall, {OVERALL: sum(self._sums.values(), np.zeros((2, 2)))})
        summary = f"Test MAE is {overall.worst:.2f} times training MAE"
        enough = self.gate.min_test_rows
        if months := {name: sums for name, sums in self._sums.items() if sums[0].min() >= enough}:
            monthly = self.limit("monthly_ratio", _QUANTITY, self.gate.max_monthly_train_test_gap)
            self._judge(monthly, months)
            self.values["months"] = {each.place: each.value for each in monthly.measures}
            summary += f"; at most {monthly.worst:.2f} in a month"
        if self.subject.mission.settings.selection.split == "random":
            summary += ". The split is random, so this cannot show overfitting"
        return f"{summary}."

    def _judge(self, limit: Limit, places: dict[str, Floats]) -> None:
        scatter = self._scatter.margin(means=len(places))[0]
        for place, (rows, summed_error) in places.items():
            training, test = summed_error / rows
            margin = np.fmin(scatter * np.sqrt((1 / rows).sum()) / training, _MAX_MARGIN)
            detail = f"test {test:.2f} nT, training {training:.2f} nT"
            limit.record(place, test / training, detail, limit.bound + float(margin))
