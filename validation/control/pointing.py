"""A pointing error that repeats with the orbit, which the control has no term to correct."""

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.frames import unit_vectors
from platmag.validation.reading.sample import RowsWithReadings

_BAND_DEGREES = 4
_SMALLEST_NT = 5.0
"""A lesser error may be the reference's."""


def phase_terms(sample: RowsWithReadings, span: Ints) -> Floats:
    """Shape (rows, terms): one for each band around the orbit, in each span of days."""
    band = np.unique(span * 360 + sample.orbit_phase // _BAND_DEGREES, return_inverse=True)[1]
    return np.eye(band.max() + 1)[band]


def has_pointing_error(sample: RowsWithReadings, span: Ints, residual: Floats) -> bool:
    """On quiet rows at low latitudes. Outside daytime, nature hardly repeats with the orbit."""
    night = ~sample.is_daytime
    if not night.any():
        return False
    terms, direction = (
        phase_terms(sample[night], span[night]),
        unit_vectors(sample.reference[night]),
    )
    across = np.cross(residual[night], direction)
    repeating = np.sum((across.T @ terms) ** 2 / terms.sum(axis=0))
    by_chance = (
        (np.sum(across**2) - repeating) * terms.shape[1] / max(len(terms) - terms.shape[1], 1)
    )
    return bool(repeating - by_chance > _SMALLEST_NT**2 * len(terms))
