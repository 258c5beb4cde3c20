"""Angles of the field, in any unit: a heading about some axis, or a dip towards one."""

import numpy as np

from platmag.arrays import Bools, Floats, Ints, evenly
from platmag.frames import unit_vectors
from platmag.producer.calibration.robust import with_constant
from platmag.producer.features.leakage.witness import Witness

ANGLE = "angle of a magnetometer's reading, or of the field"
_TURN = 2 * np.pi
_PAIRS, _FEWEST_PAIRS, _APART_S = 150, 50, 480.0
_MISFIT, _MISFIT_OF_CHANGES = 0.06, 0.35
"""As shares of the spread. A logger that filters its compass needs this much."""
_RIDGE = 1e-9


class AngleTest:
    """An array's angle is close to a heading too, but it runs evenly and the field does not.

    So a fit is also judged by the changes between pairs of rows, some minutes apart.
    """

    def __init__(self, witness: Witness) -> None:
        self._rows = rows = _pairs(witness)
        fields, readings = witness.in_all_frames(rows)[:2], witness.of_each_sensor(rows)
        # A heading's fit takes up any mounting and offset, so one sensor can stand for all.
        self._field = _AngleFit(fields + readings[:1], fields + readings)
        self._orbit = [_AngleFit([each], [each]) for each in witness.orbit(rows)]

    def finds(self, values: Floats) -> bool:
        values = values[self._rows]
        known = np.tile(np.isfinite(values).reshape(2, -1).all(axis=0), 2)
        if known.sum() < 2 * _FEWEST_PAIRS or not (span := np.ptp(values[known])):
            return False
        # Degrees or radians times a power of ten, or counts that fill the circle.
        scales = np.array([np.radians(1), 1])
        scales *= 10 ** np.floor(np.log10(1.01 * _TURN / (span * scales)))
        angles = np.append(scales, _TURN / span)[:, None] * values[known]
        misfit = self._field.misfit(angles, known)
        return misfit < 1 and all(each.misfit(angles, known) > misfit for each in self._orbit)


class _AngleFit:
    def __init__(self, for_headings: list[Floats], for_dips: list[Floats]) -> None:
        affine = np.array([with_constant(each) for each in for_headings])
        self._affine = np.linalg.qr(np.where(np.isnan(affine).any(2, keepdims=True), 0, affine))[0]
        with np.errstate(invalid="ignore"):
            self._units = np.nan_to_num(unit_vectors(np.array(for_dips)))

    def misfit(self, angles: Floats, known: Bools) -> float:
        """The least of any unit and vector, as a multiple of what is allowed."""
        sin, cos = np.sin(angles), np.cos(angles)
        misfits = np.concatenate(
            [_heading(self._affine[:, known], sin, cos), _dip(self._units[:, known], sin, cos)]
        )
        changes, middle = _changes(angles), np.arctan2(sin.sum(axis=1), cos.sum(axis=1))
        of_levels = _size(misfits, 0.5) / _size(_wrapped(angles - middle[:, None]), 0.5)
        spread = _size(changes - np.sort(changes)[:, [changes.shape[1] // 2]], 0.5)
        of_changes = _size(_changes(misfits), 0.75) / spread
        return float(np.nanmin(np.maximum(of_levels / _MISFIT, of_changes / _MISFIT_OF_CHANGES)))


def _heading(affine: Floats, sin: Floats, cos: Floats) -> Floats:
    """Misfits (vectors, units, rows) of the angle between two affine forms of each vector."""
    affine = affine[:, None]
    design = np.concatenate([affine * sin[..., None], -affine * cos[..., None]], axis=-1)
    forms = np.linalg.eigh(design.swapaxes(2, 3) @ design)[1][..., :1]
    x, y = ((affine @ each)[..., 0] for each in (forms[:, :, :4], forms[:, :, 4:]))
    across, along = x * sin - y * cos, x * cos + y * sin
    misfits = np.arctan2(across, along * np.sign(along.sum(axis=2, keepdims=True)))
    return np.where(np.hypot(x, y) > _RIDGE, misfits, np.nan)


def _dip(units: Floats, sin: Floats, cos: Floats) -> Floats:
    """The same for the angle from a plane, and then from an axis."""
    transposed = units.swapaxes(1, 2)
    solver = np.linalg.inv(transposed @ units + _RIDGE * np.eye(3)) @ transposed
    return np.concatenate(
        [
            np.arcsin(np.clip(ratio @ units @ solver, -1, 1)) - np.arcsin(ratio)
            for ratio in (sin, cos)
        ]
    )


def _changes(angles: Floats) -> Floats:
    half = angles.shape[-1] // 2
    return _wrapped(angles[..., half:] - angles[..., :half])


def _wrapped(angles: Floats) -> Floats:
    wrapped: Floats = angles - _TURN * np.round(angles / _TURN)
    return wrapped


def _size(values: Floats, quantile: float) -> Floats:
    size: Floats = np.sort(np.abs(values))[..., int(quantile * values.shape[-1])] + _RIDGE
    return size


def _pairs(witness: Witness) -> Ints:
    """The earlier rows, and then the later ones."""
    times = witness.seconds[witness.in_order]
    later = np.minimum(np.searchsorted(times, times + _APART_S), len(times) - 1)
    apart = (times[later] - times) / _APART_S
    earlier = evenly(np.flatnonzero((apart >= 1) & (apart < 1.2)), _PAIRS)
    rows: Ints = witness.in_order[np.concatenate([earlier, later[earlier]])]
    return rows
