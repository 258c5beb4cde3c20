"""The features that a fit may choose from. It can read them again, and add memories."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.linalg import orth

from platmag.arrays import Floats, Ints, Times
from platmag.producer.features.feature import Feature, FeatureSource, FeatureValues, Scaling
from platmag.producer.features.memory import Memory
from platmag.producer.features.telemetry import Telemetry
from platmag.producer.preparation.shifts import Shifts
from platmag.times import utc_to_tai

_BEST_OF_A_COLUMN, _OF_A_CIRCLE = 4, 0.02
_NEW = 1e-6
"""The least share of a memory's variance that the features in use must lack."""


class FeaturePool:
    def __init__(
        self, telemetry: Telemetry, features: dict[str, Feature], values: FeatureValues, time: Times
    ) -> None:
        """`features` gains the memories, and `values` is changed in place."""
        self._telemetry, self._tai_us = telemetry, utc_to_tai(time)
        self.features, self.values = features, values

    def read(
        self, names: list[str], shifts: Shifts, offsets_us: Ints
    ) -> tuple[list[FeatureValues], dict[str, list[str]]]:
        """The values at each offset from the rows' times, and the features of each shift group."""
        features = [self.features[name] for name in names]
        standardised = np.empty((len(offsets_us), len(features), len(self._tai_us)), np.float32)
        groups, tai_us = defaultdict(list), (self._tai_us + offsets_us[:, None]).ravel()
        sources = [feature.source for feature in features]
        for source, values, group in self._telemetry.evaluate_all(sources, tai_us, shifts):
            own = self.features[source.name].scaling.standardise(values)
            standardised[:, names.index(source.name)] = own.reshape(len(offsets_us), -1)
            if group:
                groups[group].append(source.name)
        return [FeatureValues.of(features, values) for values in standardised], dict(groups)

    def refresh(self, names: list[str], shifts: Shifts) -> None:
        self.values = self.values.updated(self.read(names, shifts, np.zeros(1, int))[0][0])

    def remember(
        self,
        names: list[str],
        rows: Ints,
        pull: Floats,
        weight: Floats,
        least: float,
        shifts: Shifts,
    ) -> list[str]:
        """Add the memories of these features that best match `pull` (rows, any), and name them.

        The match is a chi-square if each column of `pull` has the variance `weight`.
        """
        offered = {
            each.name: each for name in names for each in self._memories(self.features[name])
        }
        sources = [source for name, source in offered.items() if name not in self.features]
        root = np.sqrt(weight)
        ranked, present, pull = (
            defaultdict(list),
            self._spans(names, rows, root),
            pull / root[:, None],
        )
        for source, values, _ in self._telemetry.evaluate_all(sources, self._tai_us[rows], shifts):
            if (known := np.isfinite(values)).any():
                centred = np.where(known, values - values[known].mean(), 0) * root
                span, floor = present[source.stream, source.column], _NEW * centred @ centred
                centred -= span @ (centred @ span)
                match = np.square(centred @ pull).sum() / (centred @ centred + floor + 1e-300)
                ranked[source.stream, source.column].append((match, source))
        chosen: list[FeatureSource] = []
        for own in ranked.values():
            best = sorted((each for each in own if each[0] > least), key=lambda each: -each[0])
            kept = [source for _, source in best[:_BEST_OF_A_COLUMN]]
            # The two sides of an angle belong together.
            angles = [source for _, source in own if source.memory and source.memory.is_angle]
            chosen += dict.fromkeys(kept + angles * bool(set(kept) & set(angles)))
        return self._add(chosen, shifts)

    def add_angles(self, shifts: Shifts) -> None:
        """The sine and cosine of each column that goes full circle, in degrees or in radians."""
        sources = []
        for name in self.values.names:
            feature = self.features[name]
            span = float(np.ptp(self.values[name])) * feature.scaling.std
            for unit in (1.0, np.pi / 180):
                if abs(span * unit / (2 * np.pi) - 1) < _OF_A_CIRCLE and not feature.source.memory:
                    sources += [
                        replace(feature.source, name=f"{name} ({each})", memory=each)
                        for each in (Memory("sine", unit), Memory("cosine", unit))
                    ]
        self._add([each for each in sources if each.name not in self.features], shifts)

    def _add(self, chosen: list[FeatureSource], shifts: Shifts) -> list[str]:
        new, standardised = [], []
        for source, values, _ in self._telemetry.evaluate_all(chosen, self._tai_us, shifts):
            new.append(Feature(source, Scaling.of(values[np.isfinite(values)], whole_range=True)))
            standardised.append(new[-1].scaling.standardise(values))
        if new:
            self.features |= {feature.name: feature for feature in new}
            self.values = self.values.updated(FeatureValues.of(new, np.array(standardised)))
        return [feature.name for feature in new]

    def _spans(self, names: list[str], rows: Ints, root: Floats) -> dict[tuple[str, str], Floats]:
        """For each column, orthonormal series that span a constant and these of its features."""
        series: dict[tuple[str, str], list[Floats]] = defaultdict(lambda: [root])
        for name in names:
            source, values = self.features[name].source, self.values[name][rows].astype(float)
            series[source.stream, source.column].append((values - values.mean()) * root)
        return {column: orth(np.array(own).T) for column, own in series.items()}

    def _memories(self, feature: Feature) -> list[FeatureSource]:
        source = feature.source
        name = source.name.removesuffix(f" ({source.memory})") if source.memory else source.name
        values, std = self.values[name], self.features[name].scaling.std
        span = float(np.ptp(values)) * std
        if source.memory:
            memories = source.memory.neighbours
        else:
            is_state = source.state is not None or len(np.unique(values[::17])) <= 2
            memories = Memory.offered(std, span, is_state=is_state)
        # A stop that the column never crosses would depend on where its history began.
        memories = [each for each in memories if each.kind != "stop" or 2 * each.size < span]
        return [replace(source, name=f"{name} ({each})", memory=each) for each in memories]
