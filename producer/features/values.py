"""The values of chosen features: on a sample of rows, or on disk for all rows."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from platmag.arrays import Floats, Times
from platmag.indices import IndexSeries
from platmag.producer.features.added import ADDED, added_features
from platmag.producer.features.feature import Feature, FeatureValues
from platmag.producer.features.telemetry import Batch
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.rows import AlignedRows
from platmag.producer.preparation.shifts import Shifts
from platmag.producer.preparation.workers import Workers
from platmag.times import utc_to_tai


def sample_features(
    inputs: MissionInputs, features: list[Feature], rows: AlignedRows, shifts: Shifts
) -> FeatureValues:
    found = _added(features, rows, inputs.f107)
    sources = [feature.source for feature in features if feature.source.stream != ADDED]
    for source, values, _ in inputs.telemetry.evaluate_all(sources, utc_to_tai(rows.time), shifts):
        found[source.name] = values
    standardised = [feature.scaling.standardise(found[feature.name]) for feature in features]
    return FeatureValues.of(features, np.reshape(standardised, (len(features), len(rows))))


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

    def load(self, features: list[Feature], numbers: slice, rows: AlignedRows) -> FeatureValues:
        """`numbers` counts `rows` through the whole mission."""
        added, values = (
            _added(features, rows, self.f107),
            np.empty((len(features), len(rows)), np.float32),
        )
        for feature, row in zip(features, values, strict=True):
            if feature.name in added:
                row[:] = feature.scaling.standardise(added[feature.name])
            else:
                row[:] = np.load(self._paths[feature.name], mmap_mode="r")[numbers]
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
