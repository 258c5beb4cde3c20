"""A pointing error that repeats with the orbit, which the control has no term to correct."""

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.frames import unit_vectors
from platmag.validation.reading.sample import RowsWithReadings

_BAND_DEGREES = 4
_ACROSS_OVER_ALONG, _SMALLEST_NT = 2.0, 5.0
"""Errors that are alike in all directions give 1.4. A lesser size may be the reference's."""


def phase_terms(sample: RowsWithReadings, span: Ints) -> Floats:
    """Shape (rows, terms): one for each band around the orbit, in each span of days."""
    band = np.unique(span * 360 + sample.orbit_phase // _BAND_DEGREES, return_inverse=True)[1]
    return np.eye(band.max() + 1)[band]


def has_pointing_error(sample: RowsWithReadings, span: Ints, residual: Floats) -> bool:
    """On quiet rows at low latitudes. Currents change the field's strength, and a turn does not."""
    terms, direction = phase_terms(sample, span), unit_vectors(sample.reference)
    along = (residual * direction).sum(axis=1, keepdims=True)
    across_nt, along_nt = (
        np.sqrt(np.sum((terms.T @ part).T ** 2 / terms.sum(axis=0)) / len(terms))
        for part in (residual - along * direction, along)
    )
    return bool(across_nt > max(_ACROSS_OVER_ALONG * along_nt, _SMALLEST_NT))
