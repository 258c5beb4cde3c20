"""The field of the daytime ionosphere, which the reference lacks.

Sq and the equatorial electrojet follow the sunlight, as solar array currents do, so a plain fit
takes one for the other. A smooth natural field is therefore fitted along with the calibration.
It only corrects the training targets: nothing of it is added to the product or taken from it.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.calibration.data import Measurements, Targets
from platmag.producer.calibration.daytime_splines import daytime_splines
from platmag.producer.calibration.leftover import FitResiduals
from platmag.producer.calibration.linear.model import Linear

_ROWS = 50_000
_PRIOR_NT = 30.0
_SEASONAL_FROM = np.timedelta64(150, "D")
_MIN_IMPROVEMENT = 0.005
_DAY_OVER_NIGHT = 3.0
_SPELL = np.timedelta64(6, "h")
_STRENGTH_SCATTER, _STRENGTH_ROUNDS = 0.3, 4
_CALIBRATION, _DAY, _NIGHT = range(3)

Equations = tuple[Floats, Floats]


class _Joint:
    """Least squares for the calibration by satellite axis, and then for splines by NEC axis."""

    def __init__(self, leftover: FitResiduals, to_nec: Floats, day: int, night: int) -> None:
        self._design, self._to_nec = leftover.design, to_nec
        self.wanted = leftover.residuals.mean(axis=1) * leftover.root
        splines = np.tile(np.repeat([_DAY, _NIGHT], [day, night]), 3)
        self.kind = np.append(np.full(3 * self._design.shape[1], _CALIBRATION), splines)
        prior = np.mean(self.wanted**2) / _PRIOR_NT**2
        self._penalty = np.where(self.kind == _CALIBRATION, leftover.ridge[0, 0], prior)

    def equations(self, splines: Floats, rows: Bools) -> Equations:
        design, wanted = self._design[rows], self.wanted[rows]
        lit = splines[rows].any(axis=1)
        splines, to_nec, near = splines[rows][lit], self._to_nec[rows][lit], design[lit]
        coupling = np.block(
            [
                [(near * to_nec[:, nec, axis, None]).T @ splines for nec in range(3)]
                for axis in range(3)
            ]
        )
        own = [np.kron(np.eye(3), columns.T @ columns) for columns in (design, splines)]
        right = [wanted.T @ design, np.einsum("nij,nj->in", to_nec, wanted[lit]) @ splines]
        matrix = np.block([[own[0], coupling], [coupling.T, own[1]]])
        return matrix, np.concatenate(right, axis=None)

    def solve(self, equations: Equations, without: int | None = None) -> Floats:
        used, solution = np.flatnonzero(self.kind != without), np.zeros(len(self.kind))
        matrix = equations[0][np.ix_(used, used)] + np.diag(self._penalty[used])
        solution[used] = np.linalg.solve(matrix, equations[1][used])
        return solution

    def beyond_calibration(self, solution: Floats) -> Floats:
        coefficients = solution[self.kind == _CALIBRATION].reshape(3, -1).T
        beyond: Floats = self.wanted - self._design @ coefficients
        return beyond


def fit_daytime_field(
    linear: Linear, measurements: Measurements, targets: Targets
) -> Floats | None:
    """In the satellite frame on each row, or None if the validation days do not show one."""
    leftover = FitResiduals.of(linear, measurements, targets, _ROWS)
    time, rows = measurements.time, leftover.rows
    seasonal = bool(time[-1] - time[0] >= _SEASONAL_FROM)
    to_nec = Rotation.from_quat(targets.q_satellite_to_nec).as_matrix()
    splines = daytime_splines(targets, time, seasonal=seasonal)
    splines = splines[:, splines[rows].any(axis=0)]
    night = daytime_splines(targets.on(rows), time[rows], seasonal=seasonal, hours_on=12)
    if not _is_natural(
        leftover, to_nec[rows], splines[rows], night[:, night.any(axis=0)], targets.fold[rows]
    ):
        return None
    # These currents vary from day to day, which the satellite's own do not.
    joint = _Joint(leftover, to_nec[rows], splines.shape[1], 0)
    spell = (time - time[0]) // _SPELL
    strength: Floats = np.ones((len(time), 1))
    for _ in range(_STRENGTH_ROUNDS):
        columns = splines[rows] * strength[rows] * leftover.root
        solution = joint.solve(joint.equations(columns, np.ones(len(rows), bool)))
        b_nec = splines @ solution[joint.kind == _DAY].reshape(3, -1).T
        pattern: Floats = np.einsum("nji,nj->ni", to_nec, b_nec)
        seen = joint.beyond_calibration(solution)
        strength = _strengths(spell[rows], pattern[rows] * leftover.root, seen, spell[-1] + 1)[
            spell, None
        ]
    return strength * pattern


def _is_natural(
    leftover: FitResiduals, to_nec: Floats, day: Floats, night: Floats, fold: Ints
) -> bool:
    """Whether the splines gain on days left out, and far more than at night.

    The night has no such currents, so what they gain there are the calibration's own faults.
    """
    odd = fold % 2 == 1
    if not day.size or odd.all() or not odd.any():
        return False
    joint = _Joint(leftover, to_nec, day.shape[1], night.shape[1])
    splines = np.column_stack([day, night]) * leftover.root
    halves = [joint.equations(splines, rows) for rows in (odd, ~odd)]

    def error(without: int | None) -> float:
        fits = [(joint.solve(one, without), *other) for one, other in (halves, halves[::-1])]
        return float(
            np.sum(joint.wanted**2)
            + sum(fit @ (matrix @ fit - 2 * right) for fit, matrix, right in fits)
        )

    both = error(None)
    return error(_DAY) - both > max(
        _MIN_IMPROVEMENT * both, _DAY_OVER_NIGHT * (error(_NIGHT) - both)
    )


def _strengths(spell: Ints, pattern: Floats, seen: Floats, spells: int) -> Floats:
    """How strong the pattern is in each spell, shrunk toward 1."""
    prior = np.mean((seen - pattern) ** 2) / _STRENGTH_SCATTER**2 + 1e-12
    match, power = (
        np.bincount(spell, np.einsum("ni,ni->n", pattern, each), spells) for each in (seen, pattern)
    )
    strengths: Floats = (match + prior) / (power + prior)
    return strengths
