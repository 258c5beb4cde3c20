"""A housekeeping stream's columns, read a few at a time so that no step holds the whole table."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.streams.channel import Channel, Continuous, States, Unusable
from platmag.streams.files import missing_column, plain_name
from platmag.streams.numbers import is_numeric, is_text, to_floats
from platmag.streams.stream import Stream
from platmag.streams.timeline import Timelines
from platmag.times import SECOND_US

MAX_TEXT_STATES = 64
MAX_NUMBERED_STATES = 16
_LONGEST_IDLE_US = 31 * 86_400 * SECOND_US
_CELLS_PER_READ = 40_000_000


class HousekeepingReader:
    def __init__(self, mission: Mission, role: str, table: Housekeeping) -> None:
        self.stream = Stream(mission, role, table)
        self._table = table
        self._window = self.stream.window(0, 2**62)
        self._timelines = Timelines(self.stream, self._window)
        self._clocks = {name for file in self.stream.files for name in file.countings}
        offered = self._all_columns()
        for pattern in table.columns or []:
            if not any(_matches(column, [pattern]) for column in offered):
                path = self.stream.files[0].path
                raise missing_column(path, pattern, offered, self.stream.setting("columns"))
        claimed = self._claimed_columns(mission)
        offered = [column for column in offered if plain_name(column) not in claimed]
        if table.columns is not None:
            offered = [column for column in offered if _matches(column, table.columns)]
        else:
            offered = [
                column for column in offered if not _matches(column, self._named_by(mission))
            ]
        self.excluded = [column for column in offered if _matches(column, table.exclude)]
        self.columns = [column for column in offered if not _matches(column, table.exclude)]

    def require_overlap(self, magnetometers: Stream) -> None:
        """States that are logged only on change may all have been set shortly before."""
        idle_us = magnetometers.first_us - self.stream.last_us
        channels = (channel for _, channel in self.channels(self.columns))
        if not (0 < idle_us < _LONGEST_IDLE_US and all(isinstance(c, States) for c in channels)):
            self.stream.require_overlap(magnetometers)

    def channels(self, columns: list[str]) -> Iterator[tuple[str, Channel]]:
        batch_size = max(1, _CELLS_PER_READ // len(self._window.order))
        for first in range(0, len(columns), batch_size):
            batch = self._read(columns[first : first + batch_size])
            for name in list(batch):
                yield name, self._channel(name, batch.pop(name))

    def _all_columns(self) -> list[str]:
        """Each column that any file has, as it was first spelled."""
        distinct = set().union(*(file.case_matters for file in self.stream.files))
        spellings: dict[str, str] = {}
        for column in dict.fromkeys(name for file in self.stream.files for name in file.columns):
            plain = plain_name(column)
            spellings.setdefault(column if plain in distinct else plain, column)
        return list(spellings.values())

    def _shares_files(self, mission: Mission, role: str) -> bool:
        files = mission.data_files(role, mission.settings.streams[role].files)
        return not {file.path for file in self.stream.files}.isdisjoint(files)

    def _claimed_columns(self, mission: Mission) -> set[str]:
        return {
            plain_name(column)
            for role, table in mission.settings.streams.items()
            if self._shares_files(mission, role)
            for column in table.claimed_columns
        }

    def _named_by(self, mission: Mission) -> list[str]:
        """The `columns` of the other housekeeping tables that read the same files."""
        return [
            pattern
            for role, table in mission.settings.streams.items()
            if isinstance(table, Housekeeping) and self._shares_files(mission, role)
            for pattern in table.columns or []
        ]

    def _read(self, columns: list[str]) -> dict[str, list[pa.ChunkedArray]]:
        parts: dict[str, list[pa.ChunkedArray]] = {column: [] for column in columns}
        for piece in self._window.pieces:
            found = {column: name for column in columns if (name := piece.file.find(column))}
            table = piece.file.read(list(dict.fromkeys(found.values())), piece.span)
            if found and len(piece.rows) < table.num_rows:
                table = table.take(piece.rows)
            absent = pa.chunked_array([pa.nulls(len(piece.rows))])
            for column in columns:
                parts[column].append(table[found[column]] if column in found else absent)
        return {column: _joined(found) for column, found in parts.items()}

    def _channel(self, name: str, parts: list[pa.ChunkedArray]) -> Channel:
        for part in parts:
            if pa.types.is_temporal(part.type) or name in self._clocks:
                return Unusable("time")
            if not (is_numeric(part) or is_text(part)):
                return Unusable(f"neither numbers nor text ({part.type})")
        numbers, words = zip(*map(to_floats, parts), strict=True)
        values = self.stream.without_fill(np.concatenate(numbers))
        # A few words among many measurements are error messages, not states.
        if sum(map(len, words)) and (
            np.isfinite(values).sum() < sum(map(len, words)) or _are_states(values)
        ):
            return self._text_states(parts)
        timeline = self._timelines.of(values)
        values = values[timeline.rows]
        declared = _matches(name, self._table.states), _matches(name, self._table.continuous)
        if all(declared):
            raise InputError(
                f"{self.stream.mission.path}: '{name}' is in both `states` and `continuous` of "
                f"[{self.stream.role}]. Take it out of one."
            )
        if declared[0] or (not declared[1] and _are_states(values)):
            return States(timeline.tai_us, values)
        return Continuous(timeline.tai_us, values, timeline.max_gap_us, timeline.memory)

    def _text_states(self, parts: list[pa.ChunkedArray]) -> Channel:
        chunks = [chunk for part in parts for chunk in part.cast(pa.string()).chunks]
        text = pc.utf8_trim_whitespace(pa.chunked_array(chunks, pa.string()))
        spellings = pc.unique(text).drop_null()
        if len(spellings) > 4 * MAX_TEXT_STATES:
            return Unusable(f"text with more than {MAX_TEXT_STATES} states")
        by_plain: dict[str, str] = {}
        for spelling in sorted(spellings.to_pylist()):
            by_plain.setdefault(spelling.casefold(), spelling)
        by_plain.pop("", None)
        if len(by_plain) > MAX_TEXT_STATES:
            return Unusable(f"text with more than {MAX_TEXT_STATES} states")
        keys = sorted(by_plain)
        plain = [spelling.casefold() for spelling in spellings.to_pylist()]
        codes = np.array([keys.index(key) if key else np.nan for key in [*plain, ""]])
        values = codes[pc.index_in(text, spellings).fill_null(len(plain)).to_numpy()]
        timeline = self._timelines.of(values)
        return States(timeline.tai_us, values[timeline.rows], [by_plain[key] for key in keys])


def _matches(column: str, patterns: list[str]) -> bool:
    plain = plain_name(column)
    return any(plain == each or fnmatchcase(plain, each) for each in map(plain_name, patterns))


def _joined(parts: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
    """Neighbours of one type as one part: a mission may have thousands of files."""
    return [
        _decoded(pa.chunked_array([chunk for part in run for chunk in part.chunks], kind))
        for kind, run in groupby(parts, lambda part: part.type)
    ]


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column


def _are_states(values: Floats) -> bool:
    """Two levels, or a few whole numbers."""
    for sample in (values[:: max(1, len(values) // 1000)], values):
        levels = np.unique(sample[np.isfinite(sample)], sorted=False)
        if len(levels) > 2 and (len(levels) > MAX_NUMBERED_STATES or (levels % 1).any()):
            return False
    return True
