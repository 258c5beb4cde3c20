"""An index that has one value for each equal part of a UTC day."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np

from platmag.arrays import Floats, Times
from platmag.errors import InputError

MAX_INDEX_BYTES = 300_000_000

Lines = Iterator[tuple[int, str]]
Record = tuple[date, int, list[float]]
"""A day, the part of it to which the first value belongs, and the values."""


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


@dataclass(frozen=True)
class Layout:
    """How one maker's files hold one index."""

    select: Callable[[list[str]], Lines]
    """The numbered lines of observations; none in a file of another layout."""
    parse: Callable[[str], Record]


def read_index(
    paths: Iterable[Path], layouts: Sequence[Layout], parts: int, wanted: str
) -> IndexSeries:
    """Where files overlap, a later file's known values win."""
    records = [record for path in paths for record in _records(path, layouts, parts, wanted)]
    days, first_parts, rows = zip(*records, strict=True)
    dates = np.array([day.toordinal() for day in days])
    sizes = np.array([len(row) for row in rows])
    first_slots = (dates - dates.min()) * parts + first_parts
    slots = np.repeat(first_slots - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
    values = np.array([value for row in rows for value in row], float)
    grid = np.full((np.ptp(dates) + 1, parts), np.nan)
    grid.flat[slots[np.isfinite(values)]] = values[np.isfinite(values)]
    return IndexSeries(np.datetime64(min(days), "D"), grid)


def _records(path: Path, layouts: Sequence[Layout], parts: int, wanted: str) -> list[Record]:
    if path.stat().st_size > MAX_INDEX_BYTES:
        raise InputError(f"{path}: too large for an index file (300 MB). Give {wanted}.")
    lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    for layout in layouts:
        records = []
        for number, line in layout.select(lines):
            try:
                records.append(layout.parse(line))
                if not 0 <= records[-1][1] < parts:
                    raise ValueError(line)
            except (ValueError, IndexError, OverflowError) as error:
                raise InputError(
                    f"{path}, line {number}: damaged or cut short. Give {wanted}, unchanged."
                ) from error
        if records:
            return records
    raise InputError(f"{path}: holds no observed values in a known layout. Give {wanted}.")


def lines_with_fields(lines: list[str], counts: range) -> Lines:
    """The lines that start with a digit, if the first has so many blank-separated fields."""
    rows = [(n, line) for n, line in enumerate(lines, start=1) if line.lstrip()[:1].isdigit()]
    return iter(rows if rows and len(rows[0][1].split()) in counts else [])


def kp_in_thirds(value: float) -> float:
    """2+ is 2.333, however it was rounded. Makers mark a missing value by one out of range."""
    return round(value * 3) / 3 if 0 <= value <= 9 else np.nan
