"""Where a row stands in the mission's time: between which breaks, and between which knots."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
import scipy.sparse

from platmag.arrays import Ints, Times
from platmag.mission.spans import period_of
from platmag.producer.calibration.fitted import Fitted
from platmag.producer.calibration.solver.blocks import hats

_DRIFT_REACH = 0.25
"""Beyond training's span, the drift goes on for this share of it and then holds."""
_SHORTEST_DRIFT_PIECE = np.timedelta64(90, "D")
_MOST_DRIFT_PIECES = 12


class Timeline(Fitted):
    breaks: list[datetime]
    drift_knots: list[datetime]
    """The drift is straight between these and constant outside them. None means no drift."""

    @staticmethod
    def with_drift(breaks: Sequence[datetime], training: Times, mission: Times) -> "Timeline":
        """Each of the two is a first and a last time."""
        reach = (training[1] - training[0]) * _DRIFT_REACH
        first, last = max(mission[0], training[0] - reach), min(mission[1], training[1] + reach)
        pieces = int(np.clip((last - first) // _SHORTEST_DRIFT_PIECE, 1, _MOST_DRIFT_PIECES))
        knots = first + (last - first) * np.linspace(0, 1, pieces + 1)
        return Timeline(breaks=sorted(breaks), drift_knots=knots.tolist())

    @property
    def periods(self) -> int:
        return len(self.breaks) + 1

    def period(self, time: Times) -> Ints:
        return period_of(time, self.breaks)


def time_hats(knots: Sequence[datetime], time: Times) -> scipy.sparse.csr_array:
    """Shape (rows, knots): the weights of straight lines between knots, held beyond the ends."""
    return hats(np.array(knots, "M8[ms]").astype(float), time.astype("M8[ms]").astype(float))
