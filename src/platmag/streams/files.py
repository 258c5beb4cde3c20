"""One data file, whatever its format, as named columns."""

import difflib
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa

from platmag.errors import InputError, PlatmagError
from platmag.mission.streams import TimeScale, TimeUnit

MAX_COLUMNS = 20_000
MAX_ROWS_PER_FILE = 200_000_000


def plain_name(name: str) -> str:
    """A column's name without regard to letter case or spaces."""
    return "".join(name.split()).casefold()


@dataclass(frozen=True)
class Counting:
    """What a column of numbers counts, by the file's own account."""

    epoch: np.datetime64
    unit: TimeUnit
    scale: TimeScale | None = None


class DataFile(ABC):
    def __init__(self, path: Path, columns: list[str], rows: int) -> None:
        for count, limit, what in (
            (len(columns), MAX_COLUMNS, "columns"),
            (rows, MAX_ROWS_PER_FILE, "rows"),
        ):
            if count > limit:
                raise InputError(f"{path}: {count:,} {what}; the limit is {limit:,}. Split it.")
        self.path, self.columns, self.rows = path, list(map(sys.intern, columns)), rows
        self.countings: dict[str, Counting] = {}
        self._spellings = _spellings(tuple(self.columns))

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

    @property
    def case_matters(self) -> set[str]:
        """Plain names that several columns share."""
        return {name for name, spellings in self._spellings.items() if len(spellings) > 1}


@lru_cache(maxsize=16)  # a stream's files mostly have the same columns
def _spellings(columns: tuple[str, ...]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for column in columns:
        spellings.setdefault(plain_name(column), []).append(column)
    return spellings


def choose_column(path: Path, name: str, columns: list[str], setting: str) -> str:
    """As `DataFile.require`, for a file that is still being opened."""
    matches = _spellings(tuple(columns)).get(plain_name(name))
    if not matches:
        raise missing_column(path, name, columns, setting)
    return name if name in matches else matches[0]


@contextmanager
def naming_damage(path: Path, kind: str) -> Iterator[None]:
    """Each library raises many kinds of error for a damaged file."""
    try:
        yield
    except (PermissionError, MemoryError, PlatmagError):
        raise
    except Exception as error:
        raise InputError(
            f"{path}: not a whole {kind} file; it may be cut short or damaged. "
            "Copy it again, or leave it out of `files`."
        ) from error


def missing_column(path: Path, name: str, columns: list[str], setting: str) -> InputError:
    nearest = difflib.get_close_matches(name, columns, n=8, cutoff=0)
    listed = ", ".join(column[:40] for column in nearest)
    more = f" and {len(columns) - len(nearest)} more" if len(columns) > len(nearest) else ""
    return InputError(f"{path}: no column '{name}'. It has {listed}{more}. Correct {setting}.")
