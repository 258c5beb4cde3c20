"""Telemetry that gives away the answer: the field itself, or where and when the satellite is.

With these, a fit could reproduce the reference model instead of calibrating the sensors.
"""

import re

import numpy as np

from platmag.arrays import Floats
from platmag.frames import from_geocentric, lengths, nec_to_itrf
from platmag.producer.rows import Rows
from platmag.times import mjd2000

_NAMES = {
    "star tracker": r"str([^a-z].*)?|.*star.?track.*",
    "position": r"((geo|gc|gd|sc|sat|qd)[ _.]?)?"
    r"(lat|latitude|lon|long|longitude|alt|altitude|height|radius)([ _.](deg|rad|km|m|trs))?",
    "local time": r"(mlt|lt|lst|(magnetic.?|solar.?)?local.?time)",
}
_ROWS = 4000
# Shares of a feature's variance. A looser copy of the field is too noisy to stand in for a sensor.
_FIELD_COPY, _SAME_QUANTITY, _SAME_ANGLE = 0.99, 0.9995, 0.98


def named_giveaway(column: str) -> str | None:
    name = column.strip().lower()
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)


class Giveaways:
    """Recognises them from their values, whatever they are called and in whatever unit."""

    def __init__(self, rows: Rows) -> None:
        self._picked = np.unique(np.linspace(0, len(rows) - 1, _ROWS).astype(int))
        rows = rows[self._picked]
        days = mjd2000(rows.time)
        b_nec = rows.core_nec + rows.lithosphere_nec + rows.external_nec
        b_itrf = nec_to_itrf(rows.latitude, rows.longitude).apply(b_nec)
        position = from_geocentric(rows.latitude, rows.longitude, rows.radius_km)
        places = [rows.latitude, rows.radius_km, rows.qd_latitude, *position.T]
        copy = "copy of a magnetometer, or of the field"
        tests = [
            *(
                (copy, _FIELD_COPY, b)
                for b in (rows.reference_satellite, b_nec, b_itrf, lengths(b_nec))
            ),
            *(("time", _SAME_QUANTITY, clock) for clock in (days, days % 1)),
            *(("position", _SAME_QUANTITY, place) for place in places),
            *(("position", _SAME_ANGLE, angle) for angle in (rows.longitude, rows.longitude % 360)),
            ("local time", _SAME_ANGLE, rows.mlt),
            ("local time", _SAME_QUANTITY, (24 * days + rows.longitude / 15) % 24),
        ]
        self._tests = [(kind, limit, np.atleast_2d(known.T)) for kind, limit, known in tests]
        self._bases = [_basis(known) for _, _, known in self._tests]

    def kind(self, values: Floats) -> str | None:
        """`values` is on the rows given at the start, with NaN in its gaps."""
        values = values[self._picked].astype(float)
        present = np.isfinite(values)
        if present.sum() < 2:
            return None
        centred = values[present] - values[present].mean()
        for (kind, limit, known), basis in zip(self._tests, self._bases, strict=True):
            explained = (basis if present.all() else _basis(known[:, present])) @ centred
            if explained @ explained > limit * (centred @ centred):
                return kind
        return None


def _basis(quantities: Floats) -> Floats:
    return np.linalg.qr((quantities - quantities.mean(axis=1, keepdims=True)).T)[0].T
