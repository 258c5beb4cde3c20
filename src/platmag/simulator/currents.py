"""Fields of the currents that no reference model has. All are NEC, in nT, shape (n, 3).

They are idealised patterns in quasi-dipole latitude and local time, of realistic size.
"""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Times
from platmag.frames import from_geocentric, nec_to_itrf, to_geocentric, unit_vectors
from platmag.reference.magnetic_coordinates import magnetic_coordinates, sun_direction_itrf
from platmag.simulator.activity import Drivers
from platmag.simulator.chance import Chance
from platmag.simulator.flight import EARTH_RADIUS_KM
from platmag.simulator.plan import DAY_S, HOUR_S

_STEP_KM = 3.0
_KM_PER_DEGREE = 116.0
_FILAMENT_DEGREES = (0.9, 1.7, 3.1)
_ELECTROJET_RADIUS_KM = EARTH_RADIUS_KM + 108
_ELECTROJET_HALF_WIDTH_KM = 300.0


@dataclass(frozen=True)
class Places:
    """Coordinates of shape (3, n): at each point, a step north of it, and a step east of it."""

    qd_latitude: Floats
    mlt: Floats
    solar_time: Floats
    radius_km: Floats
    sun_declination: Floats

    @property
    def magnetic_north(self) -> Floats:
        return unit_vectors(_gradient(self.qd_latitude) + 1e-12)

    def summer(self) -> Floats:
        """From -1 in the winter hemisphere at solstice to 1 in the summer one."""
        return np.tanh(self.qd_latitude / 20) * self.sun_declination / 23.4


def locate(time: Times, latitude: Floats, longitude: Floats, radius_km: Floats) -> Places:
    position = from_geocentric(latitude, longitude, radius_km)
    frame = nec_to_itrf(latitude, longitude)
    points = [to_geocentric(position + frame.apply(step)) for step in _STEP_KM * np.eye(3, k=-1)]
    magnetic = np.array([magnetic_coordinates(time, *point) for point in points])
    declination, noon_longitude, _ = to_geocentric(sun_direction_itrf(time))
    solar_time = (12 + (np.array(points)[:, 1] - noon_longitude) / 15) % 24
    return Places(magnetic[:, 0], magnetic[:, 2], solar_time, radius_km, declination)


def field_aligned(
    places: Places, b_core: Floats, drivers: Drivers, chance: Chance, seconds: Floats
) -> tuple[Floats, Floats]:
    """Region 1 and 2 currents, and their filaments. Both fields lie across the main field."""
    angle = np.pi * places.mlt / 12
    colatitude = 90 - np.abs(places.qd_latitude)
    # The oval widens with activity, and lies further from the pole at midnight than at noon.
    oval = 15 + 1.7 * drivers.kp + 0.8 * chance.wander("oval", seconds, HOUR_S) + 3 * np.cos(angle)
    width = 3.2 + 0.25 * drivers.kp
    substorms = np.exp(0.3 * chance.wander("substorms", seconds, 0.5 * HOUR_S))
    strength = (
        (130 + 55 * drivers.kp + 6 * drivers.kp**2) * substorms * (1 + 0.25 * places.summer())
    )

    # Two convection cells: the stream function peaks on region 1, and region 2 brings it to zero.
    beyond = np.logaddexp(0, 1.5 * (colatitude - oval)) / 1.5
    profile = (colatitude - beyond) / oval * np.exp(-((beyond / width) ** 2))
    turn = 0.3 * chance.wander("cell turn", seconds, 2 * HOUR_S)
    cells = strength * width * _KM_PER_DEGREE * profile * np.sin(angle + turn)

    envelope = 0.2 * strength * np.exp(-(((colatitude - oval) / width) ** 2))
    filaments = np.zeros_like(cells)
    for wavelength in _FILAMENT_DEGREES:
        size, shift = chance.wanders(f"filament {wavelength}", seconds, 120, 2).T
        ripple = np.sin(2 * np.pi * colatitude / wavelength + 2 * angle + 3 * shift)
        filaments += envelope * size * ripple * wavelength * _KM_PER_DEGREE / (2 * np.pi)

    # Region 1 flows down at dawn in both hemispheres.
    down = unit_vectors(b_core) * np.sign(places.qd_latitude[0])[:, None]
    return np.cross(_gradient(cells), down), np.cross(_gradient(filaments), down)


def daytime(places: Places, drivers: Drivers, chance: Chance, seconds: Floats) -> Floats:
    """The two Sq vortices and the equatorial electrojet, seen from above. Zero at night."""
    daylight = (1 + np.cos(np.pi * np.clip((places.solar_time - 12) / 6.75, -1, 1))) / 2
    level = daylight * np.sqrt(drivers.f107 / 100)
    tide, jet_tide = chance.wanders("tides", seconds, DAY_S, 2).T

    band = np.pi * np.clip(places.qd_latitude / 60, -1, 1)
    vortices = 14 * level * (1 + 0.2 * tide) * (1 + 0.3 * places.summer())
    vortices = vortices * np.sin(band) * np.cos(band / 2)
    sq = -_gradient(vortices) * 60 * _KM_PER_DEGREE / np.pi
    sq[:, 2] = -1.3 * vortices[0]

    # An eastward ribbon of current, less a wider one for its return currents.
    northward_km = places.qd_latitude[0] * _KM_PER_DEGREE
    depth_km = places.radius_km - _ELECTROJET_RADIUS_KM + _ELECTROJET_HALF_WIDTH_KM
    ribbons = 1 / (northward_km + 1j * depth_km) - 1 / (northward_km + 3j * depth_km)
    jet = 15_000 * level[0] * daylight[0] * (1 + 0.35 * jet_tide) * ribbons
    jet *= np.cos(band[0] / 2) ** 2
    electrojet = jet.imag[:, None] * places.magnetic_north
    electrojet[:, 2] = -jet.real
    total: Floats = sq + electrojet
    return total


def partial_ring_current(places: Places, drivers: Drivers) -> Floats:
    """In a storm the field is depressed more at dusk, and less at dawn, than RC says."""
    depression = 0.35 * np.maximum(-drivers.rc - 25, 0)
    latitude = np.radians(places.qd_latitude[0])
    dusk = 0.2 + np.cos(np.pi * (places.mlt[0] - 18.5) / 12)
    size = depression * dusk * np.cos(latitude) ** 2
    field: Floats = -(size * np.cos(latitude))[:, None] * places.magnetic_north
    field[:, 2] = size * np.sin(latitude)
    return field


def _gradient(values: Floats) -> Floats:
    """The horizontal gradient per km, in NEC, of values at `Places`."""
    here, north, east = values
    change: Floats = np.stack([north - here, east - here, np.zeros_like(here)], axis=-1)
    return change / _STEP_KM
