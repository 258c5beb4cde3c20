"""The solar and magnetic activity that drives the natural currents and the drag."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.indices import IndexSeries, read_dst, read_f107, read_kp
from platmag.reference.rc_index import RcIndex
from platmag.simulator.plan import HOUR_S, Plan


@dataclass(frozen=True)
class Drivers:
    kp: Floats
    f107: Floats
    rc: Floats


@dataclass(frozen=True)
class SpaceWeather:
    """Drivers at the middle of each hour of the mission."""

    seconds: Floats
    hourly: Drivers

    def at(self, seconds: Floats) -> Drivers:
        series = (self.hourly.kp, self.hourly.f107, self.hourly.rc)
        return Drivers(*(np.interp(seconds, self.seconds, values) for values in series))


def read_activity(plan: Plan, rc: RcIndex, space_weather: Path, dst: Path) -> SpaceWeather:
    """From the files that the mission names, which must cover it."""
    start, end = plan.span
    hours = np.arange(start.astype("M8[h]"), (end - 1).astype("M8[h]") + 1).astype("M8[ms]")
    middles = hours + np.timedelta64(30, "m")

    def covering(series: IndexSeries, path: Path, name: str) -> Floats:
        values = series.at(middles)
        if np.isnan(values).any():
            raise InputError(
                f"{path.name}: has no {name} for {hours[np.isnan(values)][0].astype('M8[h]')}. "
                "Give a file that covers the mission, or change its start or days."
            )
        return values

    covering(read_dst([dst]), dst, "Dst")
    kp = covering(read_kp([space_weather]), space_weather, "Kp")
    f107 = covering(read_f107([space_weather]), space_weather, "F10.7")
    seconds = plan.seconds(hours) + HOUR_S / 2
    return SpaceWeather(seconds, Drivers(kp, f107, np.add(*rc.at(middles))))
