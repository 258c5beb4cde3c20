"""How far a month's mean residual may stray by chance.

Neighbouring rows share their errors, so the independent units are days. A month may have only one
test day, so the scatter between days is pooled over all months, training days included. Each day is
compared with its own month and split, so that a bias in either cannot widen its own limit.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from platmag.arrays import Floats, Ints, Times
from platmag.product.schema import NEC

FALSE_ALARM_RATE = 0.01
"""The chance that any of the means of an unbiased release strays beyond its margin."""

_MIN_DEGREES_OF_FREEDOM = 4
_COMPONENTS = list(NEC.labels)


class DailyScatter:
    def __init__(self) -> None:
        self._sums: list[pd.DataFrame] = []

    def add(self, month: str, time: Times, split: Ints, residual_nec: Floats) -> None:
        # Spans of 96 minutes, about an orbit, divide a day evenly.
        orbit = time.astype("M8[m]").astype(np.int64) // 96
        rows = pd.DataFrame(residual_nec, columns=_COMPONENTS).assign(
            month=month, split=split, day=orbit // 15, orbit=orbit, rows=1
        )
        self._sums.append(rows.dropna().groupby(["month", "split", "day", "orbit"]).sum())

    def margin(self, means: int) -> Floats:
        """By component, in nT: over the root of a mean's rows, this is its confidence margin.

        `means` is the number of means that are tested together. With too few days, orbits
        are the units; with no two orbits to compare, there is no margin.
        """
        for unit in ("day", "orbit") if self._sums else ():
            sums = pd.concat(self._sums).groupby(["month", "split", unit]).sum()
            groups = sums.groupby(["month", "split"])
            degrees_of_freedom = len(sums) - groups.ngroups
            if degrees_of_freedom >= (_MIN_DEGREES_OF_FREEDOM if unit == "day" else 1):
                deviation = _means(sums) - _means(groups.transform("sum"))
                variance = sums["rows"].to_numpy() @ deviation**2 / degrees_of_freedom
                student_t = stdtrit(degrees_of_freedom, 1 - FALSE_ALARM_RATE / (2 * means))
                margin: Floats = student_t * np.sqrt(variance)
                return margin
        return np.zeros(len(_COMPONENTS))


def _means(sums: pd.DataFrame) -> Floats:
    means: Floats = sums[_COMPONENTS].to_numpy() / sums[["rows"]].to_numpy()
    return means
