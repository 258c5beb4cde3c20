"""A refinement of each sensor's offset and matrix through the months.

It runs straight between the start and the middle of each month, so it never steps, and is shrunk
toward the mission's own calibration as far as the validation days ask.
"""

from datetime import datetime

import numpy as np
import scipy.sparse

from platmag.arrays import Floats, Ints, Times
from platmag.frames import lengths
from platmag.producer.calibration.alignment import FIELD_SCALE_NT
from platmag.producer.calibration.data import Targets
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.calibration.linear.folds import validation_error
from platmag.producer.calibration.linear.model import offset_and_gain
from platmag.producer.calibration.robust import cauchy_weights, with_constant
from platmag.producer.calibration.timeline import hats

_SHRINKAGES = (3.0, 30.0, 300.0, 3000.0)
"""Each as so many rows that ask for no change."""
_MIN_IMPROVEMENT = 0.002


class Refinement(Fitted):
    knots: list[datetime]
    maps: Array
    """Shape (knots, sensors, 12)."""

    def correction(self, time: Times, fields: Floats) -> Floats:
        """For `fields` of shape (rows, sensors, 3)."""
        maps = hats(self.knots, time) @ self.maps.reshape(len(self.knots), -1)
        return offset_and_gain(maps, fields.reshape(-1, 3)).reshape(fields.shape)


def fit_refinement(time: Times, fields: Floats, targets: Targets) -> Refinement | None:
    """None unless it improves the validation days."""
    knots = _knots(time)
    sums = []
    for field in fields.swapaxes(0, 1):
        rows = targets.low_latitude & np.isfinite(field[:, 0])
        wanted = (targets.reference - field)[rows]
        sums.append(_fold_sums(hats(knots, time[rows]), field[rows], wanted, targets.fold[rows]))
    identity = np.eye(4 * len(knots))
    changes = [
        sum(validation_error(gram, cross, shrinkage * identity) for gram, cross, _ in sums)
        for shrinkage in _SHRINKAGES
    ]
    if -min(changes) < _MIN_IMPROVEMENT * sum(total for _, _, total in sums):
        return None
    penalty = _SHRINKAGES[int(np.argmin(changes))] * identity
    fits = [
        np.linalg.solve(gram.sum(axis=0) + penalty, cross.sum(axis=0)) for gram, cross, _ in sums
    ]
    return Refinement(knots=knots, maps=np.stack([fit.reshape(-1, 12) for fit in fits], axis=1))


def _knots(time: Times) -> list[datetime]:
    starts = np.arange(time[0].astype("M8[M]"), time[-1].astype("M8[M]") + 1).astype("M8[ms]")
    inner = np.sort(np.concatenate([starts, starts + np.timedelta64(15, "D")]))
    margin = np.timedelta64(5, "D")
    inner = inner[(inner > time[0] + margin) & (inner < time[-1] - margin)]
    return [knot.item() for knot in (time[0], *inner, time[-1])]


def _fold_sums(
    weights: scipy.sparse.csr_array, field: Floats, wanted: Floats, fold: Ints
) -> tuple[Floats, Floats, float]:
    root = np.sqrt(cauchy_weights(lengths(wanted)))[:, None]
    linear, wanted = root * with_constant(field / FIELD_SCALE_NT), root * wanted
    values = (weights.data.reshape(-1, 2, 1) * linear[:, None]).ravel()
    columns = (4 * weights.indices[:, None] + np.arange(4)).ravel()
    design = scipy.sparse.csr_array(
        (values, columns, 4 * weights.indptr), (len(field), 4 * weights.shape[1])
    )
    parts = [
        (design[rows], wanted[rows])
        for rows in (np.flatnonzero(fold == each) for each in np.unique(fold))
    ]
    gram = np.array([(part.T @ part).toarray() for part, _ in parts])
    return gram, np.array([part.T @ values for part, values in parts]), float(np.sum(wanted**2))
