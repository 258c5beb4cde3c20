"""The field of the daytime ionosphere, which the reference lacks.

Sq and the equatorial electrojet follow the sunlight, as solar array currents do, so a plain fit
takes one for the other. A smooth natural field is therefore fitted along with the calibration.
It only corrects the training targets: nothing of it is added to the product or taken from it.
"""

import numpy as np
from scipy.interpolate import BSpline
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Times
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.leftover import Leftover
from platmag.producer.calibration.linear.model import Linear
from platmag.times import mjd2000

_ROWS = 80_000
_HALF_LATITUDES = [1.5, 3, 5, 8, 13, 22, 35, 50]  # close together across the electrojet
_LATITUDE_KNOTS = np.array(
    [-50] * 3 + [-k for k in _HALF_LATITUDES[::-1]] + [0] + _HALF_LATITUDES + [50] * 3
)
_MLT_KNOTS = np.arange(4.5, 19.6, 1.5)  # the splines on these vanish at both ends
_FIXED_LOCAL_TIME = 0.5
_PRIOR_NT = 30.0
_SEASONAL_FROM = np.timedelta64(150, "D")
_MIN_IMPROVEMENT = 0.005
_DAY_OVER_NIGHT = 3.0


def fit_daytime_field(
    linear: Linear, measurements: Measurements, targets: Targets
) -> Floats | None:
    """In the satellite frame on each row, or None if the validation days do not show one.

    The same splines are tried on the night side, where there are no such currents. If they gain
    nearly as much there, they are fitting the calibration's faults.
    """
    leftover = Leftover.of(linear, measurements, targets, _ROWS)
    time, part = measurements.time[leftover.rows], targets.on(leftover.rows)
    seasonal = bool(time[-1] - time[0] >= _SEASONAL_FROM)
    splines = _splines(part, time, seasonal)
    by_day = splines.any(axis=0)
    night = _splines(part, time, seasonal, hours_on=12)
    splines = np.column_stack([splines[:, by_day], night[:, night.any(axis=0)]]) * leftover.root
    validation = part.fold % 2 == 1
    if not by_day.any() or validation.all() or not validation.any():
        return None
    to_nec = Rotation.from_quat(part.q_satellite_to_nec).as_matrix()
    wanted = leftover.residuals.mean(axis=1) * leftover.root
    halves = [
        _normal(leftover.design, splines, to_nec, wanted, rows)
        for rows in (~validation, validation)
    ]

    own = np.repeat(
        [0, 1, 2], [leftover.design.shape[1], by_day.sum(), splines.shape[1] - by_day.sum()]
    )
    kind = np.concatenate([np.tile(own[own == 0], 3), np.tile(own[own > 0], 3)])
    penalty = np.where(kind, np.mean(wanted**2) / _PRIOR_NT**2, leftover.ridge[0, 0])

    def solve(matrix: Floats, right: Floats, without: int) -> Floats:
        used, solution = np.flatnonzero(kind != without), np.zeros(len(kind))
        solution[used] = np.linalg.solve(
            matrix[np.ix_(used, used)] + np.diag(penalty[used]), right[used]
        )
        return solution

    def error(without: int) -> float:
        fits = [(solve(*one, without), *other) for one, other in (halves, halves[::-1])]
        return float(
            np.sum(wanted**2) + sum(fit @ (matrix @ fit - 2 * right) for fit, matrix, right in fits)
        )

    both, without_day, without_night = error(-1), error(1), error(2)
    if without_day - both < max(_MIN_IMPROVEMENT * both, _DAY_OVER_NIGHT * (without_night - both)):
        return None
    solution = solve(halves[0][0] + halves[1][0], halves[0][1] + halves[1][1], without=2)
    b_nec = (
        _splines(targets, measurements.time, seasonal)[:, by_day]
        @ solution[kind == 1].reshape(3, -1).T
    )
    b_nec[~targets.low_latitude] = 0
    field: Floats = Rotation.from_quat(targets.q_satellite_to_nec).apply(b_nec, inverse=True)
    return field


def daytime_shapes(targets: Targets, time: Times) -> Floats:
    """The splines as columns, for a selection of terms that owes nothing to these currents.

    None for an orbit that keeps its local time, on which they could mimic the solar arrays too.
    """
    low = targets.low_latitude
    if abs(np.mean(np.exp(1j * np.pi / 6 * targets.mlt[low]))) > _FIXED_LOCAL_TIME:
        return np.empty((len(time), 0))
    splines: Floats = _splines(targets, time, seasonal=False) * low[:, None]
    return splines


def _splines(targets: Targets, time: Times, seasonal: bool, hours_on: float = 0) -> Floats:
    latitude = BSpline.design_matrix(
        np.clip(targets.qd_latitude, -50, 50), _LATITUDE_KNOTS, 3
    ).toarray()
    mlt = (targets.mlt + hours_on) % 24
    elements = (
        BSpline.basis_element(_MLT_KNOTS[k : k + 5], False) for k in range(len(_MLT_KNOTS) - 4)
    )
    hour = np.nan_to_num(np.column_stack([element(mlt) for element in elements]))
    columns: Floats = (latitude[:, :, None] * hour[:, None, :]).reshape(len(mlt), -1)
    if not seasonal:
        return columns
    # Broad latitude bands of the same, through the year.
    angle = 2 * np.pi * mjd2000(time)[:, None] / 365.25
    bands = np.add.reduceat(latitude, [0, 2, 4, 7, 12, 15, 17], axis=1)
    broad = (bands[:, :, None] * np.add.reduceat(hour, [0, 2, 5], axis=1)[:, None, :]).reshape(
        len(mlt), -1
    )
    return np.column_stack([columns, broad * np.sin(angle), broad * np.cos(angle)])


def _normal(
    design: Floats, splines: Floats, to_nec: Floats, wanted: Floats, rows: Bools
) -> tuple[Floats, Floats]:
    """Normal equations for the calibration by satellite axis, then the splines by NEC axis."""
    design, splines, to_nec, wanted = design[rows], splines[rows], to_nec[rows], wanted[rows]
    coupling = np.block(
        [
            [(design * to_nec[:, nec, axis, None]).T @ splines for nec in range(3)]
            for axis in range(3)
        ]
    )
    own = [np.kron(np.eye(3), columns.T @ columns) for columns in (design, splines)]
    right = [wanted.T @ design, np.einsum("nij,nj->in", to_nec, wanted) @ splines]
    return np.block([[own[0], coupling], [coupling.T, own[1]]]), np.concatenate(right, axis=None)
