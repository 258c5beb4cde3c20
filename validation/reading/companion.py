"""A science-grade satellite's CDF files, in Swarm's layout or in GFZ's own for CHAMP."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Floats, Times
from platmag.frames import lengths
from platmag.streams.cdf.series import CdfSeries
from platmag.streams.neighbours import first_usable
from platmag.streams.stream import typical_step_us

_REMEDY = "Give CHAMP or Swarm CDF files, or leave it out of `files` in [conjunctions]."
_STRENGTH_RANGE_NT = (5_000, 100_000)
_RADIUS_RANGE_KM = (6_400, 10_000)


@dataclass(frozen=True)
class CompanionRows:
    """The unflagged rows of a file, in order of time."""

    time: Times
    latitude: Floats
    longitude: Floats
    radius_km: Floats
    field: Floats
    """In nT: north, east and centre, (n, 3); or, from a file with no vector, strength, (n, 1)."""


class CompanionFile:
    """Opening reads only the times."""

    def __init__(self, path: Path, remedy: str = _REMEDY) -> None:
        self.path, self._remedy = path, remedy
        cdf = CdfSeries(path, remedy)
        self.is_simulated = cdf.is_simulated
        time = cdf.time()
        time = np.sort(time[~np.isnat(time)])
        self.step_us = typical_step_us([time.astype("M8[us]").astype(np.int64)])
        self.span = time[[0, -1]] if len(time) else None

    def overlaps(self, first: np.datetime64, last: np.datetime64) -> bool:
        return self.span is not None and bool(self.span[0] <= last and self.span[1] >= first)

    def read(self) -> CompanionRows:
        cdf = CdfSeries(self.path, self._remedy)
        time = cdf.time()
        if "NEC_VEC" in cdf.names:
            latitude, longitude, field = cdf["GEO_LAT"], cdf["GEO_LON"], cdf["NEC_VEC"]
            radius_km = cdf["GEO_ALT"].astype(float) + cdf.reference_radius_km()
            flagged = cdf.is_set("FGM_FLAGS")
        else:
            latitude, longitude, radius_km = cdf["Latitude"], cdf["Longitude"], cdf["Radius"] / 1e3
            is_vector = "B_NEC" in cdf.names or "F" not in cdf.names
            field = cdf["B_NEC" if is_vector else "F"]
            flagged = _swarm_flagged(cdf) if is_vector else cdf.is_set("Flags_F")
        field = field.reshape(len(time), -1).astype(float)
        usable = ~flagged & ~np.isnat(time) & is_plausible(latitude, longitude, radius_km, field)
        order = np.argsort(time, kind="stable")
        rows = order[first_usable(time[order].astype(np.int64), usable[order])]
        latitude, longitude, radius_km = np.array([latitude, longitude, radius_km], float)[:, rows]
        return CompanionRows(time[rows], latitude, longitude, radius_km, field[rows])


def is_plausible(latitude: Floats, longitude: Floats, radius_km: Floats, field: Floats) -> Bools:
    """Where a satellite could be, and the Earth's field there: not a fill value."""
    placed = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 360)
    placed &= _within(radius_km, _RADIUS_RANGE_KM)
    return placed & _within(lengths(field), _STRENGTH_RANGE_NT)


def _swarm_flagged(cdf: CdfSeries) -> Bools:
    # Swarm C has lost its scalar instrument, and says so in Flags_F and in Flags_B on every row.
    no_scalar = "Flags_F" in cdf.names and bool((cdf["Flags_F"] == 255).all())
    flagged = cdf.is_set("Flags_B", harmless=int(no_scalar))
    flagged |= cdf.is_set("Flags_Platform", harmless=1)  # a valve is open, and no thruster fires
    return flagged | cdf.is_set("Flags_q") | cdf.is_set("Flags_Position")


def _within(values: Floats, limits: tuple[float, float]) -> Bools:
    return (values > limits[0]) & (values < limits[1])
