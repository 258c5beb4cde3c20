"""The residual, beside what noise and nature can make of it. Fields are in nT.

Nature reaches all sensors alike, and grows with the activity indices. At low latitudes it changes
the field's strength as much as its direction. Near the poles it mostly turns the field.
"""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.frames import lengths
from platmag.producer.calibration.data import Prediction
from platmag.producer.preparation.rows import AlignedRows
from platmag.product.schema import LOW_LATITUDE

SIGMAS = 6.0
"""Gaussian noise stays within so many for a month of rows."""
BRIEF_S, LASTING_S = 128.0, 600.0
"""The longest glitch; and a time in which a satellite leaves any local anomaly far behind."""
FINEST_S = 4.0
"""No distant source changes in this time, so no cell of time need be shorter."""
EXTREME = 10.0
"""Nature at its most, as a multiple of what is usual."""
_ANOMALY_NT = 100.0
"""The most that the crust or the equatorial electrojet adds to the reference in low orbit."""
_POLAR_GAIN = np.array([[3.0], [8.0]])
"""Of electrojets along the field, and of field-aligned currents across it."""
_USUAL_NT, _USUAL_NT_PER_KP = 15.0, 5.0
_OVAL_DEGREES, _OVAL_DEGREES_PER_KP = 56.0, 3.0
_DST_NT_PER_KP = 25.0
_UNKNOWN_KP = 9.0
"""Where an index is unknown, allow for the top of the scale."""


@dataclass(frozen=True)
class FaultEvidence:
    """Pairs have shape (2, rows): along the field, and across it."""

    seconds: Floats
    parts: Floats
    """Shape (4, rows): the residual of the strength, then the vector across the field."""
    noise: Floats
    """A pair of standard deviations."""
    usual: Floats
    """What nature commonly adds to the reference at low latitudes."""
    calm: Bools
    """Equatorward of the auroral oval, which widens with activity."""

    @staticmethod
    def gather(rows: AlignedRows, prediction: Prediction, sigma_nt: float) -> "FaultEvidence":
        residual = prediction.field - rows.reference_satellite
        # Along this direction, the residual is the difference in strength.
        direction = prediction.field + rows.reference_satellite
        direction /= np.maximum(lengths(direction), np.finfo(float).eps)[:, None]
        along = np.einsum("ni,ni->n", residual, direction)
        variance = np.einsum("ni,nij,nj->n", direction, prediction.covariance, direction)
        rest = (np.einsum("nii->n", prediction.covariance) - variance) / 2
        kp = np.maximum(
            np.nan_to_num(rows.kp, nan=_UNKNOWN_KP),
            np.nan_to_num(np.abs(rows.dst) / _DST_NT_PER_KP, nan=_UNKNOWN_KP),
        )
        oval = np.minimum(_OVAL_DEGREES - _OVAL_DEGREES_PER_KP * kp, LOW_LATITUDE)
        return FaultEvidence(
            seconds=(rows.time - rows.time[0]) / np.timedelta64(1, "s"),
            parts=np.array([along, *(residual.T - along * direction.T)]),
            noise=np.sqrt([variance, np.maximum(rest, sigma_nt**2)]),
            usual=_USUAL_NT + _USUAL_NT_PER_KP * kp,
            calm=np.abs(rows.qd_latitude) < oval,
        )

    @property
    def local(self) -> Floats:
        """The most that nature adds at low latitudes for a minute or two."""
        most: Floats = np.maximum(_ANOMALY_NT + self.usual, EXTREME / 2 * self.usual)
        return most

    @property
    def gain(self) -> Floats:
        """A pair: how much larger nature is here than at low latitudes."""
        return np.where(self.calm, 1.0, _POLAR_GAIN)


def sizes(parts: Floats) -> Floats:
    """The pair of sizes of a residual's parts, or of a change in them."""
    return np.array([np.abs(parts[0]), lengths(parts[1:].T)])


def exceeds(size: Floats, limit: Floats) -> Bools:
    """Where a pair of sizes lies outside the ellipse of a pair of limits."""
    along, across = size / limit
    outside: Bools = along * along + across * across > 1
    return outside
