"""How far a mean over a few days may stray by chance.

Neighbouring rows share their errors, so the independent units are days. A month may have only one
test day, so the scatter between days is pooled over all months, training days included. Each day is
compared with its own month and split, so that a bias in either cannot widen its own limit.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.validation.reading.month import ReleaseMonth

FALSE_ALARM_RATE = 0.01
"""The chance that any of the means of an unbiased release strays beyond its margin."""

_MIN_DEGREES_OF_FREEDOM = 4


def orbit_number(time: Times) -> Ints:
    """Spans of 96 minutes, about an orbit, which divide a day evenly."""
    return time.astype("M8[m]").astype(np.int64) // 96


class DailyScatter:
    def __init__(self) -> None:
        self._sums: list[pd.DataFrame] = []

    def add(self, month: ReleaseMonth, rows: Bools, values: Floats) -> None:
        """`values` has a row for each of the month's, and a column for each quantity."""
        orbit = orbit_number(month.time[rows])
        table = pd.DataFrame(values[rows]).assign(
            month=month.name, split=month["SPLIT"][rows], day=orbit // 15, orbit=orbit, rows=1
        )
        self._sums.append(table.dropna().groupby(["month", "split", "day", "orbit"]).sum())

    def margin(self, means: int) -> Floats:
        """By quantity: over the root of a mean's rows, this is its confidence margin.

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
        return np.zeros(self._sums[0].shape[1] - 1 if self._sums else 1)


def _means(sums: pd.DataFrame) -> Floats:
    means: Floats = sums.drop(columns="rows").to_numpy() / sums[["rows"]].to_numpy()
    return means
