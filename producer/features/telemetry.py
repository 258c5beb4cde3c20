"""All housekeeping streams of a mission, one-hot encoded."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from platmag.arrays import Floats, Ints
from platmag.errors import InputError
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.producer.features.feature import Feature, FeatureValues, Source
from platmag.streams.channel import Continuous, States, Unusable
from platmag.streams.files import MAX_COLUMNS
from platmag.streams.housekeeping import MAX_NUMBERED_STATES, HousekeepingReader
from platmag.streams.stream import Stream


class Telemetry:
    def __init__(self, mission: Mission, magnetometers: Stream, scratch: Path) -> None:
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
        self._scratch = scratch
        self._spilled: dict[str, Path] = {}

    def source(self, stream: str, column: str, state: str | float | None = None) -> Source:
        name = f"{column} ({stream})" if self._uses[column] > 1 else column
        if state is not None:
            name = f"{name}={state}" if isinstance(state, str) else f"{name}={state:.15g}"
        return Source(name, stream, column, state)

    def sources(self, stream: str, column: str, channel: Continuous | States) -> list[Source]:
        """Text gives a feature for each state. Numbered states give those and the number too."""
        if isinstance(channel, States) and channel.labels is not None:
            return [self.source(stream, column, label) for label in channel.labels]
        levels = np.unique(channel.values).tolist() if isinstance(channel, States) else []
        states = levels if 2 < len(levels) <= MAX_NUMBERED_STATES else []
        return [self.source(stream, column, state) for state in [None, *states]]

    def spill(self, features: list[Feature], tai_us: Ints) -> None:
        """Put features on all the mission's times, on disk, for `load`."""
        for feature, values in self._evaluate(
            [f for f in features if f.name not in self._spilled], tai_us
        ):
            path = self._spilled[feature.name] = self._scratch / f"feature_{len(self._spilled)}.npy"
            np.save(path, feature.scaling.standardise(values))

    def load(self, features: list[Feature], rows: slice) -> FeatureValues:
        values = np.empty((len(features), rows.stop - rows.start), np.float32)
        for feature, row in zip(features, values, strict=True):
            row[:] = np.load(self._spilled[feature.name], mmap_mode="r")[rows]
        return FeatureValues.of(features, values)

    def _evaluate(self, features: list[Feature], tai_us: Ints) -> Iterator[tuple[Feature, Floats]]:
        for stream, reader in self.readers.items():
            wanted = [feature for feature in features if feature.source.stream == stream]
            columns = list(dict.fromkeys(feature.source.column for feature in wanted))
            for column, channel in reader.channels(columns):
                assert not isinstance(channel, Unusable)
                values = channel.at(tai_us)
                for feature in wanted:
                    if feature.source.column == column:
                        yield feature, encode(feature.source, channel, values)


def encode(source: Source, channel: Continuous | States, values: Floats) -> Floats:
    """A feature's values from its column's."""
    state = source.state
    if state is None:
        return values
    if isinstance(state, str):
        labels = channel.labels if isinstance(channel, States) else None
        state = labels.index(state) if labels and state in labels else np.nan
    return np.where(np.isnan(values), np.nan, values == state)
