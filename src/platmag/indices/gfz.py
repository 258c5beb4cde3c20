"""Kp and F10.7 from GFZ's text files, which have a line for each day or each three hours."""

from datetime import date
from functools import partial
from math import nan

from platmag.indices.series import Layout, Record, kp_in_thirds, lines_with_fields

_DAILY_FIELDS, _THREE_HOURLY_FIELDS = 28, 10


def _fields(line: str, count: int) -> tuple[date, list[str]]:
    fields = line.split()
    if len(fields) != count:
        raise ValueError(line)
    return date(int(fields[0]), int(fields[1]), int(fields[2])), fields


def _daily_kp(line: str) -> Record:
    day, fields = _fields(line, _DAILY_FIELDS)
    return day, 0, [kp_in_thirds(float(value)) for value in fields[7:15]]


def _three_hourly_kp(line: str) -> Record:
    day, fields = _fields(line, _THREE_HOURLY_FIELDS)
    part, rest = divmod(float(fields[3]), 3)
    if rest:  # the hourly Hp60 has the same columns, and is another index
        raise ValueError(line)
    return day, int(part), [kp_in_thirds(float(fields[7]))]


def _f107(line: str) -> Record:
    day, fields = _fields(line, _DAILY_FIELDS)
    flux = float(fields[25])
    return day, 0, [flux if flux > 0 else nan]


_daily, _three_hourly = (
    partial(lines_with_fields, counts=range(count, count + 1))
    for count in (_DAILY_FIELDS, _THREE_HOURLY_FIELDS)
)
KP, F107 = Layout(_daily, _daily_kp), Layout(_daily, _f107)
THREE_HOURLY_KP = Layout(_three_hourly, _three_hourly_kp)
