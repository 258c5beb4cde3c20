"""Rows of calibrated data, whatever files they came from."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Self

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.reference.batches import in_batches
from platmag.reference.field import ReferenceModel, load_reference
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.reference.synthesis import Expansion, Points


@dataclass(frozen=True)
class ProductRows:
    """Fields are NEC, in nT, shape (n, 3). What the files do not hold is NaN."""

    time: Times
    latitude: Floats
    longitude: Floats
    radius_km: Floats
    qd_latitude: Floats
    b_nec: Floats
    error_nec: Floats
    quaternion: Floats
    """Scalar last, from the satellite's frame to NEC."""
    core_and_external: Floats
    lithosphere: Floats
    good: Bools
    disturbed: Floats
    """1 or 0, as KP_DST_FLAG."""

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def position(self) -> tuple[Floats, Floats, Floats]:
        return self.latitude, self.longitude, self.radius_km

    @property
    def reference(self) -> Floats:
        return self.core_and_external + self.lithosphere

    def magnetic_latitude(self) -> Floats:
        """Quasi-dipole, in degrees: the files' own, and computed where they have none."""
        latitude, unknown = self.qd_latitude.copy(), ~(np.abs(self.qd_latitude) <= 90)
        place = (values[unknown] for values in self.position)
        latitude[unknown] = magnetic_coordinates(self.time[unknown], *place)[0]
        return latitude


def main_field(time: Times, latitude: Floats, longitude: Floats, radius_km: Floats) -> Floats:
    """IGRF, for the field's direction and its change over a short way: NEC, in nT."""
    return _igrf().evaluate(time, latitude, longitude, radius_km, internal_only=True).core


@cache
def _igrf() -> ReferenceModel:
    return load_reference(None)


def static_field(
    coefficients: Floats, latitude: Floats, longitude: Floats, radius_km: Floats
) -> Floats:
    """Of internal Gauss coefficients: NEC, in nT."""
    expansion, b_nec = Expansion.of(coefficients[None], "internal"), np.empty((len(latitude), 3))

    def fill(rows: slice) -> None:
        points = Points.geocentric(latitude[rows], longitude[rows], radius_km[rows])
        b_nec[rows] = expansion.fields(points)[:, 0].T

    in_batches(fill, len(b_nec))
    return b_nec
