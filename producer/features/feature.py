"""A feature: one number for each row, made from one housekeeping column."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.ndimage import median_filter

from platmag.arrays import Bools, Floats, Ints
from platmag.producer.features.memory import Memory

# Training's range is taken between these quantiles, so that a glitch does not stretch it.
_RANGE_QUANTILES = (0.001, 0.999)
_FAR_IN_RANGES = 3.0
_LONGEST_GLITCH = 4
"""In samples, as telemetry is spoilt by the packet."""


@dataclass(frozen=True)
class Filling:
    """How a column is read between its samples. Other days of it must be read alike."""

    last_value: bool
    max_gap_us: int | None

    def is_like(self, other: "Filling") -> bool:
        """The length of the gap may differ, as the rate of sampling may."""
        both_or_neither_hold = (self.max_gap_us is None) == (other.max_gap_us is None)
        return self.last_value == other.last_value and both_or_neither_hold


@dataclass(frozen=True)
class FeatureSource:
    name: str
    stream: str
    column: str
    state: str | float | None = None
    """If given, the feature is 1 in this state of the column and 0 in the others."""
    seen: tuple[str | float, ...] = ()
    """If given, the feature is 1 in any state but these. It only serves to flag such rows."""
    filling: Filling | None = None
    memory: Memory | None = None


@dataclass(frozen=True)
class Scaling:
    mean: float
    std: float
    lowest: float
    highest: float
    """Values beyond `lowest` and `highest` are far outside what training saw, and are clipped."""

    @staticmethod
    def of(known: Floats, *, whole_range: bool = False) -> "Scaling":
        low, high = np.quantile(known[:: max(1, len(known) // 20_000)], _RANGE_QUANTILES)
        if low == high or whole_range:
            low, high = known.min(), known.max()
        margin = _FAR_IN_RANGES * (high - low)
        clipped = np.clip(known, low - margin, high + margin)
        return Scaling(*map(float, (clipped.mean(), clipped.std(), low - margin, high + margin)))

    def glitches(self, values: Floats) -> Bools:
        """Brief leaps far outside the range, which a memory would carry into sound rows."""
        far = (values < self.lowest) | (values > self.highest)
        return (
            far & ~median_filter(far, 2 * _LONGEST_GLITCH + 1, mode="mirror") if far.any() else far
        )

    def standardise(self, values: Floats) -> Floats:
        return ((values - self.mean) / self.std).astype(np.float32)


@dataclass(frozen=True)
class Feature:
    source: FeatureSource
    scaling: Scaling

    @property
    def name(self) -> str:
        return self.source.name

    @staticmethod
    def of_unseen_states(column: FeatureSource, seen: tuple[str | float, ...]) -> "Feature":
        """Far outside its range wherever it is 1."""
        source = replace(column, name=f"{column.name} in an unseen state", seen=seen)
        return Feature(source, Scaling(mean=0, std=1, lowest=0, highest=0))

    @staticmethod
    def of_departures(column: FeatureSource, constant: str | float) -> "Feature":
        """Zero wherever a column has the one value that training saw."""
        if isinstance(constant, str):
            column, constant = replace(column, seen=(constant,)), 0
        return Feature(column, Scaling(mean=constant, std=1, lowest=-1e30, highest=1e30))


@dataclass(frozen=True)
class FeatureValues:
    """Standardised values, shape (features, rows), with the mean (0) where one was missing."""

    names: list[str]
    values: Floats
    filled: dict[str, Bools]
    """For the features that have gaps."""
    far: dict[str, Bools]
    """For the features that have values far outside training's range."""

    @staticmethod
    def of(features: list[Feature], standardised: Floats) -> "FeatureValues":
        """Fills and clips `standardised` in place."""
        filled, far = {}, {}
        for feature, values in zip(features, standardised, strict=True):
            scaling = feature.scaling
            lowest, highest = scaling.standardise(np.array([scaling.lowest, scaling.highest]))
            missing, outside = np.isnan(values), (values < lowest) | (values > highest)
            if missing.any():
                filled[feature.name] = missing
                values[missing] = 0
            if outside.any():
                far[feature.name] = outside
                np.clip(values, lowest, highest, out=values)
        return FeatureValues([feature.name for feature in features], standardised, filled, far)

    def __getitem__(self, name: str) -> Floats:
        values: Floats = self.values[self._position[name]]
        return values

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def select(self, names: list[str]) -> "FeatureValues":
        positions = [self._position[name] for name in names]
        leading = positions == list(range(len(names)))
        return FeatureValues(
            names,
            self.values[: len(names)] if leading else self.values[positions],
            {name: self.filled[name] for name in names if name in self.filled},
            {name: self.far[name] for name in names if name in self.far},
        )

    def on(self, rows: Bools | Ints) -> "FeatureValues":
        numbers = np.flatnonzero(rows) if rows.dtype == bool else rows
        values = np.empty((len(self.values), len(numbers)), self.values.dtype)
        for taken, own in zip(values, self.values, strict=True):
            taken[:] = own[numbers]
        return FeatureValues(
            self.names,
            values,
            {name: mask[rows] for name, mask in self.filled.items()},
            {name: mask[rows] for name, mask in self.far.items()},
        )

    def copy(self) -> "FeatureValues":
        return replace(self, values=self.values.copy())

    def updated(self, other: "FeatureValues") -> "FeatureValues":
        """With the other's features added, or written over these in place."""
        is_new = np.array([name not in self._position for name in other.names], bool)
        for name, values in zip(other.names, other.values, strict=True):
            if name in self._position:
                self[name][:] = values
        filled, far = (
            {name: mask for name, mask in ours.items() if name not in other.names} | theirs
            for ours, theirs in ((self.filled, other.filled), (self.far, other.far))
        )
        values = (
            np.concatenate([self.values, other.values[is_new]]) if is_new.any() else self.values
        )
        return FeatureValues(list(dict.fromkeys(self.names + other.names)), values, filled, far)

    def shrunk(self, rows: Bools) -> "FeatureValues":
        """As `on`, but within the same memory, which leaves this object unusable."""
        kept = self.values[:, : rows.sum()]
        for shorter, values in zip(kept, self.values, strict=True):
            shorter[:] = values[rows]
        masks = replace(self, values=self.values[:0]).on(rows)
        return replace(masks, values=kept)

    def any_filled(self) -> Bools:
        return self._any(self.filled)

    def any_far(self) -> Bools:
        return self._any(self.far)

    def _any(self, masks: dict[str, Bools]) -> Bools:
        result = np.zeros(self.values.shape[1], bool)
        for mask in masks.values():
            result |= mask
        return result
