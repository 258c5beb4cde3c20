"""Signed counts that overflow, and come back at the other end of their range.

No calibration is used, since one that was fitted to such readings bends to meet them.
"""

import numpy as np

from platmag.arrays import Bools
from platmag.frames import lengths
from platmag.producer.application.outliers.evidence import BRIEF_S
from platmag.producer.preparation.rows import AlignedRows

_LEAP = 1.5
"""Times the largest reading. A wrap is twice that, less the field's change between two rows."""


def wrapped(rows: AlignedRows) -> Bools:
    """Shape (rows, sensors)."""
    found = np.zeros(rows.readings.shape[:2], bool)
    weakest = lengths(rows.reference_satellite).min()
    for sensor, axis in np.ndindex(rows.readings.shape[1:]):
        values = rows.readings[:, sensor, axis]
        steps, end = np.diff(values), np.nanmax(np.abs(values), initial=0)
        # An axis that reads little but noise also leaps from end to end.
        if 2 * end < weakest or not (np.abs(steps) > _LEAP * end).any():
            continue
        # The changes between rows tell how the axis follows the field, wrapped or not.
        changes = np.diff(rows.reference_satellite, axis=0)
        smooth = (np.abs(steps) < end) & (np.diff(rows.time) / np.timedelta64(1, "s") < BRIEF_S)
        gains = np.linalg.lstsq(changes[smooth], steps[smooth])[0]
        if (np.abs(steps - changes @ gains) > _LEAP * end).any():
            found[:, sensor] |= np.abs(values - rows.reference_satellite @ gains) > end
    return found
