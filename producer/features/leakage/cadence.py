"""The rows at which a slow column was logged. Between them it is held or interpolated."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints

_REGULAR_SHARE = 0.8
_FEWEST_SAMPLES = 10
_ROUNDING = 1e-6  # of single precision


def logged_rows(seconds: Floats, values: Floats) -> Bools | None:
    """For rows in the order of time. None, unless the column is logged slowly and regularly."""
    changes, steps = np.diff(values), np.diff(seconds)
    logged = np.zeros(len(values), bool)
    if 3 * np.count_nonzero(changes == 0) > len(changes):
        logged[1:] = np.abs(changes) > 0
    else:
        kinks = np.abs(np.diff(changes / steps)) * np.minimum(steps[1:], steps[:-1])
        kinked = kinks > _ROUNDING * (np.fmax.reduce(values) - np.fmin.reduce(values))
        if 3 * np.count_nonzero(kinked) > 2 * np.count_nonzero(kinks >= 0):
            return None
        # A sample between two rows kinks both, and the nearer one more.
        logged[2:-2] = kinked[1:-1] & (kinks[1:-1] > kinks[:-2]) & (kinks[1:-1] >= kinks[2:])
    return logged if _are_regular(np.diff(np.flatnonzero(logged))) else None


def _are_regular(spacings: Ints) -> bool:
    if len(spacings) < _FEWEST_SAMPLES or (usual := np.median(spacings)) < 2:
        return False
    return bool(np.mean(np.abs(spacings - usual) <= max(1, usual / 10)) > _REGULAR_SHARE)
