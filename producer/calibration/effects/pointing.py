"""A pointing error that repeats from orbit to orbit: a small turn, which adds angle x field.

It follows the angle from the Sun, as heating and blinded sensors make it do, and the angle from
the pole, as the Earth's flattening does. Both may drift.
"""

from datetime import datetime

import numpy as np
import scipy.fft
import scipy.linalg
import scipy.sparse
from scipy.interpolate import BSpline

from platmag.arrays import Floats
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.solver.blocks import Patterns, outer_rows, sparse_rows
from platmag.producer.calibration.solver.observations import Observations
from platmag.producer.calibration.timeline import time_hats
from platmag.producer.preparation.rows import AlignedRows

_SUN_SPLINES, _ORBIT_SPLINES = 48, 12
_SLIGHTEST_NT, _LARGEST_NT = 1.0, 2000.0
_HARMONICS, _SPLINES_A_SECTOR = 4, 4
_DAYS_A_KNOT, _MOST_KNOTS = 6, 10


class Pointing(Fitted):
    knots: list[datetime]
    """The error runs straight between these, and holds beyond them."""
    angles: Array
    """Shape (splines and knots, 3, 1 + draws), in units of 1 / 50,000 radians.

    The fit, and then errors that it may have.
    """

    def corrections(self, rows: AlignedRows, field: Floats) -> Floats:
        """Shape (rows, 3, 1 + draws), in nT."""
        block = Patterns(_turns(field), _basis(self.knots, rows))
        return block.effect(self.angles.reshape(block.size, -1))


def repeats_with_the_orbit(rows: AlignedRows, levels: Observations) -> bool:
    """Whether the misfit does so by more than the reference's own errors may."""
    levels = levels[rows.quiet[levels.rows] & (levels.weights.across > 0)]
    misfit = np.clip(levels.misfit.mean(axis=2), -_LARGEST_NT / 10, _LARGEST_NT / 10)
    for angle in (rows.sun_angle, rows.orbit_angle):
        sector = (angle[levels.rows] / (2 * np.pi) % 1 * _SUN_SPLINES).astype(int)
        sums = np.array([np.bincount(sector, each) for each in misfit.T])
        if np.sum(sums**2 / np.maximum(np.bincount(sector), 1)) > _SLIGHTEST_NT**2 * len(misfit):
            return True
    return False


def pointing_block(rows: AlignedRows) -> tuple[Patterns, list[datetime]]:
    """Each axis has its own priors, steady and drifting: for pairs of harmonics, and for sectors.

    So an error at one phase gives no licence for another, where polar currents would fill it.
    """
    days = np.unique(rows.time.astype("M8[D]"))
    count = min(2 + len(days) // _DAYS_A_KNOT, _MOST_KNOTS)
    knots = np.unique(rows.time[np.linspace(0, len(rows) - 1, count).astype(int)]).tolist()
    drifts = scipy.fft.idct(np.eye(len(knots)), axis=0, norm="ortho")
    mixings, families = [], []
    for kind, splines in enumerate((_SUN_SPLINES, _ORBIT_SPLINES)):
        harmonic = np.arange(1, _HARMONICS + 1)
        angle = 2 * np.pi * np.arange(splines)[:, None] / splines * harmonic
        shapes, group = np.hstack([np.cos(angle), np.sin(angle)]), -np.tile(harmonic + 1, 2) // 2
        if splines == _SUN_SPLINES:
            shapes = np.hstack([shapes, np.eye(splines)])
            group = np.append(group, np.arange(splines) // _SPLINES_A_SECTOR)
        mixings.append(np.kron(shapes, drifts))
        pace = np.minimum(np.arange(len(knots)), 1)
        grid = np.broadcast_arrays(kind, group[:, None, None], pace[:, None], np.arange(3))
        families.append(np.stack(grid, axis=-1).reshape(-1, 4))
    block = Patterns(
        _turns(rows.reference_satellite),
        _basis(knots, rows),
        scipy.linalg.block_diag(*mixings),
        families=np.unique(np.concatenate(families), axis=0, return_inverse=True)[1],
        prior_nt=_LARGEST_NT,
        common=True,
    )
    return block, knots


def _turns(field: Floats) -> Floats:
    return np.cross(np.eye(3), field[:, None] / FIELD_SCALE_NT)


def _basis(knots: list[datetime], rows: AlignedRows) -> scipy.sparse.csr_array:
    values, columns = [], []
    for angle, count, first in (
        (rows.sun_angle, _SUN_SPLINES, 0),
        (rows.orbit_angle, _ORBIT_SPLINES, _SUN_SPLINES),
    ):
        place = np.asarray(angle, float) / (2 * np.pi) % 1 * count
        splines = BSpline.design_matrix(place, np.arange(-3.0, count + 4), 3)
        values.append(splines.data.reshape(-1, 4))
        columns.append(first + splines.indices.reshape(-1, 4) % count)
    around = sparse_rows(np.hstack(values), np.hstack(columns), _SUN_SPLINES + _ORBIT_SPLINES)
    return outer_rows(around, time_hats(knots, rows.time))
