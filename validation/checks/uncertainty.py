"""`uncertainty`: `B_ERR` says how large the residuals of held-out rows are."""

import numpy as np

from platmag.product.schema import Split
from platmag.validation.check import Check
from platmag.validation.limits import OVERALL
from platmag.validation.month import Month
from platmag.validation.scatter import DailyScatter
from platmag.validation.subject import Subject

_QUANTITY = "the share of test residuals within two B_ERR"
_EDGES = np.linspace(-5, 5, 51)


class Uncertainty(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._scatter = DailyScatter()
        self._rows = 0
        self._within = np.float64(0)
        self.edges = _EDGES
        self.histogram = np.zeros(len(_EDGES) - 1)
        """Of test residuals over B_ERR."""

    def observe(self, month: Month) -> None:
        ratio = month.residual_nec / month["B_ERR"]
        within = np.where(np.isnan(ratio), np.nan, np.abs(ratio) <= 2).mean(axis=1)
        test = month.judged_rows(Split.TEST)
        self._scatter.add(month, test | month.judged_rows(Split.TRAINING), within[:, None])
        self._rows += int(test.sum())
        self._within += within[test].sum()
        self.histogram += np.histogram(ratio[test], _EDGES)[0]

    def conclude(self) -> str:
        share = float(self._within / self._rows)
        margin = float(self._scatter.margin(means=1)[0] / np.sqrt(max(self._rows, 1)))
        low, high = self.gate.min_within_two_errors, self.gate.max_within_two_errors
        # Chance may at most double the share outside, or halve it.
        self.limit("lowest_share", _QUANTITY, low, at_least=True).record(
            OVERALL, share, "B_ERR is too small" * (share < low), low - min(margin, 1 - low)
        )
        self.limit("highest_share", _QUANTITY, high).record(
            OVERALL,
            share,
            "B_ERR is too large" * (share > high),
            high + min(margin, (1 - high) / 2),
        )
        return f"{share:.1%} of test residuals are within two B_ERR."
