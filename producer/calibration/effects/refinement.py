"""A refinement of each sensor's offset and matrix through the months.

It runs straight between the start and the middle of each month, so it never steps.
"""

from datetime import datetime

import numpy as np
import scipy.linalg

from platmag.arrays import Floats, Times
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.linear.model import offset_and_gain
from platmag.producer.calibration.robust import with_constant
from platmag.producer.calibration.solver.blocks import Patterns
from platmag.producer.calibration.timeline import Timeline, time_hats


class Refinement(Fitted):
    knots: list[datetime]
    maps: Array
    """Shape (knots, sensors, 12)."""

    def correction(self, time: Times, fields: Floats) -> Floats:
        """For `fields` of shape (rows, sensors, 3)."""
        maps = time_hats(self.knots, time) @ self.maps.reshape(len(self.knots), -1)
        return offset_and_gain(maps, fields.reshape(-1, 3)).reshape(fields.shape)


def refinement_block(
    time: Times, field: Floats, timeline: Timeline
) -> tuple[Patterns, list[datetime]] | None:
    """`field` is scaled. None if the drift of the whole mission already does as much."""
    knots = half_months(time)
    basis, drift = time_hats(knots, time), time_hats(timeline.drift_knots, time)
    # Only what that drift cannot make. Else the two grow apart, to filter the readings' noise.
    mixing = scipy.linalg.null_space((drift.T @ basis).toarray())
    if not mixing.size:
        return None
    vectors = (with_constant(field)[:, :, None, None] * np.eye(3)).reshape(-1, 12, 3)
    families = np.tile(np.arange(12) >= 3, mixing.shape[1]).astype(int)
    return Patterns(vectors, basis, mixing, families=families), knots


def half_months(time: Times) -> list[datetime]:
    starts = np.arange(time[0].astype("M8[M]"), time[-1].astype("M8[M]") + 1).astype("M8[ms]")
    inner = np.sort(np.concatenate([starts, starts + np.timedelta64(15, "D")]))
    margin = np.timedelta64(5, "D")
    inner = inner[(inner > time[0] + margin) & (inner < time[-1] - margin)]
    return [knot.item() for knot in (time[0], *inner, time[-1])]
