"""Dates that were written as text. Day and month are never guessed."""

import re
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from platmag.arrays import Bools, Times
from platmag.errors import InputError
from platmag.streams.numbers import NO_VALUE

_LEAP_SECOND = r"(:\d\d):60(\D|$)"
_COMMA_IN_SECONDS = r"(:\d\d:\d\d),(\d)"
_DAY_OF_YEAR = r"\d{4}([-/:])\d{3}([T :])[\d:.]+(Z?)"
_FORMAT_SAMPLES = 20


def parse_dates(
    column: pa.ChunkedArray, date_format: str | None, path: Path, setting: str
) -> tuple[Times, Bools]:
    """Microsecond times, NaT where empty, and which read second 60 (those are given as 59)."""
    text = pc.utf8_trim_whitespace(column)
    leap = pc.fill_null(pc.match_substring(text, ":60"), False).to_numpy()
    if leap.any():
        leap = pc.fill_null(pc.match_substring_regex(text, _LEAP_SECOND), False).to_numpy()
        text = pc.replace_substring_regex(text, _LEAP_SECOND, r"\1:59\2")
    if date_format is None:
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                return text.cast(pa.timestamp("ns", zone)).to_numpy().astype("M8[us]"), leap
    if "," not in (date_format or ""):
        text = pc.replace_substring_regex(text, _COMMA_IN_SECONDS, r"\1.\2")
    cells = pc.if_else(pc.match_substring_regex(text, NO_VALUE), None, text).to_pandas()
    formats = [date_format] if date_format else _possible_formats(cells.dropna())
    readings = {spelling: _read(cells, spelling, path, setting) for spelling in formats}
    unread = {spelling: cells[np.isnat(time)].dropna() for spelling, time in readings.items()}
    whole = [spelling for spelling in formats if unread[spelling].empty]
    if not whole:
        cell = min(unread.values(), key=len).iloc[0]
        raise InputError(
            f"{path}: cannot read '{cell[:40]}' as a date. Correct it, or say how dates are "
            f'written in {setting}, such as {{ column = "time", format = "%d/%m/%Y %H:%M:%S" }}; '
            "for counted time give `epoch`, `unit` and `scale` there."
        )
    for other in whole[1:]:
        if not np.array_equal(readings[whole[0]], readings[other], equal_nan=True):
            raise InputError(
                f"{path}: in '{cells.dropna().iloc[0]}' either the day or the month may come "
                f'first. Say which in {setting}: {{ column = "time", format = "{whole[0]}" }} '
                f'or format = "{other}".'
            )
    return readings[whole[0]], leap


def _possible_formats(cells: "pd.Series[str]") -> list[str]:
    formats = ["ISO8601"]
    with warnings.catch_warnings(action="ignore"):
        for cell in cells.iloc[:: max(1, len(cells) // _FORMAT_SAMPLES)]:
            if parts := re.fullmatch(_DAY_OF_YEAR, cell):
                formats.append("%Y{}%j{}%H:%M:%S{}".format(*parts.groups()))
            # pandas recognises a 12-hour clock only from 1 to 11 in the morning.
            morning = re.sub(r"(?i)\d\d?(:[\d:.]+ ?)[ap]m$", r"01\1AM", cell)
            guesses = (guess_datetime_format(morning, dayfirst=first) for first in (True, False))
            formats += [guess for guess in guesses if guess and _is_full_date(guess)]
    return list(dict.fromkeys(formats))


def _is_full_date(spelling: str) -> bool:
    """It has a day, and is not year-day-month, which nobody writes."""
    return "%d" in spelling and not 0 <= spelling.find("%Y") < spelling.find("%d") < spelling.find(
        "%m"
    )


def _read(cells: "pd.Series[str]", spelling: str, path: Path, setting: str) -> Times:
    try:
        time = pd.to_datetime(cells, format=spelling, utc=True, errors="coerce")
        if "%S" in spelling and time.isna().any():  # whole seconds often lack the fraction
            other = (
                spelling.replace("%S.%f", "%S")
                if "%f" in spelling
                else spelling.replace("%S", "%S.%f")
            )
            time = time.dt.as_unit("us").fillna(
                pd.to_datetime(cells, format=other, utc=True, errors="coerce")
            )
    except (ValueError, re.error) as error:
        raise InputError(f"{path}: {error}. Correct `format` of {setting}.") from error
    return time.dt.tz_localize(None).to_numpy().astype("M8[us]")
