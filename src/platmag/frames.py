"""Positions and frames. Vectors have shape (n, 3); quaternions are scalar last."""

import erfa
import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats

EARTH_ROTATION_RAD_S = 7.292115e-5


def to_geocentric(position_km: Floats) -> tuple[Floats, Floats, Floats]:
    """Geocentric latitude and longitude in degrees, and radius in km, of ITRF positions."""
    x, y, z = position_km.T
    axis_distance = np.hypot(x, y)
    return (
        np.degrees(np.arctan2(z, axis_distance)),
        np.degrees(np.arctan2(y, x)),
        np.hypot(axis_distance, z),
    )


def from_geocentric(latitude: Floats, longitude: Floats, radius_km: Floats) -> Floats:
    """ITRF positions in km."""
    lat, lon = np.radians(latitude), np.radians(longitude)
    direction = np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], -1)
    position: Floats = direction * radius_km[:, None]
    return position


def from_geodetic(latitude: Floats, longitude: Floats, height_km: Floats) -> Floats:
    """ITRF positions in km, of degrees and height on the WGS84 ellipsoid."""
    lat, lon = np.radians(latitude), np.radians(longitude)
    with np.errstate(invalid="ignore"):
        position_m: Floats = erfa.ufunc.gd2gc(erfa.WGS84, lon, lat, height_km * 1e3)[0]
    return position_m / 1e3


def to_geodetic(position_km: Floats) -> tuple[Floats, Floats, Floats]:
    """Latitude and longitude in degrees, and height in km, on the WGS84 ellipsoid."""
    longitude, latitude, height_m = erfa.gc2gd(erfa.WGS84, position_km * 1e3)
    return np.degrees(latitude), np.degrees(longitude), height_m / 1e3


def spin_velocity(position_km: Floats) -> Floats:
    """What the Earth's rotation adds to an Earth-fixed velocity, in km/s."""
    return np.cross([0.0, 0.0, EARTH_ROTATION_RAD_S], position_km)


def nec_to_itrf(latitude: Floats, longitude: Floats) -> Rotation:
    """Turns north, east and centre components into ITRF components."""
    # A turn about Y by -(90 + latitude), then about Z by the longitude.
    tilt, turn = np.radians(-90.0 - latitude) / 2, np.radians(longitude) / 2
    sin_tilt, cos_tilt, sin_turn, cos_turn = np.sin(tilt), np.cos(tilt), np.sin(turn), np.cos(turn)
    parts = [-sin_turn * sin_tilt, cos_turn * sin_tilt, sin_turn * cos_tilt, cos_turn * cos_tilt]
    return Rotation.from_quat(np.stack(parts, axis=-1))


def lvlh_to_itrf(position_km: Floats, velocity_km_s: Floats) -> Rotation:
    """Turns LVLH components into ITRF components, given the Earth-fixed velocity.

    Z points to the Earth's centre, Y against the normal of the inertial orbit, and X forward.
    """
    inertial_velocity = velocity_km_s + spin_velocity(position_km)
    z = -unit_vectors(position_km)
    y = -unit_vectors(np.cross(position_km, inertial_velocity))
    return Rotation.from_matrix(np.stack([np.cross(y, z), y, z], axis=-1), assume_valid=True)


def angle_along_orbit(position_km: Floats, velocity_km_s: Floats, toward: Floats) -> Floats:
    """In radians, since the satellite came nearest to a direction. All three are Earth-fixed."""
    up = unit_vectors(position_km)
    forward = np.cross(unit_vectors(np.cross(up, velocity_km_s + spin_velocity(position_km))), up)
    angle: Floats = np.arctan2(-(forward * toward).sum(axis=1), (up * toward).sum(axis=1))
    return angle


def lengths(vectors: Floats) -> Floats:
    """Length along the last axis."""
    length: Floats = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return length


def unit_vectors(vectors: Floats) -> Floats:
    return vectors / lengths(vectors)[..., None]
