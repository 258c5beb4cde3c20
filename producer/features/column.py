"""One housekeeping column, and the features that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Floats, Ints, evenly
from platmag.producer.features.feature import FeatureSource, Filling, Scaling
from platmag.producer.features.memory import History
from platmag.streams.channel import Continuous, States
from platmag.streams.housekeeping import MAX_TEXT_STATES
from platmag.streams.states import changes, few_levels

_MOST_SPELLS = 1000


@dataclass(frozen=True)
class HousekeepingColumn:
    """A channel, read at the times that the shifts call for."""

    channel: Continuous | States
    group: str | None
    lookup_us: int

    def at(self, tai_us: Ints) -> Floats:
        return self.channel.at(tai_us + self.lookup_us if self.lookup_us else tai_us)

    def features(
        self, sources: list[FeatureSource], tai_us: Ints
    ) -> Iterator[tuple[FeatureSource, Floats]]:
        values, histories = self.at(tai_us), {}
        for source in sources:
            if not source.memory:
                yield source, encode(source, self.labels, values)
                continue
            if source.state not in histories:
                samples = encode(source, self.labels, self.channel.values)
                if isinstance(self.channel, Continuous) and (known := np.isfinite(samples)).any():
                    samples = np.where(
                        Scaling.of(samples[known]).glitches(samples), np.nan, samples
                    )
                histories[source.state] = History(self.channel, samples, tai_us + self.lookup_us)
            yield (
                source,
                np.where(np.isnan(values), np.nan, histories[source.state].of(source.memory)),
            )

    @property
    def filling(self) -> Filling:
        return Filling(isinstance(self.channel, States), self.channel.max_gap_us)

    def filled_as(self, trained: Filling | None) -> "HousekeepingColumn":
        """A few days of a column can look like another kind than the whole mission did."""
        samples = self.channel.tai_us, self.channel.values
        if not trained or trained.is_like(self.filling):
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
        spells = (evenly(np.flatnonzero(level == each), _MOST_SPELLS) for each in rare)
        return [np.column_stack([edges[own], edges[own + 1]]).astype(float) for own in spells]


def encode(source: FeatureSource, labels: list[str] | None, values: Floats) -> Floats:
    """A feature's values from its column's."""
    states = source.seen or (() if source.state is None else (source.state,))
    if not states:  # text here, under a calibration from days when this column held numbers
        return values if labels is None else np.full(len(values), np.nan)
    codes = {label.casefold(): code for code, label in enumerate(labels or [])}
    wanted = [
        codes.get(state.casefold(), np.nan) if isinstance(state, str) else state for state in states
    ]
    return np.where(np.isnan(values), np.nan, np.isin(values, wanted, invert=bool(source.seen)))
