"""Splines in quasi-dipole latitude and magnetic local time that vanish at night."""

import numpy as np
from scipy.interpolate import BSpline

from platmag.arrays import Floats, Times
from platmag.producer.calibration.data import Targets
from platmag.times import mjd2000

_HALF = np.array([1.5, 3, 5, 8, 13, 22, 35, 50, 50, 50, 50])  # close together across the electrojet
_LATITUDE_KNOTS = np.concatenate([-_HALF[::-1], [0], _HALF])
_MLT_KNOTS = np.arange(4.5, 19.6, 1.5)
# Where each broad band starts, among the splines in latitude and among those in local time.
_LATITUDE_BANDS, _MLT_BANDS = [0, 2, 4, 7, 12, 15, 17], [0, 2, 5]
_FIXED_LOCAL_TIME = 0.5


def daytime_splines(
    targets: Targets, time: Times, *, seasonal: bool, hours_on: float = 0
) -> Floats:
    """A column each; zero at high latitudes. With `seasonal`, broad bands also follow the year."""
    held = np.clip(targets.qd_latitude, _LATITUDE_KNOTS[0], _LATITUDE_KNOTS[-1])
    latitude = (
        BSpline.design_matrix(held, _LATITUDE_KNOTS, 3).toarray() * targets.low_latitude[:, None]
    )
    elements = (
        BSpline.basis_element(_MLT_KNOTS[first : first + 5], False)
        for first in range(len(_MLT_KNOTS) - 4)
    )
    hour = np.nan_to_num(
        np.column_stack([element((targets.mlt + hours_on) % 24) for element in elements])
    )
    if not seasonal:
        return _products(latitude, hour)
    broad = _products(
        np.add.reduceat(latitude, _LATITUDE_BANDS, axis=1),
        np.add.reduceat(hour, _MLT_BANDS, axis=1),
    )
    angle = 2 * np.pi * mjd2000(time)[:, None] / 365.25
    return np.column_stack(
        [_products(latitude, hour), broad * np.sin(angle), broad * np.cos(angle)]
    )


def daytime_shapes(targets: Targets, time: Times) -> Floats:
    """The splines, for a selection of terms that owes nothing to the daytime currents.

    None for an orbit that keeps its local time, on which they could mimic the solar arrays too.
    """
    if abs(np.mean(np.exp(1j * np.pi / 6 * targets.mlt[targets.low_latitude]))) > _FIXED_LOCAL_TIME:
        return np.empty((len(time), 0))
    return daytime_splines(targets, time, seasonal=False)


def _products(one: Floats, other: Floats) -> Floats:
    return (one[:, :, None] * other[:, None, :]).reshape(len(one), -1)
