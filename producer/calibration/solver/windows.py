"""Running statistics. Windows count seconds of data, so they reach across a gap."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d
from scipy.special import chdtri

from platmag.arrays import Bools, Floats, Times

ORBIT_S = 6000.0
"""About one low orbit."""
_FEWEST_ROWS = 9
"""Of a variance. With fewer, chance decides it."""
_NEIGHBOUR_STEPS = 2.5
_SMALLEST_VARIANCE = 1e-6


@dataclass(frozen=True)
class Windows:
    seconds: Floats
    step_s: float
    paired: Bools
    """Whether a row follows the one before it without a gap."""

    @staticmethod
    def of(time: Times) -> "Windows":
        seconds = (time - time[0]) / np.timedelta64(1, "s")
        steps = np.diff(seconds)
        step_s = float(np.median(steps)) if len(steps) else 1.0
        return Windows(seconds, step_s, np.append(False, steps < _NEIGHBOUR_STEPS * step_s))

    def rows(self, width_s: float, fewest: int = 1) -> int:
        return max(fewest, round(width_s / self.step_s))

    def mean(self, values: Floats, width_s: float, fewest: int = 1) -> Floats:
        means: Floats = uniform_filter1d(values, self.rows(width_s, fewest) | 1, axis=0)
        return means

    def median(self, values: Floats, width_s: float) -> Floats:
        if values.ndim > 1:
            return np.column_stack([self.median(each, width_s) for each in values.T])
        rows = min(self.rows(width_s, _FEWEST_ROWS), max(len(values) - 1, 0)) | 1
        medians: Floats = median_filter(np.ascontiguousarray(values), rows)
        return medians

    def variance(self, squares: Floats, components: int, width_s: float) -> Floats:
        """Of one component, from squared lengths. Spikes and jumps do not raise it."""
        typical = self.median(squares, width_s) / chdtri(components, 0.5)
        return np.asarray(np.maximum(typical, _SMALLEST_VARIANCE))

    def mean_square_rows(self, width_s: float) -> int:
        return self.rows(width_s, _FEWEST_ROWS) | 1

    def mean_square(self, squares: Floats, width_s: float) -> Floats:
        return np.maximum(self.mean(squares, width_s, _FEWEST_ROWS), 0)


def changes(values: Floats) -> Floats:
    """Each row less the one before it. The first repeats the second."""
    change = np.diff(values, axis=0, prepend=values[:1])
    change[0] = change[min(1, len(change) - 1)]
    return change
