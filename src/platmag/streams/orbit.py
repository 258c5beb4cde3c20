"""The satellite's position at any time, by splines through its orbit stream."""

from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np
from numpy.polynomial import polynomial
from scipy.interpolate import make_interp_spline

from platmag.arrays import Bools, Floats, Ints
from platmag.errors import InputError
from platmag.frames import from_geocentric, from_geodetic, lengths
from platmag.mission.streams import KM_PER_UNIT, OrbitStream
from platmag.streams.earth import Earth
from platmag.streams.neighbours import LONGEST_BRIDGED_GAP_US, find_neighbours, first_usable
from platmag.streams.stream import Stream
from platmag.times import SECOND_US

LOWEST_RADIUS_KM, HIGHEST_RADIUS_KM = 6480.0, 8350.0
_LONGEST_STEP_US = 300 * SECOND_US
_FEWEST_SAMPLES = 4
# Across a gap a quintic magnifies the rounding of close samples; a cubic cuts corners on far ones.
_QUINTIC_FROM_US = 10 * SECOND_US


@dataclass(frozen=True)
class Flight:
    """In ITRF; NaN where the position is unknown."""

    position_km: Floats
    velocity_km_s: Floats
    across_gap: Bools


class Positions(Protocol):
    def at(self, tai_us: Ints) -> Flight: ...


class OrbitReader:
    def __init__(self, stream: Stream, table: OrbitStream, earth: Earth) -> None:
        stream.require(table.columns, "columns")
        if stream.step_us > _LONGEST_STEP_US:
            raise InputError(
                f"{stream.files[0].path}: positions are {stream.step_us / SECOND_US:.0f} s apart, "
                "too far to interpolate. Give an orbit with a position at least every 300 s."
            )
        self.stream, self._table, self._earth = stream, table, earth

    def at(self, tai_us: Ints) -> Flight:
        """`tai_us` is sorted, and not empty."""
        position, velocity = np.full((2, len(tai_us), 3), np.nan)
        samples_us, samples_km = self._samples(int(tai_us[0]), int(tai_us[-1]))
        if not len(samples_us):
            return Flight(position, velocity, np.ones(len(tai_us), bool))
        near = find_neighbours(samples_us, tai_us)
        reach_us = min(self.stream.max_gap_us, _LONGEST_STEP_US)
        known = np.flatnonzero(near.bridged | (near.distance_us <= reach_us))
        gaps = np.flatnonzero(np.diff(samples_us) > LONGEST_BRIDGED_GAP_US) + 1
        edges = np.array([0, *gaps, len(samples_us)])
        groups = np.split(known, np.searchsorted(near.nearest[known], gaps))
        for first, end, rows in zip(edges[:-1], edges[1:], groups, strict=True):
            if len(rows) and end - first >= _FEWEST_SAMPLES:
                seconds = (samples_us[first:end] - samples_us[first]) / SECOND_US
                wanted = (tai_us[rows] - samples_us[first]) / SECOND_US
                position[rows], velocity[rows] = self._arc(seconds, samples_km[first:end], wanted)
        position[~_in_low_orbit(position)] = np.nan
        return Flight(position, velocity, near.distance_us > self.stream.max_gap_us)

    def _arc(self, seconds: Floats, samples_km: Floats, wanted: Floats) -> tuple[Floats, Floats]:
        quintic = self.stream.step_us >= _QUINTIC_FROM_US and len(seconds) > 5
        spline = make_interp_spline(seconds, samples_km, k=5 if quintic else 3)
        position, velocity = spline(wanted), spline(wanted, nu=1)
        for outside, edge in ((wanted < 0, 0.0), (wanted > seconds[-1], seconds[-1])):
            if outside.any():
                position[outside], velocity[outside] = _extend(
                    seconds - edge, samples_km, wanted[outside] - edge
                )
        return position, velocity

    def _samples(self, first_us: int, last_us: int) -> tuple[Ints, Floats]:
        # Wide enough that the result does not depend on where a window is cut.
        margin_us = 2 * LONGEST_BRIDGED_GAP_US + 20 * self.stream.step_us
        window = self.stream.window(first_us - margin_us, last_us + margin_us)
        values = self.stream.numbers(window, self._table.columns)
        position = _cartesian(values, self._table.frame, self._table.unit)
        usable, given = _in_low_orbit(position), lengths(values) > 0
        if usable.sum() < given.sum() / 2:
            raise InputError(f"{window.pieces[0].file.path}: {self._mistake(values[given])}")
        rows = first_usable(window.tai_us, usable)
        samples_us, position = window.tai_us[rows], position[rows]
        if self._table.frame == "gcrs":
            position = self._earth.gcrs_to_itrf(samples_us).apply(position)
        return samples_us, position

    def _mistake(self, values: Floats) -> str:
        """Why most of these rows are not in low orbit, and the setting that puts them there."""
        table = self._table
        radius = lengths(_cartesian(values, table.frame, table.unit))
        cause = (
            f"the positions lie {np.nanmedian(radius):,.1f} km from the Earth's centre, not "
            f"{LOWEST_RADIUS_KM:,.0f} to {HIGHEST_RADIUS_KM:,.0f} km."
            if np.isfinite(radius).mean() > 0.5
            else "the latitudes lie beyond 90 degrees."
        )
        angles = (np.abs(values[:, :2]) <= 360).all(axis=1).mean() > 0.5
        frames = ("geodetic", "geocentric") if angles else ("itrf",)
        for frame, unit in product(frames, KM_PER_UNIT):
            if _in_low_orbit(_cartesian(values, frame, unit)).mean() > 0.5:
                same_frame = frame == table.frame or (frame, table.frame) == ("itrf", "gcrs")
                changes = [] if same_frame else [f'`frame` to "{frame}"']
                changes += [] if unit == table.unit else [f'`unit` to "{unit}"']
                return f"{cause} Change {' and '.join(changes)} in [orbit]."
        return f"{cause} Correct `frame`, `unit` or `columns` in [orbit]."


def _cartesian(values: Floats, frame: str, unit: str) -> Floats:
    """In km; NaN for an impossible latitude."""
    if frame in ("itrf", "gcrs"):
        return values * KM_PER_UNIT[unit]
    latitude = np.where(np.abs(values[:, 0]) <= 90, values[:, 0], np.nan)
    convert = from_geodetic if frame == "geodetic" else from_geocentric
    return convert(latitude, values[:, 1], values[:, 2] * KM_PER_UNIT[unit])


def _in_low_orbit(position_km: Floats) -> Bools:
    radius = lengths(position_km)
    return (radius >= LOWEST_RADIUS_KM) & (radius <= HIGHEST_RADIUS_KM)


def _extend(seconds: Floats, samples_km: Floats, wanted: Floats) -> tuple[Floats, Floats]:
    """A little beyond the sample at 0 s, by a fit: a spline's last piece magnifies rounding."""
    reach = np.abs(wanted).max()
    count = max(6, int((np.abs(seconds) <= 4 * reach).sum()))
    last = np.argsort(np.abs(seconds))[:count]
    if np.ptp(seconds[last]) < reach:
        return np.full((2, len(wanted), 3), np.nan)  # type: ignore[return-value]
    fit = polynomial.polyfit(seconds[last], samples_km[last], min(4, len(last) - 1))
    return polynomial.polyval(wanted, fit).T, polynomial.polyval(wanted, polynomial.polyder(fit)).T
