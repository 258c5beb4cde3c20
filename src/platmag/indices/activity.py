"""Whether the Earth's field is quiet."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Times
from platmag.errors import InputError
from platmag.indices.reading import read_dst, read_kp
from platmag.indices.series import IndexSeries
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
    if absent := [key for key in ("kp", "dst") if not getattr(mission.settings.reference, key)]:
        raise InputError(
            f"{mission.path}: [reference] has no `{'` or `'.join(absent)}`, and quiet times are "
            'chosen by both. Add kp = "SW-All.txt" and dst = "dst.wdc", or your own files; '
            "`platmag fetch` downloads those that are missing."
        )
    return Activity(
        read_kp(mission.reference_files("kp")), read_dst(mission.reference_files("dst"))
    )
