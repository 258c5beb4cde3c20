"""Are the readings in another unit than the mission file says?"""

import numpy as np

from platmag.frames import lengths
from platmag.mission.streams import NANOTESLA_PER_UNIT
from platmag.producer.inspection.case import Case

# Units lie a factor of ten or more apart, and no sensor is off by three.
_FACTOR_OF_A_MISTAKE = 3.0


def unit_finding(case: Case) -> str | None:
    sensors = np.flatnonzero(np.isfinite(case.sample.readings[:, :, 0]).any(axis=0))
    factor = min((_factor(case, int(sensor)) for sensor in sensors), key=_distance)
    if _distance(factor) < np.log(_FACTOR_OF_A_MISTAKE):
        return None
    table = case.sampler.settings.magnetometers
    needed = factor * NANOTESLA_PER_UNIT[table.unit]
    unit = min(NANOTESLA_PER_UNIT, key=lambda name: _distance(needed / NANOTESLA_PER_UNIT[name]))
    if _distance(needed / NANOTESLA_PER_UNIT[unit]) < np.log(1.5):
        remedy = f'Change `unit` in [magnetometers] from "{table.unit}" to "{unit}"'
    else:
        remedy = (
            f"Correct `unit` in [magnetometers] or, for raw counts, set its `scale` to about "
            f"{factor * table.scale:.3g}"
        )
    size = f"{max(factor, 1 / factor):,.0f} times too {'weak' if factor > 1 else 'strong'}"
    return f"The readings are {size} for the Earth's field. {remedy}."


def _factor(case: Case, sensor: int) -> float:
    """What the readings must be multiplied by. A good fit tells it whatever their offsets."""
    readings, reference = case.sample.readings[:, sensor], case.sample.reference
    if case.misfits[sensor] < case.good_fit_nt:
        fits = case.judge_of(case.sample, sensor).fits(reference)
        return float(np.median([np.linalg.svd(affine.matrix)[1][1] for _, affine in fits]))
    if np.isfinite(case.misfits[sensor]):
        # Some other mistake spoils the fit. Large offsets must not pass for a wrong unit.
        swing = np.nanmedian(lengths(readings - np.nanmedian(readings, axis=0)))
        if _distance(float(swing / np.median(lengths(reference)))) < np.log(_FACTOR_OF_A_MISTAKE):
            return 1.0
    return float(np.nanmedian(lengths(reference) / lengths(readings)))


def _distance(factor: float) -> float:
    return abs(float(np.log(max(factor, 1e-300))))
