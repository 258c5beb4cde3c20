"""The values of chosen features: on a sample of rows, or on disk for all rows."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from platmag.arrays import Floats, Ints, Times
from platmag.indices import IndexSeries
from platmag.producer.features.added import ADDED, added_features
from platmag.producer.features.feature import Feature, FeatureValues
from platmag.producer.features.telemetry import Batch
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.rows import AlignedMonth, AlignedRows
from platmag.producer.preparation.shifts import Shifts
from platmag.producer.preparation.workers import Workers
from platmag.times import utc_to_tai


def sample_features(
    inputs: MissionInputs,
    features: list[Feature],
    rows: AlignedRows,
    shifts: Shifts,
    offsets_us: Ints,
) -> tuple[list[FeatureValues], dict[str, list[str]]]:
    """The values at each offset from the rows' times, and the features of each shift group."""
    tai_us = (utc_to_tai(rows.time) + offsets_us[:, None]).ravel()
    found = _added(features, rows, inputs.f107)
    groups: dict[str, list[str]] = {}
    sources = [feature.source for feature in features if feature.source.stream != ADDED]
    for batch in inputs.telemetry.batches(sources):
        for source, values, group in inputs.telemetry.evaluate(batch, sources, tai_us, shifts):
            found[source.name] = values.reshape(len(offsets_us), -1)
            if group:
                groups.setdefault(group, []).append(source.name)
    standardised = np.empty((len(offsets_us), len(features), len(rows)), np.float32)
    for number, feature in enumerate(features):
        standardised[:, number] = feature.scaling.standardise(found[feature.name])
    return [FeatureValues.of(features, values) for values in standardised], groups


@dataclass(frozen=True)
class FeatureStore:
    """A file for each feature, on all the mission's times."""

    folder: Path
    f107: IndexSeries | None
    _paths: dict[str, Path] = field(default_factory=dict)

    def add(
        self,
        inputs: MissionInputs,
        workers: Workers,
        features: list[Feature],
        time: Times,
        shifts: Shifts,
    ) -> None:
        new = [
            each
            for each in features
            if each.name not in self._paths and each.source.stream != ADDED
        ]
        if not new:
            return
        for feature in new:
            self._paths[feature.name] = self.folder / f"feature_{len(self._paths)}.npy"
        np.save(self.folder / "tai_us.npy", utc_to_tai(time))
        batches = inputs.telemetry.batches([feature.source for feature in new])
        list(
            workers.map(
                partial(self._write, inputs, new, shifts), batches, "Aligning the features in use"
            )
        )

    def load(
        self, features: list[Feature], month: AlignedMonth, rows: AlignedRows
    ) -> FeatureValues:
        """On all the month's rows."""
        added, values = (
            _added(features, rows, self.f107),
            np.empty((len(features), len(rows)), np.float32),
        )
        for feature, row in zip(features, values, strict=True):
            if feature.name in added:
                row[:] = feature.scaling.standardise(added[feature.name])
            else:
                row[:] = np.load(self._paths[feature.name], mmap_mode="r")[month.rows]
        return FeatureValues.of(features, values)

    def _write(
        self, inputs: MissionInputs, features: list[Feature], shifts: Shifts, batch: Batch
    ) -> None:
        scalings = {feature.source: feature.scaling for feature in features}
        tai_us = np.load(self.folder / "tai_us.npy")
        for source, values, _ in inputs.telemetry.evaluate(batch, list(scalings), tai_us, shifts):
            np.save(self._paths[source.name], scalings[source].standardise(values))


def _added(
    features: list[Feature], rows: AlignedRows, f107: IndexSeries | None
) -> dict[str, Floats]:
    wanted = [feature.source for feature in features if feature.source.stream == ADDED]
    values = added_features(rows, f107) if wanted else {}
    return {source.name: values[source.column] for source in wanted}
