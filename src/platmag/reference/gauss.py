"""The Gauss coefficients of a model's internal field at one time, and their spectra."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import PPoly, make_interp_spline

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.reference.batches import check_dates
from platmag.reference.chaos_file import read_chaos
from platmag.reference.design import degrees_and_orders
from platmag.reference.shc import read_shc
from platmag.times import mjd2000

YEAR_DAYS = 365.25
_REMEDY = "Give a model that covers that date."


@dataclass(frozen=True)
class Gauss:
    field: Floats
    """In nT, in the order g10, g11, h11 ..."""
    secular_variation: Floats
    """In nT a year; empty for a static model."""


def read_gauss(path: Path, time: np.datetime64) -> Gauss:
    """From an SHC file or a CHAOS file."""
    if path.suffix.lower() == ".mat":
        chaos = read_chaos(path)
        check_dates(np.array([time]), chaos.core_breaks_mjd2000, f"{path}: the model", _REMEDY)
        core = PPoly(chaos.core.transpose(1, 0, 2), chaos.core_breaks_mjd2000)
        day = mjd2000(np.array([time]))[0]
        field = chaos.static.copy()
        field[: chaos.core.shape[2]] += core(day)
        return Gauss(field, core(day, 1) * YEAR_DAYS)
    shc, year = read_shc(path), decimal_year(time)
    if len(shc.years) == 1:
        return Gauss(shc.coefficients[0], np.empty(0))
    if not shc.years[0] - 1e-4 <= year <= shc.years[-1] + 1e-4:  # epochs are rounded
        span = f"{shc.years[0]:g} to {shc.years[-1]:g}"
        raise InputError(f"{path}: the model covers {span}, but not {year:.2f}. {_REMEDY}")
    try:
        spline = make_interp_spline(shc.years, shc.coefficients, shc.spline_order - 1)
    except ValueError as error:
        raise InputError(f"{path}: its epochs do not fit its spline order. {_REMEDY}") from error
    return Gauss(spline(year), spline(year, 1))


def decimal_year(time: np.datetime64) -> float:
    """By the calendar, so that a leap year has 366 days."""
    year = time.astype("M8[Y]")
    start, end = np.array([year, year + 1]).astype("M8[ms]")
    return float(1970 + year.astype(int) + (time - start) / (end - start))


def spectrum(coefficients: Floats, other: Floats | None = None) -> Floats:
    """The mean square field of each degree at the surface (Lowes), or its product with `other`."""
    degree, _ = degrees_and_orders(math.isqrt(len(coefficients)))
    products = coefficients * (coefficients if other is None else other)
    return np.bincount(degree - 1, (degree + 1) * products).astype(float)
