"""Kp and F10.7 from CelesTrak's text or CSV file. Its predictions are not observations."""

from datetime import date
from math import nan

from platmag.indices.series import Layout, Lines, Record, kp_in_thirds

_TEXT_FIELDS, _CSV_FIELDS = 33, 31
_CSV_HEADER = "DATE,BSRN,ND,KP1"
_CSV_KIND = 26


def _observed_lines(lines: list[str]) -> Lines:
    observed = is_csv = False
    for number, line in enumerate(map(str.strip, lines), start=1):
        if line.upper().startswith(("BEGIN ", "END ", _CSV_HEADER)):
            is_csv = line.upper().startswith(_CSV_HEADER)
            observed = is_csv or line.upper() == "BEGIN OBSERVED"
        elif observed and line and not line.startswith("#") and not (is_csv and ",PR" in line):
            yield number, line


def _fields(line: str) -> tuple[date, list[str], str]:
    """The day, its Kp in tenths, and its observed flux."""
    if len(fields := line.split()) == _TEXT_FIELDS:
        return date(int(fields[0]), int(fields[1]), int(fields[2])), fields[5:13], fields[30]
    if len(fields := line.split(",")) == _CSV_FIELDS:
        flux = fields[24] if fields[_CSV_KIND] == "OBS" else "0"
        return date.fromisoformat(fields[0]), fields[3:11], flux
    raise ValueError(line)


def _kp(line: str) -> Record:
    day, tenths, _ = _fields(line)
    return day, 0, [kp_in_thirds(int(value) / 10) for value in tenths]


def _f107(line: str) -> Record:
    day, _, flux = _fields(line)
    return day, 0, [float(flux) if float(flux) > 0 else nan]


KP, F107 = Layout(_observed_lines, _kp), Layout(_observed_lines, _f107)
