"""Columns that are a known quantity in another unit: the field, the time or the place."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.frames import from_geocentric, lengths, unit_vectors
from platmag.producer.features.leakage.evidence import TINY
from platmag.producer.features.leakage.witness import Witness
from platmag.producer.preparation.rows import AlignedRows
from platmag.times import mjd2000

COPY = "copy of a magnetometer, or of the field"
# Shares of a column's variance. A looser copy of the field is too noisy to stand in for a sensor.
_FIELD_COPY, _SAME_QUANTITY, _SAME_ANGLE = 0.99, 0.9995, 0.98
_SAME_ACTIVITY, _INDEX_DAYS = 0.85, 5
_RATE_COPY = 0.9
_DAY_S = 86_400
_LEAST_KNOWN = 0.1
_RIDGE = 1e-10


class Quantities:
    """Groups of up to three quantities, on each of which a column is regressed."""

    def __init__(self, groups: list[Floats]) -> None:
        # For each group, four rows: ones where its quantities are known, and then those.
        self._known = np.zeros((len(groups), 4, len(groups[0])))
        for block, group in zip(self._known, groups, strict=True):
            quantities = np.atleast_2d(group.T)
            seen = np.isfinite(quantities).all(axis=0)
            if seen.mean() > _LEAST_KNOWN:
                centred = quantities[:, seen] - quantities[:, seen].mean(axis=1, keepdims=True)
                spread = np.abs(centred).mean(axis=1, keepdims=True) + TINY
                block[0], block[1 : 1 + len(centred), seen] = seen, centred / spread
        self._gram = _gram(self._known) + _RIDGE * len(groups[0]) * np.eye(4)
        self._inverse = np.linalg.inv(self._gram)
        self._seen = np.ascontiguousarray(self._known[:, 0])

    def shares(self, values: Floats) -> Floats:
        """Of the variance of `values`, which has NaN in its gaps."""
        missing = np.isnan(values)
        centred = np.where(missing, 0, values - values[~missing].mean())
        gram, inverse = self._gram, self._inverse
        if missing.any():
            gram = gram - _gram(self._known[:, :, missing])
            inverse = np.linalg.inv(gram)
        cross = (self._known.reshape(-1, len(values)) @ centred).reshape(-1, 4)
        of_mean = cross[:, 0] ** 2 / np.maximum(gram[:, 0, 0], 1)
        explained = np.einsum("ti,tij,tj->t", cross, inverse, cross) - of_mean
        variance = self._seen @ centred**2 - of_mean
        shares: Floats = np.divide(
            explained, variance, np.zeros(len(cross)), where=variance > 0.01 * centred @ centred
        )
        return shares


@dataclass(frozen=True)
class _Original:
    kind: str
    limit: float
    values: Floats
    measured: bool = False


class CopyTest:
    def __init__(self, witness: Witness, rows: Ints) -> None:
        strength, fields = witness.strength(rows), witness.in_all_frames(rows)
        seconds, readings = witness.seconds[rows], witness.of_each_sensor(rows)
        with np.errstate(invalid="ignore"):
            directions = [unit_vectors(each) for each in fields + readings]
        horizontal = [lengths(nec[:, :2]) for nec in fields[1:2]]
        strengths = [_with_square(lengths(each)) for each in readings]
        in_planes = np.hypot(readings[0], np.roll(readings[0], 1, axis=1))
        modelled = [_with_square(strength), *horizontal, *fields]
        self._originals = [
            *(_Original(COPY, _FIELD_COPY, each) for each in modelled),
            *(_Original(COPY, _FIELD_COPY, each, measured=True) for each in readings),
            *(_Original(COPY, _FIELD_COPY, each, measured=True) for each in strengths),
            *(_Original(COPY, _SAME_QUANTITY, each) for each in [*directions, in_planes]),
            *(_Original("time", _SAME_QUANTITY, each) for each in (seconds, seconds % _DAY_S)),
            *(_of_the_orbit(witness.located[rows]) if witness.located else []),
        ]
        self._quantities = Quantities([each.values for each in self._originals])
        self._limits = np.array([each.limit for each in self._originals])
        self._measured: Bools = np.array([each.measured for each in self._originals])
        self._copies: Bools = np.array([each.kind == COPY for each in self._originals])
        self._modelled = len(modelled) if fields else 0
        self._orbit = [Quantities([each]) for each in witness.orbit(rows)]
        self._rate = [Quantities([_rate(witness, rows)])] if witness.has_vector else []

    def judge(self, values: Floats) -> tuple[str | None, float]:
        """What the column copies, and the greatest share of it that the field explains."""
        shares = self._quantities.shares(values)
        matches = shares > self._limits
        of_field = (shares[: self._modelled] if self._modelled else shares[self._copies]).max()
        # Where the field is weak, a source may be most of a reading.
        if of_field < 0.5:
            matches &= ~self._measured
        # Over a few orbits the field is nearly a function of their phase, as the sunlight is.
        for orbit in self._orbit if matches.any() else []:
            matches &= ~self._copies | (1 - shares < (1 - orbit.shares(values)) / 2)
        kind = self._originals[np.argmax(matches)].kind if matches.any() else None
        return kind, float(of_field)

    def is_rate(self, values: Floats, field_share: float) -> bool:
        """A torquer that damps a spin is driven by the field's rate of change, aurora and all."""
        return any(rate.shares(values)[0] > max(_RATE_COPY, field_share) for rate in self._rate)


def _with_square(strength: Floats) -> Floats:
    return np.column_stack([strength, strength**2])


def _rate(witness: Witness, rows: Ints) -> Floats:
    order = witness.in_order
    place = np.searchsorted(witness.seconds[order], witness.seconds[rows])
    before, after = (order[np.clip(place + step, 0, len(order) - 1)] for step in (-1, 1))
    steps = np.maximum(witness.seconds[after] - witness.seconds[before], TINY)
    return (witness.reference[after] - witness.reference[before]) / steps[:, None]


def _of_the_orbit(rows: AlignedRows) -> list[_Original]:
    days = mjd2000(rows.time)
    position = from_geocentric(rows.latitude, rows.longitude, rows.radius_km)
    places = [rows.latitude, rows.radius_km, rows.qd_latitude, *position.T]
    # A load that storms switch on says nothing of the indices in quiet times.
    indices = [np.where(rows.quiet, index, np.nan) for index in (rows.dst, rows.kp)]
    return [
        *(_Original("position", _SAME_QUANTITY, place) for place in places),
        _Original("position", _SAME_ANGLE, rows.longitude),
        _Original("position", _SAME_ANGLE, rows.longitude % 360),
        _Original("local time", _SAME_ANGLE, rows.mlt),
        _Original("local time", _SAME_QUANTITY, (24 * days + rows.longitude / 15) % 24),
        *(
            _Original("follows a magnetic activity index", _SAME_ACTIVITY, index)
            for index in indices
            if len(np.unique(days[rows.quiet].astype(int))) >= _INDEX_DAYS
        ),
    ]


def _gram(known: Floats) -> Floats:
    return known @ known.transpose(0, 2, 1)
