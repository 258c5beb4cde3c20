"""Tell a column of states from one of measurements, and a log of changes from regular samples."""

import numpy as np

from platmag.arrays import Floats, Ints

MAX_NUMBERED_STATES = 16
_GLANCE = 2000
_LADDER_LEVELS, _LADDER_SHARE = 5, 0.9
_ALWAYS = 0.99
_SELDOM = 0.2
_SAMPLES_PER_LEVEL = 2


def changes(values: Floats) -> Ints:
    """The first sample, and each that differs from the one before."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1])[: len(values)])


def few_levels(values: Floats) -> Floats | None:
    """The distinct known values, if there are few."""
    for sample in (values[:: max(1, len(values) // _GLANCE)], values):
        distinct = sample[changes(sample)]
        levels = np.unique(distinct[np.isfinite(distinct)])
        if len(levels) > MAX_NUMBERED_STATES:
            return None
    return levels


def logged_on_change(values: Floats, *, regular: bool) -> bool:
    return not regular or len(changes(values)) >= _ALWAYS * len(values)


def are_states(values: Floats, *, regular: bool) -> bool:
    """Two levels, or a few that are jumped between. A coarse measurement steps through its own."""
    levels = few_levels(values)
    if levels is None or len(levels) <= 2:
        return levels is not None
    rungs = np.searchsorted(levels, values[changes(values)])
    stepwise = np.mean(np.abs(np.diff(rungs)) == 1) >= _LADDER_SHARE
    if stepwise and len(levels) >= _LADDER_LEVELS and not logged_on_change(values, regular=regular):
        return False
    recurring = len(values) >= _SAMPLES_PER_LEVEL * len(levels)
    held = logged_on_change(values, regular=regular) or len(rungs) < _SELDOM * len(values)
    return bool(not (levels % 1).any() or (recurring and held))
