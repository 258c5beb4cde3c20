"""All housekeeping streams of a mission, as columns on any times."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.producer.features.column import HousekeepingColumn, encode
from platmag.producer.features.feature import Feature, FeatureSource
from platmag.producer.preparation.shifts import Shifts
from platmag.streams.channel import Channel, Continuous, States, Unusable
from platmag.streams.files import MAX_COLUMNS, plain_name
from platmag.streams.housekeeping import HousekeepingReader
from platmag.streams.patterns import matches_any
from platmag.streams.stream import Stream

_COLUMNS_PER_TASK = 32


@dataclass(frozen=True)
class Batch:
    """Columns that one task reads."""

    stream: str
    columns: list[str]


class ColumnReader(Protocol):
    columns: list[str]
    excluded: list[str]
    forced: set[str]

    def channels(self, columns: list[str]) -> Iterator[tuple[str, Channel]]: ...


class Telemetry:
    def __init__(
        self, origin: str, readers: Mapping[str, ColumnReader], named: dict[str, list[str]]
    ) -> None:
        """`origin` starts each message. `named` has the patterns of each setting."""
        self._origin, self.readers, self._named = origin, readers, named
        self._uses = Counter(name for reader in self.readers.values() for name in reader.columns)
        self._known = {
            (stream, plain_name(name)) for stream, each in readers.items() for name in each.columns
        }
        self.column_count = self._uses.total()
        if self.column_count > MAX_COLUMNS:
            raise InputError(
                f"{origin}: {self.column_count:,} housekeeping columns; the limit is "
                f"{MAX_COLUMNS:,}. Narrow them with `columns` or `exclude`."
            )
        for setting, patterns in self._named.items():
            for pattern in patterns:
                if not any(matches_any(column, [pattern]) for column in self._uses):
                    raise InputError(
                        f"{origin}: no housekeeping column in use matches '{pattern}'. "
                        f"Correct {setting}."
                    )

    @staticmethod
    def of(mission: Mission, magnetometers: Stream) -> "Telemetry":
        readers = {
            role: HousekeepingReader(mission, role, table)
            for role, table in mission.settings.streams.items()
            if isinstance(table, Housekeeping)
        }
        for reader in readers.values():
            reader.require_overlap(magnetometers)
        named = {f"`{group}` in [groups]": own for group, own in mission.settings.groups.items()}
        named["`temperatures` in [analytic]"] = mission.settings.analytic.temperatures
        return Telemetry(str(mission.path), readers, named)

    def source(self, stream: str, column: str, state: str | float | None = None) -> FeatureSource:
        name = f"{column} ({stream})" if self._uses[column] > 1 else column
        if state is not None:
            name = f"{name}={state}" if isinstance(state, str) else f"{name}={state:.15g}"
        return FeatureSource(name, stream, column, state)

    def batches(self, sources: list[FeatureSource] | None = None) -> list[Batch]:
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
            self._require(sources)
            wanted = [
                (stream, list(dict.fromkeys(s.column for s in sources if s.stream == stream)))
                for stream in offered
            ]
        return [
            Batch(stream, columns[first : first + _COLUMNS_PER_TASK])
            for stream, columns in wanted
            for first in range(0, len(columns), _COLUMNS_PER_TASK)
        ]

    def read(
        self, batch: Batch, shifts: Shifts
    ) -> Iterator[tuple[str, HousekeepingColumn | Unusable]]:
        for name, channel in self.readers[batch.stream].channels(batch.columns):
            if isinstance(channel, Unusable):
                yield name, channel
            else:
                yield name, self._shifted(batch.stream, name, channel, shifts)

    def evaluate(
        self, batch: Batch, sources: list[FeatureSource], tai_us: Ints, shifts: Shifts
    ) -> Iterator[tuple[FeatureSource, Floats, str | None]]:
        """Each of the batch's sources, with its values and the group that it shifts with."""
        for name, column in self.read(batch, shifts):
            if isinstance(column, Unusable):
                raise InputError(
                    f"{self._origin}: the calibration uses '{name}' of [{batch.stream}], "
                    f"which here is {column.reason}. Give files like those that it was trained on."
                )
            own = [each for each in sources if (each.stream, each.column) == (batch.stream, name)]
            column = self._shifted(
                batch.stream, name, column.filled_as(own[0].filling).channel, shifts
            )
            for source, values in column.features(own, tai_us):
                yield source, values, column.group

    def evaluate_all(
        self, sources: list[FeatureSource], tai_us: Ints, shifts: Shifts
    ) -> Iterator[tuple[FeatureSource, Floats, str | None]]:
        for batch in self.batches(sources):
            yield from self.evaluate(batch, sources, tai_us, shifts)

    def departing(self, batch: Batch, watched: list[Feature]) -> list[Feature]:
        """Those of the batch that are not zero throughout. One that is now unusable is not."""
        by_column = {
            each.source.column: each for each in watched if each.source.stream == batch.stream
        }
        return [
            feature
            for name, column in self.read(batch, Shifts())
            if not isinstance(column, Unusable)
            and (feature := by_column[name])
            and np.any(
                np.abs(
                    encode(feature.source, column.labels, column.channel.values)
                    - feature.scaling.mean
                )
                > 0
            )
        ]

    def offers(self, source: FeatureSource) -> bool:
        return (source.stream, plain_name(source.column)) in self._known

    def _shifted(
        self, stream: str, name: str, channel: Continuous | States, shifts: Shifts
    ) -> HousekeepingColumn:
        group = shifts.group_of(stream, name, continuous=isinstance(channel, Continuous))
        return HousekeepingColumn(channel, group, shifts.lookup_us(group))

    def _require(self, sources: list[FeatureSource]) -> None:
        for source in sources:
            if not self.offers(source):
                raise InputError(
                    f"{self._origin}: the calibration uses '{source.column}' of "
                    f"[{source.stream}], which this mission file does not offer. Give the same "
                    "housekeeping tables, in the same order, as it was trained on."
                )
