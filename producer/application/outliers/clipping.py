"""Readings at a sensor's rail, from their values alone and in any order.

Values pile up at a natural extreme too, but only so far: whatever the width of a bin, the last bin
of a smooth peak holds at most 2.4 times what the next does, and that of a flat one 5.3 times.
"""

import numpy as np
from scipy.special import pdtrc

from platmag.arrays import Bools, Floats

_PILE = 6.0
_NEIGHBOURS = 8
_CHANCE = 1e-4
_DECIMALS = 3
"""No platform magnetometer resolves less than a picotesla."""
_SMEAR = 0.002
"""Noise that is added after the rail smears it, by up to this share of its value."""


def clipped(readings: Floats) -> Bools:
    """Shape (rows, sensors), for readings in nT of shape (rows, sensors, 3) with NaN for none."""
    found = np.zeros(readings.shape[:2], bool)
    for sensor, axis in np.ndindex(readings.shape[1:]):
        values = readings[:, sensor, axis].round(_DECIMALS)
        ordered = np.sort(values[np.isfinite(values)])
        steps = np.diff(ordered)
        if steps.any():
            step = float(steps[steps > 0].min())
            found[:, sensor] |= values <= _lower_rail(ordered, step)
            found[:, sensor] |= values >= -_lower_rail(-ordered[::-1], step)
    return found


def _lower_rail(ordered: Floats, step: float) -> float:
    """The value up to which readings are clipped. A pile of fill values may lie beyond a rail."""
    rail = -np.inf
    while count := _piled(ordered, step):
        rail, ordered = float(ordered[count - 1]), ordered[count:]
    return rail


def _piled(ordered: Floats, step: float) -> int:
    """How many of the lowest values lie in a pile, or stray beyond it."""
    # Bins around values ever further in, so that some bin holds the pile in spite of strays.
    centre = ordered[2 ** np.arange(len(ordered).bit_length()) - 1]
    width, widest = step, np.maximum(_SMEAR * np.abs(centre), step)
    while width <= widest.max():
        strays = np.searchsorted(ordered, centre - width / 2)
        end = edge = np.searchsorted(ordered, centre + width / 2)
        fullest = np.zeros_like(end)
        for _ in range(_NEIGHBOURS):  # the next bins that hold anything
            value = ordered[np.minimum(edge, len(ordered) - 1)]
            further = np.searchsorted(ordered, value + width - step / 2)
            fullest, edge = np.maximum(fullest, further - edge), further
        pile = end - strays
        # How many more values a bin should hold, given one. In sparse data, far less than one.
        expected = fullest - 1 + _NEIGHBOURS * width / np.maximum(value - centre, width)
        rail = (
            (pile > 1)
            & (width <= widest)
            & (pdtrc(pile - 2, _PILE * expected) < _CHANCE)
            & (_PILE * strays < pile)
            # An axis that spends most of its time in these few bins is at rest.
            & (2 * edge < len(ordered))
        )
        if rail.any():
            first = rail.argmax()
            # Noise carries a few of a smeared rail's values into the next bin.
            return int(np.searchsorted(ordered, centre[first] + 3 * width / 2 - step))
        width *= 3
    return 0
