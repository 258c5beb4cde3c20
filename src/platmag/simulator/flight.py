"""Orbits and attitude, as functions of the seconds since the start."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.frames import lvlh_to_itrf
from platmag.simulator.chance import Chance
from platmag.simulator.plan import DAY_S, HOUR_S, Plan

EARTH_RADIUS_KM = 6378.137

_GM_KM3_S2 = 398_600.4418
_ECCENTRICITY = 0.001
_SLOWEST_DRIFT_S = 260 * DAY_S  # about CHAMP's time to pass through 24 hours of local time
_WOBBLE_DEGREES = np.array([0.8, 0.4, 1.2])  # roll, pitch, yaw


@dataclass(frozen=True)
class CircularOrbit:
    """A near-circular orbit whose ascending node keeps, or drifts in, mean local time."""

    plan: Plan
    altitude_km: float = 255.0
    inclination_degrees: float = 96.7
    phase_at_start: float = 0.0

    @property
    def period_s(self) -> float:
        return float(2 * np.pi * np.sqrt((EARTH_RADIUS_KM + self.altitude_km) ** 3 / _GM_KM3_S2))

    def phase(self, seconds: Floats) -> Floats:
        """The mean angle from the ascending node, in radians, not wrapped."""
        return self.phase_at_start + 2 * np.pi * seconds / self.period_s

    def position_km(self, seconds: Floats) -> Floats:
        """ITRF, shape (n, 3)."""
        mean = self.phase(seconds)
        angle = mean - 2 * _ECCENTRICITY * np.cos(mean)  # perigee lies over the north pole
        radius = (EARTH_RADIUS_KM + self.altitude_km) * (1 - _ECCENTRICITY * np.sin(mean))
        tilt, node = np.radians(self.inclination_degrees), self._node_longitude(seconds)
        along, across = radius * np.cos(angle), radius * np.sin(angle)
        x = along * np.cos(node) - across * np.cos(tilt) * np.sin(node)
        y = along * np.sin(node) + across * np.cos(tilt) * np.cos(node)
        return np.stack([x, y, across * np.sin(tilt)], axis=-1)

    def _node_longitude(self, seconds: Floats) -> Floats:
        plan = self.plan
        start = plan.span[0]
        hours = (start - start.astype("M8[D]")) / np.timedelta64(1, "h") + seconds / HOUR_S
        if plan.local_time == "drift":
            local_time = 18 - 24 * seconds / min(plan.duration_s, _SLOWEST_DRIFT_S)
        else:
            local_time = np.full(len(seconds), plan.local_time)
        longitude: Floats = np.radians(15 * (local_time - hours))
        return longitude


def wobble(orbit: CircularOrbit, chance: Chance, seconds: Floats) -> Floats:
    """The satellite's turn away from LVLH, as rotation vectors in radians."""
    phase = orbit.phase(seconds)[:, None] + chance.generator("wobble").uniform(0, 2 * np.pi, 3)
    turn: Floats = np.radians(_WOBBLE_DEGREES) * (
        np.sin(phase) + 0.7 * chance.wanders("sway", seconds, 900)
    )
    return turn


def satellite_to_itrf(orbit: CircularOrbit, chance: Chance, seconds: Floats) -> Rotation:
    """The true attitude."""
    velocity = orbit.position_km(seconds + 0.5) - orbit.position_km(seconds - 0.5)
    nominal = lvlh_to_itrf(orbit.position_km(seconds), velocity)
    return nominal * Rotation.from_rotvec(wobble(orbit, chance, seconds))
