"""Bring the natural field from the instants of the readings to the rows' own times."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.producer.calibration.data import Prediction
from platmag.producer.calibration.solver.weights import squares
from platmag.producer.calibration.solver.windows import Windows
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import BFlag
from platmag.streams.neighbours import find_neighbours
from platmag.times import SECOND_US, utc_to_tai

_CLOSE_STEPS, _FEWEST_NEIGHBOURS = 2.5, 4


def on_time(
    rows: AlignedRows, prediction: Prediction, b_flag: Ints, filled: Bools, late_s: Floats
) -> Prediction:
    """The reference at the rows' times, plus the residual as interpolated to them."""
    residual = prediction.field - rows.reference_satellite
    windows = Windows.of(rows.time)
    share = np.minimum(np.abs(late_s) / windows.step_s, 0.5)
    # An outlier is moved too, if it spoils its neighbours by less than their uncertainty.
    harmless = (late_s / windows.step_s) ** 2 * squares(residual) < np.einsum(
        "nii->n", prediction.covariance
    )
    sound = ((b_flag == 0) | ((b_flag == BFlag.OUTLIER) & harmless)) & ~filled
    reference = Rotation.from_quat(rows.q_satellite_to_nec).apply(rows.reference_nec, inverse=True)
    covariance = prediction.covariance + share[:, None, None] ** 2 * _roughness(
        windows, residual, sound
    )
    field = reference + _moved(rows.time, residual, sound, late_s)
    return replace(prediction, field=field, covariance=covariance)


def _roughness(windows: Windows, residual: Floats, sound: Bools) -> Floats:
    """The covariance of the second differences nearby: what passes between two rows is as large."""
    bends = np.zeros(residual.shape)
    whole = sound & windows.paired
    bends[1:-1] = np.diff(residual, 2, axis=0) * (sound[:-2] & whole[1:-1] & whole[2:])[:, None]
    return windows.mean(bends[:, :, None] * bends[:, None], 0, fewest=5)


def _moved(time: Times, residual: Floats, sound: Bools, late_s: Floats) -> Floats:
    """Only the residual is interpolated, since the whole field curves too much between samples."""
    if sound.sum() < _FEWEST_NEIGHBOURS:
        return residual
    wanted_us = utc_to_tai(time[sound])
    read_us = wanted_us + np.round(late_s[sound] * SECOND_US).astype(int)
    # A clock that jumps back reads some instants twice.
    first = np.append(True, read_us[1:] > np.maximum.accumulate(read_us)[:-1])
    near = find_neighbours(read_us[first], wanted_us)
    width_us = read_us[first][near.after] - read_us[first][near.before]
    close = (width_us > 0) & (width_us < _CLOSE_STEPS * np.median(np.diff(wanted_us)))
    read_s, wanted_s = ((each - wanted_us[0]) / SECOND_US for each in (read_us[first], wanted_us))
    moved = residual.copy()
    spline = make_interp_spline(read_s, residual[sound][first], k=min(3, len(read_s) - 1))
    moved[np.flatnonzero(sound)[close]] = spline(wanted_s[close])
    return moved


def isolated(time: Times) -> Bools:
    """Rows among too few others to tell how fast the field changes there."""
    if len(time) < _FEWEST_NEIGHBOURS:
        return np.ones(len(time), bool)
    reach = _FEWEST_NEIGHBOURS * np.median(np.diff(time))
    nearby: Ints = np.searchsorted(time, time + reach, "right") - np.searchsorted(
        time, time - reach
    )
    return nearby < _FEWEST_NEIGHBOURS
