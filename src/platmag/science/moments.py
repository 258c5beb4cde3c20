"""Sums from which the statistics of two quantities follow, gathered a batch at a time."""

import numpy as np

from platmag.arrays import Floats
from platmag.validation.reading.month import COMPONENTS


class Moments:
    """Of `x` and `y`, each (rows, 3). Every statistic is (3,), and NaN where it has no meaning."""

    def __init__(self) -> None:
        self.rows = 0
        self._sums: Floats = np.zeros((3, 3, 3))

    def add(self, x: Floats, y: Floats) -> None:
        terms = np.array([np.ones_like(x), x, y])
        self._sums = self._sums + np.einsum("inc,jnc->ijc", terms, terms)
        self.rows += len(x)

    def statistics(self) -> dict[str, Floats]:
        with np.errstate(all="ignore"):
            means = self._sums / self.rows
            x, y, xx, xy, yy = means[[0, 0, 1, 1, 2], [1, 2, 1, 2, 2]]
            x_std, y_std = np.sqrt(np.maximum([xx - x * x, yy - y * y], 0))
            slope = (xy - x * y) / x_std**2
            return {
                "x_rms": np.sqrt(xx),
                "mean": y,
                "std": y_std,
                "rms": np.sqrt(yy),
                "difference_rms": np.sqrt(np.maximum(xx - 2 * xy + yy, 0)),
                "slope": slope,
                "intercept": y - slope * x,
                "correlation": slope * x_std / y_std,
            }

    def by_component(self, *names: str, **renamed: str) -> dict[str, dict[str, float]]:
        """The named statistics of `y`, and others under new names."""
        known, wanted = self.statistics(), {name: name for name in names} | renamed
        return {
            component: {new: float(known[name][index]) for new, name in wanted.items()}
            for index, component in enumerate(COMPONENTS)
        }
