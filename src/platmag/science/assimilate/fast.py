"""The sources that turn with the Sun: the magnetosphere, its induced field, and currents."""

import numpy as np

from platmag.arrays import Bools, Floats, Times
from platmag.frames import from_geocentric, nec_to_itrf, to_geocentric, unit_vectors
from platmag.reference.constants import DIPOLE_NT, REFERENCE_RADIUS_KM
from platmag.reference.design import degrees_and_orders, design
from platmag.reference.magnetic_coordinates import sun_direction_itrf
from platmag.reference.synthesis import Points, Source
from platmag.science.assimilate.observations import Values
from platmag.science.assimilate.priors import FastPrior, Priors

_SOURCES: dict[str, tuple[str, Source]] = {
    "remote": ("gsm", "external"),
    "close": ("sm", "external"),
    "fluctuating": ("sm", "external"),
    "induced": ("sm", "internal"),
    "field_aligned": ("toroidal", "external"),
}


def fast_priors(priors: Priors) -> tuple[Floats, Floats]:
    """The variance in nT^2 and the time scale in days of each coefficient."""
    variance, days = [], []
    for name in _SOURCES:
        prior: FastPrior = getattr(priors, name)
        degree = degrees_and_orders(prior.degree)[0][_kept(prior)]
        variance.append((prior.size / degree**prior.slope) ** 2)
        days.append(np.full(len(degree), prior.days))
    return np.concatenate(variance), np.concatenate(days)


def fast_design(priors: Priors, values: Values) -> Floats:
    """(coefficients, values)."""
    latitude, longitude, radius_km = values.position.T
    position = from_geocentric(latitude, longitude, radius_km)
    direction = nec_to_itrf(latitude, longitude).apply(values.direction)
    views = {}
    for frame, axes in _solar_axes(values.time).items():
        lat, lon, _ = to_geocentric(np.einsum("ani,ni->na", axes, position))
        along = nec_to_itrf(lat, lon).apply(np.einsum("ani,ni->na", axes, direction), inverse=True)
        views[frame] = Points.geocentric(lat, lon, radius_km), along
        if frame == "sm":
            # Radial currents make a horizontal field: a potential's, turned by a right angle.
            surface = Points.geocentric(lat, lon, np.full(len(lat), REFERENCE_RADIUS_KM))
            views["toroidal"] = surface, np.cross([0, 0, 1], along) * values.is_vector[:, None]
    parts: list[Floats] = [np.empty((0, len(position)))]
    for name, (frame, source) in _SOURCES.items():
        prior: FastPrior = getattr(priors, name)
        if prior.degree:
            parts.append(design(*views[frame], prior.degree, source)[_kept(prior)])
    return np.concatenate(parts)


def _kept(prior: FastPrior) -> Bools:
    return degrees_and_orders(prior.degree)[1] <= prior.order


def _solar_axes(time: Times) -> dict[str, Floats]:
    """X, Y and Z of each frame in ITRF: (3, n, 3)."""
    sun = sun_direction_itrf(time)
    dipole = np.broadcast_to(-unit_vectors(np.roll(DIPOLE_NT, -1)), sun.shape)
    dusk = unit_vectors(np.cross(dipole, sun))
    return {
        "gsm": np.array([sun, dusk, np.cross(sun, dusk)]),
        "sm": np.array([np.cross(dusk, dipole), dusk, dipole]),
    }
