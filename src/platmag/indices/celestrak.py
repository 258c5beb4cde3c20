"""Kp and F10.7 from CelesTrak's space weather file. Its predictions are not observations."""

from collections.abc import Iterable, Iterator
from datetime import date
from math import nan
from pathlib import Path

from platmag.indices.series import IndexSeries, read_daily_lines

_LAYOUT = "CelesTrak's SW-All.txt"
_KP_FIELDS = slice(5, 13)
_OBSERVED_F107_FIELD = 30
_FIELD_COUNT = 33


def read_kp(paths: Iterable[Path]) -> IndexSeries:
    """Three-hourly Kp in thirds: 2+ is 2.333."""
    return read_daily_lines(paths, _LAYOUT, _observed_lines, _parse_kp)


def read_f107(paths: Iterable[Path]) -> IndexSeries:
    """Daily observed F10.7 in solar flux units."""
    return read_daily_lines(paths, _LAYOUT, _observed_lines, _parse_f107)


def _observed_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    observed = False
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line.upper().startswith(("BEGIN ", "END ")):
            observed = line.upper() == "BEGIN OBSERVED"
        elif observed and line and not line.startswith("#"):
            yield number, line


def _day_and_fields(line: str) -> tuple[date, list[str]]:
    fields = line.split()
    if len(fields) != _FIELD_COUNT:
        raise ValueError(line)
    return date(int(fields[0]), int(fields[1]), int(fields[2])), fields


def _parse_kp(line: str) -> tuple[date, list[float]]:
    day, fields = _day_and_fields(line)
    tenths = map(int, fields[_KP_FIELDS])
    return day, [round(value * 0.3) / 3 if 0 <= value <= 90 else nan for value in tenths]


def _parse_f107(line: str) -> tuple[date, list[float]]:
    day, fields = _day_and_fields(line)
    flux = float(fields[_OBSERVED_F107_FIELD])
    return day, [flux if flux > 0 else nan]
