"""Hourly Dst in the exchange format of the World Data Center for Geomagnetism."""

from datetime import date
from math import nan

from platmag.indices.series import Layout, Lines, Record

_MISSING = 9999
_HOURS_START, _HOURS_END = 20, 116


def _dst_lines(lines: list[str]) -> Lines:
    for number, line in enumerate(lines, start=1):
        if line[:3].upper() == "DST" and line[3:4].isdigit():
            yield number, line


def _parse(line: str) -> Record:
    if len(line) < _HOURS_END:
        raise ValueError(line)
    century = int(line[14:16].strip() or 19)
    day = date(100 * century + int(line[3:5]), int(line[5:7]), int(line[8:10]))
    base_nt = 100 * int(line[16:20].strip() or 0)
    hours = (int(line[start : start + 4]) for start in range(_HOURS_START, _HOURS_END, 4))
    return day, 0, [nan if value == _MISSING else base_nt + value for value in hours]


DST = Layout(_dst_lines, _parse)
