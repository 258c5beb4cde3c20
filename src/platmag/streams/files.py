"""One data file, whatever its format, as named columns."""

import difflib
from abc import ABC, abstractmethod
from collections import Counter
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from platmag.errors import InputError

MAX_COLUMNS = 20_000
MAX_ROWS_PER_FILE = 200_000_000


def plain_name(name: str) -> str:
    """A column's name without regard to letter case or surrounding spaces."""
    return name.strip().casefold()


class DataFile(ABC):
    def __init__(self, path: Path, columns: list[str], rows: int) -> None:
        for count, limit, what in (
            (len(columns), MAX_COLUMNS, "columns"),
            (rows, MAX_ROWS_PER_FILE, "rows"),
        ):
            if count > limit:
                raise InputError(f"{path}: {count:,} {what}; the limit is {limit:,}. Split it.")
        self.path, self.columns, self.rows = path, columns, rows

    @abstractmethod
    def read(self, columns: list[str], rows: slice) -> pa.Table:
        """A range of rows of columns that are spelled as in this file."""

    def find(self, name: str) -> str | None:
        """This file's spelling of a column, if it has that column."""
        matches = self._spellings.get(plain_name(name), [])
        matches = [match for match in matches if match == name] or matches
        if len(matches) > 1:
            raise InputError(f"{self.path}: several columns are called '{name}'. Rename them.")
        return matches[0] if matches else None

    def require(self, name: str, setting: str) -> str:
        """As `find`, for a column that `setting` of the mission file names."""
        found = self.find(name)
        if found is None:
            raise missing_column(self.path, name, self.columns, setting)
        return found

    @cached_property
    def case_matters(self) -> set[str]:
        """Plain names that several columns share."""
        return {name for name, count in Counter(map(plain_name, self.columns)).items() if count > 1}

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for column in self.columns:
            spellings.setdefault(plain_name(column), []).append(column)
        return spellings


def missing_column(path: Path, name: str, columns: list[str], setting: str) -> InputError:
    nearest = difflib.get_close_matches(name, columns, n=8, cutoff=0)
    listed = ", ".join(column[:40] for column in nearest)
    more = f" and {len(columns) - len(nearest)} more" if len(columns) > len(nearest) else ""
    return InputError(f"{path}: no column '{name}'. It has {listed}{more}. Correct {setting}.")
