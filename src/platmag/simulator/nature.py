"""The true field, which both satellites see."""

from dataclasses import dataclass

from platmag.arrays import Floats, Times
from platmag.frames import to_geocentric
from platmag.reference.field import ReferenceModel
from platmag.simulator import currents
from platmag.simulator.activity import SpaceWeather
from platmag.simulator.chance import Chance
from platmag.simulator.plan import Plan


@dataclass(frozen=True)
class TrueField:
    """A stretch of track and the field along it. Fields are NEC, in nT, shape (n, 3)."""

    time: Times
    latitude: Floats
    longitude: Floats
    radius_km: Floats
    qd_latitude: Floats
    mlt: Floats
    reference: Floats
    core: Floats
    polar_cells: Floats
    polar_filaments: Floats
    daytime: Floats
    storm: Floats

    @property
    def polar(self) -> Floats:
        return self.polar_cells + self.polar_filaments

    @property
    def b_nec(self) -> Floats:
        return self.reference + self.polar + self.daytime + self.storm


@dataclass(frozen=True)
class Nature:
    plan: Plan
    chance: Chance
    model: ReferenceModel
    activity: SpaceWeather

    def along(self, seconds: Floats, position_km: Floats) -> TrueField:
        time, _ = self.plan.utc(seconds)
        point = to_geocentric(position_km)
        reference = self.model.evaluate(time, *point)
        places = currents.locate(time, *point)
        drivers = self.activity.at(seconds)
        return TrueField(
            time,
            *point,
            places.qd_latitude[0],
            places.mlt[0],
            reference.total,
            reference.core,
            *currents.field_aligned(places, reference.core, drivers, self.chance, seconds),
            currents.daytime(places, drivers, self.chance, seconds),
            currents.partial_ring_current(places, drivers),
        )
