"""Telemetry that gives away the answer: the field itself, or where and when the satellite is.

With these, a fit could reproduce the reference model instead of calibrating the sensors.
"""

import numpy as np

from platmag.arrays import Floats, evenly
from platmag.frames import from_geocentric, lengths, nec_to_itrf
from platmag.producer.features.feature import Scaling
from platmag.producer.preparation.rows import AlignedRows
from platmag.times import mjd2000

_ROWS = 4000
# Shares of a feature's variance. A looser copy of the field is too noisy to stand in for a sensor.
_FIELD_COPY, _SAME_QUANTITY, _SAME_ANGLE = 0.99, 0.9995, 0.98
_SAME_ACTIVITY, _INDEX_DAYS = 0.85, 5
_MANY_LEVELS, _FILL_SHARE = 100, 0.002
_COPY = "copy of a magnetometer, or of the field"


class LeakageScreen:
    """Recognises them from their values, whatever they are called and in whatever unit."""

    def __init__(self, rows: AlignedRows) -> None:
        self._picked = evenly(np.arange(len(rows)), _ROWS)
        rows = rows[self._picked]
        days, b_nec = mjd2000(rows.time), rows.reference_nec
        b_itrf = nec_to_itrf(rows.latitude, rows.longitude).apply(b_nec)
        fields = [rows.reference_satellite, b_nec, b_itrf, lengths(b_nec)]
        position = from_geocentric(rows.latitude, rows.longitude, rows.radius_km)
        places = [rows.latitude, rows.radius_km, rows.qd_latitude, *position.T]
        indices = [rows.dst, rows.kp] if len(np.unique(days.astype(int))) >= _INDEX_DAYS else []
        tests = [
            *((_COPY, _FIELD_COPY, field) for field in [*fields, *rows.readings.swapaxes(0, 1)]),
            *(("time", _SAME_QUANTITY, clock) for clock in (days, days % 1)),
            *(("position", _SAME_QUANTITY, place) for place in places),
            *(("position", _SAME_ANGLE, angle) for angle in (rows.longitude, rows.longitude % 360)),
            ("local time", _SAME_ANGLE, rows.mlt),
            ("local time", _SAME_QUANTITY, (24 * days + rows.longitude / 15) % 24),
            *(("follows a magnetic activity index", _SAME_ACTIVITY, index) for index in indices),
        ]
        self._kinds, self._limits = (
            [test[0] for test in tests],
            np.array([test[1] for test in tests]),
        )
        # For each test, four rows: ones where its quantities are known, then up to three of them.
        self._known = np.zeros((len(tests), 4, len(rows)))
        for block, (_, _, quantities) in zip(self._known, tests, strict=True):
            quantities = np.atleast_2d(quantities.T)
            block[0] = np.isfinite(quantities[0])
            if block[0].sum() > len(rows) / 4:
                centred = quantities - np.nanmean(quantities, axis=1, keepdims=True)
                block[1 : 1 + len(quantities)] = np.nan_to_num(centred)
        self._inverse_on_all = _inverse_gram(self._known)

    def kind(self, values: Floats, scaling: Scaling) -> str | None:
        """`values` is on the rows given at the start, with NaN in its gaps."""
        values = np.clip(values[self._picked], scaling.lowest, scaling.highest)
        present = np.isfinite(values)
        levels, counts = np.unique(values[present], return_counts=True)
        if len(levels) < 3:
            return None
        if len(levels) > _MANY_LEVELS and counts.max() > _FILL_SHARE * len(values):
            present &= values != levels[np.argmax(counts)]  # it may be a fill value
        centred = np.where(present, values - values[present].mean(), 0)
        inverse = self._inverse_on_all if present.all() else _inverse_gram(self._known * present)
        cross, seen = self._known @ centred, self._known[:, 0]
        of_mean = cross[:, 0] ** 2 / np.maximum(seen @ present, 1)
        explained = np.einsum("ti,tij,tj->t", cross, inverse, cross) - of_mean
        variance = seen @ centred**2 - of_mean
        matches = np.flatnonzero(
            (explained > self._limits * variance) & (variance > 0.01 * centred @ centred)
        )
        return self._kinds[matches[0]] if len(matches) else None


def _inverse_gram(known: Floats) -> Floats:
    return np.linalg.pinv(known @ known.transpose(0, 2, 1), rcond=1e-14, hermitian=True)
