"""`uncertainty`: `B_ERR` says how large the residuals of held-out rows are."""

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.product.schema import Split
from platmag.validation.judging.check import Check
from platmag.validation.judging.limits import OVERALL
from platmag.validation.measures.scatter import DailyScatter
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_QUANTITY = "the share of test residuals within two B_ERR"


class UncertaintyCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._all, self._night = _Share(), _Share()
        self.edges = np.linspace(-5, 5, 51)
        self.histogram = np.zeros(len(self.edges) - 1)
        """Of test residuals over B_ERR."""

    def observe(self, month: ReleaseMonth) -> None:
        ratio = month.residual_nec / month["B_ERR"]
        within = np.where(np.isnan(ratio), np.nan, np.abs(ratio) <= 2).mean(axis=1)
        test = month.judged_rows(Split.TEST)
        quiet = test | month.judged_rows(Split.TRAINING)
        self._all.add(month, quiet, within)
        self._night.add(month, quiet & ~month.is_daytime, within)
        self.histogram += np.histogram(ratio[test], self.edges)[0]

    def conclude(self) -> str:
        # By day the residual holds real signal, which is no error, and which B_ERR need not cover.
        night = self._night if self._night.rows >= self.gate.min_test_rows else self._all
        low, high = self.gate.min_within_two_errors, self.gate.max_within_two_errors
        # Chance may at most double the share outside, or halve it.
        self.limit("lowest_share", _QUANTITY, low, at_least=True).record(
            OVERALL,
            night.share,
            "B_ERR is too small" * (night.share < low),
            low - min(night.margin, 1 - low),
        )
        share = self._all.share
        self.limit("highest_share", _QUANTITY, high).record(
            OVERALL,
            share,
            "B_ERR is too large" * (share > high),
            high + min(self._all.margin, (1 - high) / 2),
        )
        summary = f"{share:.1%} of test residuals are within two B_ERR"
        return summary + f"; {night.share:.1%} outside daytime" * (night is self._night) + "."


class _Share:
    """The mean over test rows. Training rows only help to show how days differ."""

    def __init__(self) -> None:
        self.rows = 0
        self._sum = np.float64(0)
        self._scatter = DailyScatter()

    def add(self, month: ReleaseMonth, rows: Bools, values: Floats) -> None:
        self._scatter.add(month, rows, values[:, None])
        test = rows & (month["SPLIT"] == Split.TEST)
        self.rows += int(test.sum())
        self._sum += values[test].sum()

    @property
    def share(self) -> float:
        return float(self._sum / self.rows)

    @property
    def margin(self) -> float:
        return float(self._scatter.margin(means=1)[0] / np.sqrt(max(self.rows, 1)))
