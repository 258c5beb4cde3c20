"""Quasi-dipole coordinates and magnetic local time, from a fit to apexpy."""

from functools import cache

import erfa
import numpy as np

from platmag.arrays import Floats, Times
from platmag.errors import InputError
from platmag.frames import from_geocentric
from platmag.reference.batches import by_interval, check_dates, checked_positions, in_batches
from platmag.reference.quasi_dipole import (
    FIT_FILE,
    SUN_HEIGHT_KM,
    height_functions,
    surface_functions,
)
from platmag.times import mjd2000

MIN_HEIGHT_KM, MAX_HEIGHT_KM = 90.0, 2100.0


def magnetic_coordinates(
    time: Times, latitude: Floats, longitude: Floats, radius_km: Floats
) -> tuple[Floats, Floats, Floats]:
    """Quasi-dipole latitude and longitude (-180 to 180) in degrees, and MLT in hours (0 to 24).

    Each input is (n,), in any order; latitude and longitude are geocentric degrees.
    """
    remedy = "Leave those dates out, or check the streams' `time`."
    check_dates(time, _fit()[0], "The table of quasi-dipole coordinates", remedy)
    position = checked_positions(time, latitude, longitude, radius_km)
    qd_latitude, qd_longitude, mlt = (np.empty(len(time)) for _ in range(3))

    def fill(rows: slice) -> None:
        days = mjd2000(time[rows])
        position_m = 1000 * from_geocentric(*(values[rows] for values in position))
        lon, geodetic_lat, height_m = erfa.gc2gd(erfa.WGS84, position_m)
        _check_heights(time[rows], height_m / 1000)
        x, y, z = _direction(days, erfa.s2c(lon, geodetic_lat), height_m / 1000)
        qd_latitude[rows] = np.degrees(np.arctan2(z, np.sqrt(x * x + y * y)))
        qd_longitude[rows] = np.degrees(np.arctan2(y, x))
        sun = sun_direction_itrf(time[rows])
        sun_x, sun_y, _ = _direction(days, sun, np.full(len(days), SUN_HEIGHT_KM))
        from_noon = np.arctan2(y * sun_x - x * sun_y, x * sun_x + y * sun_y)
        mlt[rows] = (12 + 12 * (from_noon / np.pi)) % 24

    in_batches(fill, len(time))
    return qd_latitude, qd_longitude, mlt


def sun_direction_itrf(time: Times) -> Floats:
    """Unit vectors toward the Sun, (n, 3), by the almanac's short series: good to 0.02 degrees."""
    days = mjd2000(time) - 0.5
    anomaly = np.radians(357.528 + 0.9856003 * days)
    centre = np.sin(anomaly) * (1.915 + 0.040 * np.cos(anomaly))
    ecliptic_longitude = np.radians(280.460 + 0.9856474 * days + centre)
    obliquity = np.radians(23.439 - 4e-7 * days)
    sidereal = np.radians(280.46061837 + 0.98564736629 * days + 360 * (days - np.floor(days)))
    x, sine = np.cos(ecliptic_longitude), np.sin(ecliptic_longitude)
    y, z = sine * np.cos(obliquity), sine * np.sin(obliquity)
    cos_turn, sin_turn = np.cos(sidereal), np.sin(sidereal)
    return np.stack([x * cos_turn + y * sin_turn, y * cos_turn - x * sin_turn, z], axis=-1)


@cache
def _fit() -> tuple[Floats, Floats]:
    """The epochs in days since 2000, and coefficients of shape (epochs, 3, heights, surface)."""
    with np.load(FIT_FILE) as fit:
        return mjd2000((fit["years"] - 1970).astype("M8[Y]")), fit["coefficients"]


def _direction(days: Floats, normal: Floats, height_km: Floats) -> Floats:
    """(3, n): vectors, of about unit length, whose latitude and longitude are quasi-dipole."""
    epochs, coefficients = _fit()
    direction = np.empty((3, len(days)))
    for epoch, rows in by_interval(epochs, days):
        ends = coefficients[epoch : epoch + 2] @ surface_functions(normal[rows])
        before, after = np.einsum("echn,hn->ecn", ends, height_functions(height_km[rows]))
        share = (days[rows] - epochs[epoch]) / (epochs[epoch + 1] - epochs[epoch])
        direction[:, rows] = before + share * (after - before)
    return direction


def _check_heights(time: Times, height_km: Floats) -> None:
    outside = (height_km < MIN_HEIGHT_KM) | (height_km > MAX_HEIGHT_KM)
    if outside.any():
        row = np.argmax(outside)
        raise InputError(
            f"The table of quasi-dipole coordinates covers heights of {MIN_HEIGHT_KM:g} to "
            f"{MAX_HEIGHT_KM:g} km, but at {time[row]} the height is {height_km[row]:.0f} km. "
            "Check the orbit's frame, columns and unit, or leave those dates out."
        )
