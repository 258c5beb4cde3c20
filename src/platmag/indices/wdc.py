"""Hourly Dst in the exchange format of the World Data Center for Geomagnetism."""

from collections.abc import Iterable, Iterator
from datetime import date
from math import nan
from pathlib import Path

from platmag.indices.series import IndexSeries, read_daily_lines

_MISSING = 9999
_HOURS_START, _HOURS_END = 20, 116


def read_dst(paths: Iterable[Path]) -> IndexSeries:
    """Hourly Dst in nT."""
    return read_daily_lines(paths, "a Dst file in WDC format", _dst_lines, _parse)


def _dst_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, start=1):
        if line[:3].upper() == "DST" and line[3:4].isdigit():
            yield number, line


def _parse(line: str) -> tuple[date, list[float]]:
    if len(line) < _HOURS_END:
        raise ValueError(line)
    century = int(line[14:16].strip() or 19)
    day = date(100 * century + int(line[3:5]), int(line[5:7]), int(line[8:10]))
    base_nt = 100 * int(line[16:20].strip() or 0)
    hours = (int(line[start : start + 4]) for start in range(_HOURS_START, _HOURS_END, 4))
    return day, [nan if value == _MISSING else base_nt + value for value in hours]
