"""A stream: the files of one table of the mission file, as rows in order of time."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from platmag.arrays import Floats, Ints, Times
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import FilesTable, StreamTable
from platmag.progress import steps
from platmag.streams.clock import NO_TIME, read_clock
from platmag.streams.files import DataFile
from platmag.streams.formats.opening import open_file
from platmag.streams.numbers import required_floats, without_fill
from platmag.times import SECOND_US, tai_to_utc, utc_to_tai

DEFAULT_MAX_GAP_US = 16 * SECOND_US


@dataclass(frozen=True)
class Piece:
    """The rows that one file gives to a window."""

    file: DataFile
    span: slice
    rows: Ints
    """Within `span`."""


@dataclass(frozen=True)
class Window:
    pieces: list[Piece]
    order: Ints
    """Sorts the pieces' rows, end to end, by time. Repeated times keep the files' order."""
    tai_us: Ints


class Stream:
    def __init__(self, mission: Mission, role: str, table: StreamTable) -> None:
        self.mission, self.role, self.table = mission, role, table
        paths = steps(mission.data_files(role, table.files), f"Opening {role}")
        self.files = [open_file(path, table, role) for path in paths]
        self.clocks = [
            read_clock(file, table.time, self.setting("time"), table.fill_values)
            for file in self.files
        ]
        known = [clock[clock != NO_TIME] for clock in self.clocks]
        self.rows_without_time = sum(map(len, self.clocks)) - sum(map(len, known))
        self._extents = [(time.min(), time.max()) if len(time) else (0, -1) for time in known]
        self.start_us, self.end_us = declared_span_us(table)
        wanted = [time[(time >= self.start_us) & (time < self.end_us)] for time in known]
        wanted = [time for time in wanted if len(time)]
        if not wanted:
            keys = "`start` and `end`" if any(map(len, known)) else "`files`"
            raise InputError(f"{mission.path}: [{role}] has no rows. Correct its {keys}.")
        self.first_us = int(min(time.min() for time in wanted))
        self.last_us = int(max(time.max() for time in wanted))
        self.step_us = typical_step_us(wanted)
        own_gap = max(DEFAULT_MAX_GAP_US, self.step_us)
        self.max_gap_us = round(table.max_gap * SECOND_US) if table.max_gap else own_gap

    def setting(self, key: str) -> str:
        return f"`{key}` in [{self.role}]"

    @property
    def first_and_last(self) -> Times:
        return tai_to_utc(np.array([self.first_us, self.last_us]))[0]

    @property
    def span(self) -> str:
        first, last = self.first_and_last.astype("M8[s]")
        return f"{first} to {last}"

    def times_us(self, at_most: int | None = None) -> Ints:
        """The distinct times within `start` and `end`, thinned to about so many."""
        stride = 1 + sum(map(len, self.clocks)) // at_most if at_most else 1
        times = np.sort(np.concatenate([clock[::stride] for clock in self.clocks]), kind="stable")
        times = times[slice(*np.searchsorted(times, [self.start_us, self.end_us]))]
        return times[np.diff(times, prepend=-1) > 0]

    def require(self, columns: list[str], key: str) -> None:
        for file in self.files:
            for column in columns:
                file.require(column, self.setting(key))

    def require_overlap(self, other: "Stream") -> None:
        if self.first_us > other.last_us or self.last_us < other.first_us:
            raise InputError(
                f"{self.mission.path}: [{self.role}] ({self.span}) and [{other.role}] "
                f"({other.span}) do not overlap in time. Correct `files` or `time` in one of them."
            )

    def window(self, start_us: int, end_us: int, *, declared_only: bool = True) -> Window:
        """The rows from start up to end, by default within the table's `start` and `end`."""
        if declared_only:
            start_us, end_us = max(start_us, self.start_us), min(end_us, self.end_us)
        pieces = []
        times: list[Ints] = [np.empty(0, np.int64)]
        for file, clock, (first, last) in zip(self.files, self.clocks, self._extents, strict=True):
            if first >= end_us or last < start_us:
                continue
            rows = np.flatnonzero((clock >= start_us) & (clock < end_us))
            if len(rows):
                pieces.append(Piece(file, slice(int(rows[0]), int(rows[-1]) + 1), rows - rows[0]))
                times.append(clock[rows])
        tai_us = np.concatenate(times)
        order = np.argsort(tai_us, kind="stable")
        return Window(pieces, order, tai_us[order])

    def numbers(self, window: Window, columns: list[str]) -> Floats:
        """Shape (rows, columns); NaN where a cell is empty or holds a fill value."""
        blocks: list[Floats] = [np.empty((0, len(columns)))]
        for piece in window.pieces:
            names = [piece.file.require(column, f"[{self.role}]") for column in columns]
            table = piece.file.read(list(dict.fromkeys(names)), piece.span)
            values = [required_floats(table[name], piece.file.path, name) for name in names]
            blocks.append(np.stack(values, axis=1)[piece.rows])
        return self.without_fill(np.concatenate(blocks)[window.order])

    def without_fill(self, values: Floats) -> Floats:
        return without_fill(values, self.table.fill_values)


def typical_step_us(clocks: list[Ints]) -> int:
    """The median time between samples, or 0 if no clock has two."""
    intervals: Ints = np.concatenate([np.diff(np.sort(clock[:100_000])) for clock in clocks])
    intervals = intervals[intervals > 0]
    return int(np.median(intervals)) if len(intervals) else 0


def declared_span_us(table: FilesTable) -> tuple[int, int]:
    return _tai(table.start, 0), _tai(table.end, 2**62)


def _tai(time: datetime | None, default: int) -> int:
    return int(utc_to_tai(np.array([time], "M8[us]"))[0]) if time else default
