"""Whether the Earth's field is quiet."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Times
from platmag.indices.celestrak import read_kp
from platmag.indices.series import IndexSeries
from platmag.indices.wdc import read_dst
from platmag.mission import Mission

# Kp comes in thirds, and people write 2+ as 2.3.
_KP_ROUNDING = 0.05


@dataclass(frozen=True)
class Activity:
    kp: IndexSeries
    dst: IndexSeries

    def quiet(self, time: Times, max_kp: float, max_dst: float) -> Bools:
        """Where both indices are known and within their limits."""
        return (self.kp.at(time) <= max_kp + _KP_ROUNDING) & (np.abs(self.dst.at(time)) <= max_dst)

    def unknown(self, time: Times) -> Bools:
        return np.isnan(self.kp.at(time) + self.dst.at(time))


def mission_activity(mission: Mission) -> Activity:
    return Activity(
        read_kp(mission.reference_files("kp")), read_dst(mission.reference_files("dst"))
    )
