"""An offset that wanders from orbit to orbit, by far more than nature does on quiet days."""

import numpy as np

from platmag.arrays import Bools, Floats
from platmag.producer.calibration.following.residuals import ResidualSeries
from platmag.producer.calibration.following.walk import RandomWalk
from platmag.producer.calibration.robust import robust_sigma
from platmag.producer.calibration.solver.windows import ORBIT_S

_BEYOND_NATURE_NT, _UNIT_NT = 20.0, 1000.0


def offset_pace(series: ResidualSeries, quiet: Bools) -> Floats:
    """How far each axis walks in an orbit, in nT. Zero where nature may do as much."""
    values, rows = series.values[quiet & series.low_latitude], series.windows.rows(ORBIT_S)
    if len(values) < 3 * rows:
        return np.zeros(3)
    means = series.windows.mean(values, ORBIT_S)
    pace = robust_sigma(means[rows:] - means[:-rows])
    return np.where(pace > _BEYOND_NATURE_NT, pace, 0)


def follow_offset(series: ResidualSeries, pace_nt: Floats) -> tuple[Floats, float]:
    """The offset on each row, and its degrees of freedom."""
    offset, freedom = np.zeros(series.values.shape), 0.0
    for axis in np.flatnonzero(pace_nt):
        vectors = np.broadcast_to(_UNIT_NT * np.eye(3)[axis], offset.shape)
        walk = RandomWalk(series.less(offset), vectors, [], series)
        offset[:, axis] = _UNIT_NT * walk.sizes(pace_nt[axis] / _UNIT_NT)
        freedom += walk.freedom(pace_nt[axis] / _UNIT_NT)
    return offset, freedom
