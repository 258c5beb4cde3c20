"""A core field from an SHC file."""

import math
from pathlib import Path

import numpy as np
from scipy.interpolate import make_lsq_spline

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.reference.core import Core
from platmag.reference.shc import read_shc
from platmag.times import mjd2000

_WEAKEST_DIPOLE_NT = 20_000
# The field changes by up to 200 nT a year, which a single epoch does not describe.
_SNAPSHOT_REACH_DAYS = 183


def read_core(path: Path) -> Core:
    shc = read_shc(path)
    remedy = "Set `model` in [reference] to a model of the core field."
    if np.abs(shc.coefficients[:, 0]).min() < _WEAKEST_DIPOLE_NT:
        raise InputError(f"{path}: has no main dipole; it may suit `lithosphere`. {remedy}")
    days = _mjd2000(shc.years, path)
    if len(days) == 1:
        return Core(days + _SNAPSHOT_REACH_DAYS * np.array([-1, 1]), shc.coefficients[None])
    breaks, degree = days[:: shc.step], shc.spline_order - 1
    if degree == shc.step == 1 and (np.diff(days) > 0).all():
        rates = np.diff(shc.coefficients, axis=0) / np.diff(days)[:, None]
        return Core(days, np.stack([rates, shc.coefficients[:-1]], axis=1))
    within = days <= breaks[-1]
    try:
        knots = np.pad(breaks, degree, mode="edge")
        spline = make_lsq_spline(days[within], shc.coefficients[within], knots, degree)
    except ValueError as error:
        raise InputError(f"{path}: its epochs do not fit its spline order. {remedy}") from error
    terms = [spline(breaks[:-1], nu=power) / math.factorial(power) for power in range(degree + 1)]
    return Core(breaks, np.stack(terms[::-1], axis=1))


def _mjd2000(years: Floats, path: Path) -> Floats:
    """DTU's CHAOS files count years of 365.25 days. Other makers use the calendar's."""
    if "chaos" in path.name.lower():
        return (years - 2000) * 365.25
    start = (np.floor(years).astype(int) - 1970).astype("M8[Y]")
    days: Floats = mjd2000(start) + years % 1 * (mjd2000(start + 1) - mjd2000(start))
    return days
