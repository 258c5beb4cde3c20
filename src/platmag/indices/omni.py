"""Kp, Dst and F10.7 from NASA's hourly OMNI2 files."""

from datetime import date, timedelta
from functools import partial
from math import cos, nan, tau

from platmag.indices.series import Layout, Record, kp_in_thirds, lines_with_fields

_FIELD_COUNTS = range(55, 58)  # the extended files add two
_KP, _DST, _F107 = 38, 40, 50
_NO_DST, _NO_F107 = 99999, 999.9
_ECCENTRICITY, _PERIHELION, _YEAR_DAYS = 0.01671, date(2000, 1, 4), 365.2596


def _value(line: str, field: int) -> tuple[date, int, float]:
    fields = line.split()
    if len(fields) not in _FIELD_COUNTS:
        raise ValueError(line)
    day = date(int(fields[0]), 1, 1) + timedelta(int(fields[1]) - 1)
    return day, int(fields[2]), float(fields[field])


def _kp(line: str) -> Record:
    day, hour, tenths = _value(line, _KP)
    return day, hour // 3, [kp_in_thirds(tenths / 10)]


def _dst(line: str) -> Record:
    day, hour, dst = _value(line, _DST)
    return day, hour, [nan if dst == _NO_DST else dst]


def _f107(line: str) -> Record:
    """OMNI2 gives the flux at 1 AU. The other makers' is that observed at the Earth."""
    day, _, flux = _value(line, _F107)
    distance_au = 1 - _ECCENTRICITY * cos(tau * (day - _PERIHELION).days / _YEAR_DAYS)
    return day, 0, [flux / distance_au**2 if 0 < flux != _NO_F107 else nan]


_hours = partial(lines_with_fields, counts=_FIELD_COUNTS)
KP, DST, F107 = Layout(_hours, _kp), Layout(_hours, _dst), Layout(_hours, _f107)
