"""An index that has one value for each equal part of a UTC day."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from platmag.arrays import Floats, Times
from platmag.errors import InputError

MAX_INDEX_BYTES = 200_000_000

DayParser = Callable[[str], tuple[date, list[float]]]


@dataclass(frozen=True)
class IndexSeries:
    first_day: np.datetime64
    values: Floats
    """Shape (days, parts of a day); NaN where unknown."""

    def at(self, time: Times) -> Floats:
        """The value of the interval that holds each time, or NaN."""
        step = np.timedelta64(86_400 // self.values.shape[1], "s")
        slot = (time - self.first_day) // step
        known = (slot >= 0) & (slot < self.values.size)
        return np.where(known, self.values.ravel()[np.where(known, slot, 0)], np.nan)

    @property
    def span(self) -> str:
        return f"{self.first_day} to {self.first_day + len(self.values) - 1}"


def read_daily_lines(
    paths: Iterable[Path],
    layout: str,
    select: Callable[[list[str]], Iterator[tuple[int, str]]],
    parse: DayParser,
) -> IndexSeries:
    """Read files with a line a day. Where they overlap, a later file's known values win."""
    days: list[date] = []
    rows: list[list[float]] = []
    for path in paths:
        if path.stat().st_size > MAX_INDEX_BYTES:
            raise InputError(f"{path}: too large for an index file (200 MB). Give {layout}.")
        before = len(days)
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        for number, line in select(lines):
            try:
                day, values = parse(line)
            except (ValueError, IndexError) as error:
                raise InputError(
                    f"{path}, line {number}: damaged or cut short. Give {layout}, unchanged."
                ) from error
            days.append(day)
            rows.append(values)
        if len(days) == before:
            raise InputError(f"{path}: holds no observed values in this layout. Give {layout}.")
    dates, table = np.array(days, "M8[D]"), np.array(rows)
    offsets = (dates - dates.min()).astype(int)
    grid = np.full((offsets.max() + 1, table.shape[1]), np.nan)
    row, part = np.nonzero(np.isfinite(table))
    grid[offsets[row], part] = table[row, part]
    return IndexSeries(dates.min(), grid)
