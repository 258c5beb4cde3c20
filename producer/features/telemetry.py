"""All housekeeping streams of a mission, as columns on any times."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.producer.calibration.data import spread
from platmag.producer.features.feature import Filling, Source
from platmag.producer.shifts import Shifts
from platmag.streams.channel import Continuous, States, Unusable
from platmag.streams.files import MAX_COLUMNS, plain_name
from platmag.streams.housekeeping import MAX_TEXT_STATES, HousekeepingReader
from platmag.streams.patterns import matches_any
from platmag.streams.states import changes, few_levels
from platmag.streams.stream import Stream

_COLUMNS_PER_TASK = 32
_MOST_SPELLS = 1000


@dataclass(frozen=True)
class Batch:
    """Columns that one task reads."""

    stream: str
    columns: list[str]


@dataclass(frozen=True)
class Column:
    """A channel, read at the times that the shifts call for."""

    channel: Continuous | States
    group: str | None
    lookup_us: int

    def at(self, tai_us: Ints) -> Floats:
        return self.channel.at(tai_us + self.lookup_us if self.lookup_us else tai_us)

    @property
    def filling(self) -> Filling:
        return Filling(isinstance(self.channel, States), self.channel.max_gap_us)

    def filled_as(self, trained: Filling | None) -> "Column":
        """A few days of a column can look like another kind than the whole mission did."""
        own, samples = self.filling, (self.channel.tai_us, self.channel.values)
        if not trained or (own.last_value, not own.max_gap_us) == (
            trained.last_value,
            not trained.max_gap_us,
        ):
            return self
        if trained.last_value or self.labels or not trained.max_gap_us:
            return replace(self, channel=States(*samples, self.labels, trained.max_gap_us))
        return replace(self, channel=Continuous(*samples, trained.max_gap_us))

    @property
    def discrete(self) -> bool:
        return isinstance(self.channel, States) and bool(
            self.labels or few_levels(self.channel.values) is not None
        )

    @property
    def labels(self) -> list[str] | None:
        return self.channel.labels if isinstance(self.channel, States) else None

    @property
    def states(self) -> list[str | float | None]:
        """One for each feature: text is one-hot; numbered states are, besides the number (None)."""
        if self.labels is not None:
            return list(self.labels)
        levels = few_levels(self.channel.values) if isinstance(self.channel, States) else None
        return [None, *(levels.tolist() if levels is not None and len(levels) > 2 else [])]

    def rare_spells(self, share: float) -> list[Floats]:
        """For each state that holds for less than this share of the time: (spells, 2) in TAI."""
        if not isinstance(self.channel, States) or not len(self.channel.values):
            return []
        starts = changes(self.channel.values)
        edges = np.append(self.channel.tai_us[starts], self.channel.tai_us[-1] + 1) - self.lookup_us
        levels, level = np.unique(self.channel.values[starts], return_inverse=True)
        if len(levels) > MAX_TEXT_STATES:
            return []
        rare = np.flatnonzero(np.bincount(level, np.diff(edges)) < share * (edges[-1] - edges[0]))
        spells = (spread(np.flatnonzero(level == each), _MOST_SPELLS) for each in rare)
        return [np.column_stack([edges[own], edges[own + 1]]).astype(float) for own in spells]


def encode(source: Source, labels: list[str] | None, values: Floats) -> Floats:
    """A feature's values from its column's."""
    states = source.seen or (() if source.state is None else (source.state,))
    if not states:  # text here, under a calibration from days when this column held numbers
        return values if labels is None else np.full(len(values), np.nan)
    codes = {label.casefold(): code for code, label in enumerate(labels or [])}
    wanted = [
        codes.get(state.casefold(), np.nan) if isinstance(state, str) else state for state in states
    ]
    return np.where(np.isnan(values), np.nan, np.isin(values, wanted, invert=bool(source.seen)))


class Telemetry:
    def __init__(self, mission: Mission, magnetometers: Stream) -> None:
        self._mission = mission
        self.readers = {
            role: HousekeepingReader(mission, role, table)
            for role, table in mission.settings.streams.items()
            if isinstance(table, Housekeeping)
        }
        for reader in self.readers.values():
            reader.require_overlap(magnetometers)
        self._uses = Counter(name for reader in self.readers.values() for name in reader.columns)
        self.column_count = self._uses.total()
        if self.column_count > MAX_COLUMNS:
            raise InputError(
                f"{mission.path}: {self.column_count:,} housekeeping columns; the limit is "
                f"{MAX_COLUMNS:,}. Narrow them with `columns` or `exclude`."
            )
        groups, temperatures = mission.settings.groups, mission.settings.analytic.temperatures
        self._named = {f"`{group}` in [groups]": patterns for group, patterns in groups.items()}
        self._named["`temperatures` in [analytic]"] = temperatures
        for setting, patterns in self._named.items():
            for pattern in patterns:
                if not any(matches_any(column, [pattern]) for column in self._uses):
                    raise InputError(
                        f"{mission.path}: no housekeeping column in use matches '{pattern}'. "
                        f"Correct {setting}."
                    )

    def source(self, stream: str, column: str, state: str | float | None = None) -> Source:
        name = f"{column} ({stream})" if self._uses[column] > 1 else column
        if state is not None:
            name = f"{name}={state}" if isinstance(state, str) else f"{name}={state:.15g}"
        return Source(name, stream, column, state)

    def batches(self, sources: list[Source] | None = None) -> list[Batch]:
        """Of these sources' columns, or of all."""
        offered = {stream: reader.columns for stream, reader in self.readers.items()}
        if sources is None:
            # Named columns come first, so that of duplicates the named one is kept.
            named = [each for patterns in self._named.values() for each in patterns]
            wanted = [
                (stream, [name for name in columns if matches_any(name, named) == first])
                for first in (True, False)
                for stream, columns in offered.items()
            ]
        else:
            self._require(sources, offered)
            wanted = [
                (stream, list(dict.fromkeys(s.column for s in sources if s.stream == stream)))
                for stream in offered
            ]
        return [
            Batch(stream, columns[first : first + _COLUMNS_PER_TASK])
            for stream, columns in wanted
            for first in range(0, len(columns), _COLUMNS_PER_TASK)
        ]

    def read(self, batch: Batch, shifts: Shifts) -> Iterator[tuple[str, Column | Unusable]]:
        for name, channel in self.readers[batch.stream].channels(batch.columns):
            if isinstance(channel, Unusable):
                yield name, channel
            else:
                yield name, self._shifted(batch.stream, name, channel, shifts)

    def evaluate(
        self, batch: Batch, sources: list[Source], tai_us: Ints, shifts: Shifts
    ) -> Iterator[tuple[Source, Floats, str | None]]:
        """Each of the batch's sources, with its values and the group that it shifts with."""
        for name, column in self.read(batch, shifts):
            if isinstance(column, Unusable):
                raise InputError(
                    f"{self._mission.path}: the calibration uses '{name}' of [{batch.stream}], "
                    f"which here is {column.reason}. Give files like those that it was trained on."
                )
            own = [each for each in sources if (each.stream, each.column) == (batch.stream, name)]
            column = self._shifted(
                batch.stream, name, column.filled_as(own[0].filling).channel, shifts
            )
            values = column.at(tai_us)
            for source in own:
                yield source, encode(source, column.labels, values), column.group

    def _shifted(
        self, stream: str, name: str, channel: Continuous | States, shifts: Shifts
    ) -> Column:
        group = shifts.group_of(stream, name, continuous=isinstance(channel, Continuous))
        return Column(channel, group, shifts.lookup_us(group))

    def _require(self, sources: list[Source], offered: dict[str, list[str]]) -> None:
        known = {(stream, plain_name(name)) for stream, names in offered.items() for name in names}
        for source in sources:
            if (source.stream, plain_name(source.column)) not in known:
                raise InputError(
                    f"{self._mission.path}: the calibration uses '{source.column}' of "
                    f"[{source.stream}], which this mission file does not offer. Give the same "
                    "housekeeping tables, in the same order, as it was trained on."
                )
