"""Do the quaternions mean something else than the mission file says?"""

from collections.abc import Callable
from itertools import product
from typing import get_args

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats
from platmag.frames import lengths
from platmag.mission.streams import AttitudeFrame, MeasuredAttitude
from platmag.producer.inspection.case import Case, improvement
from platmag.producer.inspection.mounting import mounted_readings

# Which of the declared x, y, z and w hold the true x, y, z and w.
_ORDERS = ((0, 1, 2, 3), (1, 2, 3, 0), (3, 0, 1, 2))
_DIRECTIONS = ("satellite_to_frame", "frame_to_satellite")
_FAR_BETTER, _AS_GOOD = 0.5, 1.1
# Shares of the field's strength, for readings that are not calibrated.
_MATCH, _MISMATCH = 0.05, 0.3
_ROWS_TRIED = 1500


def attitude_finding(case: Case) -> str | None:
    if not case.could_fit_better:
        return uncalibrated_mismatch(case) if case.sampler.settings.magnetometers.mounting else None
    rows = slice(None, None, 1 + len(case.sample.tai_us) // _ROWS_TRIED)
    limit_nt = min(_FAR_BETTER * case.misfit, case.good_fit_nt)
    return _better_attitude(case, rows, case.judge[rows].misfit, case.misfit, limit_nt)


def uncalibrated_mismatch(case: Case) -> str | None:
    """For less than an orbit. Unless `mounting` is given, a turned sensor may look the same."""
    readings = mounted_readings(case, case.best_sensor)
    rows = np.flatnonzero(np.isfinite(readings[:, 0]))
    if np.isfinite(case.misfit) or not len(rows):
        return None

    def misfit_of(reference: Floats) -> float:
        return float(np.median(lengths(readings[rows] - reference)))

    reference = case.sample.reference[rows]
    misfit, strength = misfit_of(reference), float(np.median(lengths(reference)))
    if misfit < _MISMATCH * strength:
        return None
    return _better_attitude(case, rows, misfit_of, misfit, _MATCH * strength)


def _better_attitude(
    case: Case,
    rows: slice | np.ndarray,
    misfit_of: Callable[[Floats], float],
    before_nt: float,
    limit_nt: float,
) -> str | None:
    table, earth = case.sampler.settings.attitude, case.sampler.reader.earth
    if not isinstance(table, MeasuredAttitude):
        return None
    place = case.sample.geometry[rows]
    b_itrf = place.to_itrf(table.frame, earth).apply(case.sample.reference[rows])
    in_file = place.quaternions * _signs(table.direction)
    trials = []
    for frame in get_args(AttitudeFrame):
        b_frame = place.frame_to_itrf(frame, earth).apply(b_itrf, inverse=True)
        for order, direction in product(_ORDERS, _DIRECTIONS):
            to_frame = Rotation.from_quat(in_file[:, order] * _signs(direction))
            misfit = misfit_of(to_frame.apply(b_frame, inverse=True))
            trials.append((misfit, _changes(table, frame, order, direction)))
    least = min(misfit for misfit, _ in trials)
    if not least < limit_nt:
        return None
    as_good = [trial for trial in trials if trial[0] <= _AS_GOOD * least]
    misfit, changes = min(as_good, key=lambda trial: (len(trial[1]), trial[0]))
    if not changes:
        return None
    return (
        f"The attitude does not fit the readings. In [attitude], change {' and '.join(changes)}: "
        f"{improvement(before_nt, misfit)}."
    )


def _signs(direction: str) -> np.ndarray:
    return np.array([1, 1, 1, 1] if direction == _DIRECTIONS[0] else [-1, -1, -1, 1])


def _changes(
    table: MeasuredAttitude, frame: str, order: tuple[int, ...], direction: str
) -> list[str]:
    changes = []
    if frame != table.frame:
        changes.append(f'`frame` to "{frame}"')
    if direction != table.direction:
        changes.append(f'`direction` to "{direction}"')
    if order != _ORDERS[0]:
        columns = [table.quaternion.columns[position] for position in order]
        parts = ", ".join(f'{part} = "{name}"' for part, name in zip("xyzw", columns, strict=True))
        changes.append(f"the order in `quaternion` to {{ {parts} }}")
    return changes
