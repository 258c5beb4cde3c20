"""A housekeeping stream's columns, read a few at a time so that no step holds the whole table."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
import pyarrow as pa

from platmag.arrays import Floats
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.streams.channel import Channel, Continuous, States, Unusable
from platmag.streams.files import missing_column, plain_name
from platmag.streams.numbers import as_floats, is_numeric, is_text, read_numbers, spellings
from platmag.streams.patterns import matches_any
from platmag.streams.states import are_states, few_levels, logged_on_change
from platmag.streams.stream import Stream
from platmag.streams.timeline import Timelines
from platmag.times import SECOND_US

MAX_TEXT_STATES = 64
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
        for key, patterns in (
            ("columns", table.columns or []),
            ("exclude", _plain_names(table.exclude)),
            ("force", _plain_names(table.force)),
        ):
            for pattern in patterns:
                if not any(matches_any(column, [pattern]) for column in offered):
                    path = self.stream.files[0].path
                    raise missing_column(path, pattern, offered, self.stream.setting(key))
        claimed = self._claimed_columns(mission)
        offered = [column for column in offered if plain_name(column) not in claimed]
        if table.columns is not None:
            offered = [column for column in offered if matches_any(column, table.columns)]
        else:
            elsewhere = self._named_by(mission)
            offered = [column for column in offered if not matches_any(column, elsewhere)]
        self.excluded = [column for column in offered if matches_any(column, table.exclude)]
        self.columns = [column for column in offered if not matches_any(column, table.exclude)]
        self.forced = {column for column in offered if matches_any(column, table.force)}
        self._require_forced_in_use()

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

    def _require_forced_in_use(self) -> None:
        path, role = self.stream.mission.path, self.stream.role
        if both := [name for name in self.excluded if name in self.forced]:
            raise InputError(
                f"{path}: '{both[0]}' is in both `exclude` and `force` of [{role}]. "
                "Take it out of one."
            )
        for name in _plain_names(self._table.force):
            if not any(matches_any(column, [name]) for column in self.forced):
                raise InputError(
                    f"{path}: '{name}' is in `force` of [{role}], but that table does not offer "
                    "it: `columns` leaves it out, or it has another role. Take it out of `force`."
                )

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
        declared, continuous = (
            matches_any(name, each) for each in (self._table.states, self._table.continuous)
        )
        if declared and continuous:
            raise InputError(
                f"{self.stream.mission.path}: '{name}' is in both `states` and `continuous` of "
                f"[{self.stream.role}]. Take it out of one."
            )
        decoded = self._values(parts)
        if decoded is None:
            return Unusable(f"text with more than {MAX_TEXT_STATES} states")
        timeline = self._timelines.of(decoded[0])
        values, labels, regular = decoded[0][timeline.rows], decoded[1], timeline.regular
        inferred = not continuous and (timeline.sporadic or are_states(values, regular=regular))
        if not (labels or declared or inferred):
            return Continuous(timeline.tai_us, values, timeline.max_gap_us, timeline.memory)
        holds = declared or logged_on_change(values, regular=regular)
        max_gap_us = None if holds else max(timeline.max_gap_us, timeline.step_us)
        return States(timeline.tai_us, values, labels, max_gap_us, timeline.memory)

    def _values(self, parts: list[pa.ChunkedArray]) -> tuple[Floats, list[str] | None] | None:
        """Numbers, or places among labels. None for text of too many states."""
        if not any(map(is_text, parts)):
            numbers = [as_floats(part) for part in parts]
            return self.stream.without_fill(
                numbers[0] if len(parts) == 1 else np.concatenate(numbers)
            ), None
        chunks = [chunk for part in parts for chunk in part.cast(pa.string()).chunks]
        distinct, places = spellings(pa.chunked_array(chunks, pa.string()))
        values, is_word = read_numbers(distinct)
        values, cells = (
            self.stream.without_fill(values),
            np.bincount(places, minlength=len(distinct)),
        )
        # A few words among many measurements are error messages, not states.
        words, measured = cells[is_word].sum(), cells[np.isfinite(values)].sum()
        if not words or (measured >= words and _are_measurements(values)):
            return values[places], None
        if len(distinct) > 4 * MAX_TEXT_STATES:
            return None
        by_plain: dict[str, str] = {}
        for spelling in sorted(filter(None, distinct.to_pylist())):
            by_plain.setdefault(spelling.casefold(), spelling)
        keys = sorted(by_plain)
        codes = [keys.index(each.casefold()) if each else np.nan for each in distinct.to_pylist()]
        labels = [by_plain[key] for key in keys]
        return (np.array(codes, float)[places], labels) if len(keys) <= MAX_TEXT_STATES else None


def _plain_names(patterns: list[str]) -> list[str]:
    """A pattern may match nothing, but a plain name that matches nothing is a slip."""
    return [name for name in patterns if not set(name) & set("*?[")]


def _are_measurements(distinct: Floats) -> bool:
    levels = few_levels(distinct)
    return levels is None or (len(levels) > 2 and bool((levels % 1).any()))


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
