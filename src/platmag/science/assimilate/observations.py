"""Turn quiet rows into the single values that the filter takes, each with its error."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.frames import lengths, unit_vectors
from platmag.product.schema import LOW_LATITUDE, POLAR_LATITUDE
from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.science.assimilate.priors import Priors
from platmag.science.rows import main_field
from platmag.streams.neighbours import first_usable
from platmag.validation.reading.companion import CompanionRows

CALIBRATION_TERMS = 12
_TYPICAL_FIELD_NT = 40_000
_DAYTIME_HOURS = (7, 17)
_WILDEST_NT = 1000
"""No quiet field is so far from IGRF."""


@dataclass(frozen=True)
class Values:
    """Components of the field, in nT."""

    time: Times
    position: Floats
    """Latitude, longitude and radius in km."""
    direction: Floats
    """Unit vectors in NEC."""
    value: Floats
    variance: Floats
    is_vector: Bools
    """False for the component along the main field, which field-aligned currents do not have."""
    platform: Ints
    """Whose calibration errors apply; -1 for a science satellite."""
    calibration: Floats
    """(n, 12): the effect of an offset along each axis, and of each axis leaking into each."""

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        return type(self)(*(getattr(self, each.name)[rows] for each in fields(self)))

    @classmethod
    def merged(cls, parts: list[Self]) -> Self:
        """In order of time."""
        names = [each.name for each in fields(cls)]
        whole = cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))
        return whole[np.argsort(whole.time, kind="stable")]


@dataclass(frozen=True)
class Platform:
    """What a calibrated platform's rows have, beyond a science satellite's."""

    index: int
    error_nec: Floats
    quaternion: Floats


def values_of(
    seen: CompanionRows, quiet: Bools, priors: Priors, step_s: float, platform: Platform | None
) -> Values:
    """From the first quiet row in each step: the vector at night, the parallel part near a pole."""
    rows = first_usable(seen.time.astype(np.int64) // round(1000 * step_s), quiet)
    time, field = seen.time[rows], seen.field[rows]
    position = np.column_stack([seen.latitude, seen.longitude, seen.radius_km])[rows]
    main = main_field(time, *position.T)
    qd_latitude, _, mlt = magnetic_coordinates(time, *position.T)
    polar = np.abs(qd_latitude) >= LOW_LATITUDE
    kept = polar | (mlt < _DAYTIME_HOURS[0]) | (mlt > _DAYTIME_HOURS[1])
    parallel = unit_vectors(main)
    has_vector = field.shape[1] == 3
    field = field if has_vector else field * parallel
    as_vector = ~polar & has_vector

    row = np.repeat(np.arange(len(time)), np.where(as_vector, 3, 1) * kept)
    component = np.arange(len(row)) - np.searchsorted(row, row)
    direction = np.where(as_vector[row, None], np.eye(3)[component], parallel[row])
    auroral = np.abs(qd_latitude[row]) >= POLAR_LATITUDE
    variance = np.where(auroral, priors.noise.polar, priors.noise.low_latitude) ** 2
    variance = variance + _omitted_variance(priors, position[row, 2])
    calibration = np.zeros((len(row), CALIBRATION_TERMS))
    if platform and len(row):
        variance += lengths(platform.error_nec[rows[row]] * direction) ** 2
        to_satellite = Rotation.from_quat(platform.quaternion[rows[row]]).inv()
        drivers = np.c_[np.ones(len(row)), to_satellite.apply(main[row]) / _TYPICAL_FIELD_NT]
        calibration = np.einsum("ni,nj->nij", to_satellite.apply(direction), drivers)
    values = Values(
        time[row],
        position[row],
        direction,
        np.einsum("ni,ni->n", field[row], direction),
        variance,
        as_vector[row],
        np.full(len(row), platform.index if platform else -1),
        calibration.reshape(len(row), CALIBRATION_TERMS),
    )
    return values[np.abs(np.einsum("ni,ni->n", (field - main)[row], direction)) < _WILDEST_NT]


def _omitted_variance(priors: Priors, radius_km: Floats) -> Floats:
    """In each component, of the lithosphere beyond the model's last degree."""
    degree = priors.lithosphere.degree + np.arange(1, 300)
    radii = np.arange(6400, 8500, 10)
    falloff = (REFERENCE_RADIUS_KM / radii[:, None]) ** (2 * degree + 4)
    variance: Floats = np.interp(radius_km, radii, falloff @ priors.lithosphere.spectrum(degree))
    return variance / 3
