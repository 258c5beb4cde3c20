"""Are the positions in another frame? Gravity tells, far more sharply than the readings can."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Floats, Ints
from platmag.frames import (
    EARTH_ROTATION_RAD_S,
    from_geocentric,
    from_geodetic,
    lengths,
    to_geocentric,
    to_geodetic,
)
from platmag.producer.inspection.case import ORBIT_STEP_S, Case
from platmag.producer.inspection.geometry import Geometry
from platmag.reference.constants import REFERENCE_RADIUS_KM
from platmag.streams.earth import Earth
from platmag.times import SECOND_US

Reading = Callable[[Ints, Floats], Floats]
"""From times and positions as they were read, to what they would be in ITRF."""

_GM_KM3_S2, _J2, _EQUATOR_KM = 398_600.4418, 1.08263e-3, 6378.137
_FEWEST_ARCS = 20
_BETTER, _NO_WORSE = 0.7, 1.05
_SMALL_ERROR_KM = 0.5


def orbit_finding(case: Case) -> str | None:
    sampler, around = case.sampler, case.sample.around
    arcs = [around[case.shift_index(-ORBIT_STEP_S)], around[0]]
    arcs.append(around[case.shift_index(ORBIT_STEP_S)])
    whole = np.flatnonzero(np.isfinite(sum(arc.position_km[:, 0] for arc in arcs)))[::4]
    if len(whole) < _FEWEST_ARCS:
        return None

    def error_km(reading: Reading) -> float:
        return _error_km(*(reading(arc.tai_us[whole], arc.position_km[whole]) for arc in arcs))

    as_given = error_km(lambda _, position: position)
    others = _other_readings(sampler.settings.orbit.frame, sampler.reader.earth)
    if as_given < _SMALL_ERROR_KM or not others:
        return None
    sentence, reading = min(others, key=lambda other: error_km(other[1]))
    better = error_km(reading) < _BETTER * as_given
    return sentence if better and not _readings_object(case, reading) else None


def _readings_object(case: Case, reading: Reading) -> bool:
    """A made-up orbit need not obey gravity, so the readings have a veto."""
    if not case.misfit < case.good_fit_nt:
        return False
    moved = _moved(case.sample.geometry, reading)
    return case.judge.misfit(case.sampler.reference(moved)) > _NO_WORSE * case.misfit


def _moved(place: Geometry, reading: Reading) -> Geometry:
    position = reading(place.tai_us, place.position_km)
    later = reading(place.tai_us + SECOND_US, place.position_km + place.velocity_km_s)
    return replace(place, position_km=position, velocity_km_s=later - position)


def _other_readings(frame: str, earth: Earth) -> list[tuple[str, Reading]]:
    inertial = 'The positions are inertial, not Earth-fixed. Set `frame` in [orbit] to "gcrs"'
    fixed = 'The positions are Earth-fixed, not inertial. Change `frame` in [orbit] to "itrf".'
    geodetic = (
        'The latitudes are geodetic, not geocentric. Change `frame` in [orbit] to "geodetic", '
        "with the height above the ellipsoid as the third of its `columns`."
    )
    geocentric = (
        'The latitudes are geocentric, not geodetic. Change `frame` in [orbit] to "geocentric", '
        "with the radius as the third of its `columns`."
    )

    def from_inertial(tai_us: Ints, position: Floats) -> Floats:
        return earth.gcrs_to_itrf(tai_us).apply(position)

    def height_over_sphere(position: Floats) -> Floats:
        return lengths(position) - REFERENCE_RADIUS_KM

    def radius_over_sphere(position: Floats) -> Floats:
        return to_geodetic(position)[2] + REFERENCE_RADIUS_KM

    others: dict[str, list[tuple[str, Reading]]] = {
        "itrf": [(f"{inertial}.", from_inertial)],
        "gcrs": [(fixed, lambda t, p: earth.gcrs_to_itrf(t).apply(p, inverse=True))],
        "geocentric": [
            (f"{inertial}, with x, y and z as its `columns`.", from_inertial),
            (geodetic, lambda _, p: from_geodetic(*to_geocentric(p)[:2], to_geodetic(p)[2])),
            (geodetic, lambda _, p: from_geodetic(*to_geocentric(p)[:2], height_over_sphere(p))),
        ],
        "geodetic": [
            (geocentric, lambda _, p: from_geocentric(*to_geodetic(p)[:2], lengths(p))),
            (geocentric, lambda _, p: from_geocentric(*to_geodetic(p)[:2], radius_over_sphere(p))),
        ],
    }
    return others.get(frame, [])


def _error_km(before: Floats, now: Floats, after: Floats) -> float:
    """How far three ITRF positions are from a free fall, by Numerov's rule."""
    turn = Rotation.from_rotvec([0, 0, EARTH_ROTATION_RAD_S * ORBIT_STEP_S])
    before, after = turn.apply(before, inverse=True), turn.apply(after)
    fall = ORBIT_STEP_S**2 / 12 * (_gravity(before) + 10 * _gravity(now) + _gravity(after))
    return float(np.median(lengths(before - 2 * now + after - fall)))


def _gravity(position_km: Floats) -> Floats:
    radius = lengths(position_km)[:, None]
    flattening = 1.5 * _J2 * (_EQUATOR_KM / radius) ** 2
    factor = 1 + flattening * (np.array([1, 1, 3]) - 5 * (position_km[:, 2:] / radius) ** 2)
    acceleration: Floats = -_GM_KM3_S2 * position_km / radius**3 * factor
    return acceleration
