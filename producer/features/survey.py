"""One pass over all housekeeping: which features may calibrate, and why the others may not."""

from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats, Times
from platmag.producer.features.duplicates import Duplicates
from platmag.producer.features.feature import Feature, FeatureValues, Scaling, Source
from platmag.producer.features.giveaways import Giveaways, named_giveaway
from platmag.producer.features.telemetry import Telemetry, encode
from platmag.producer.rows import Rows
from platmag.progress import steps
from platmag.streams.channel import Channel, Unusable
from platmag.times import utc_to_tai

MAX_MISSING_SHARE = 0.2
_AVAILABILITY_ROWS = 20_000
_CONSTANT = 1e-12


@dataclass(frozen=True)
class Finding:
    source: Source
    dropped: str | None
    """Why no method may use it."""
    missing_share: float | None = None


@dataclass(frozen=True)
class Survey:
    findings: list[Finding]
    features: dict[str, Feature]
    values: FeatureValues
    """Of `features`, on the training sample."""


def survey(telemetry: Telemetry, sample: Rows, mission_time: Times) -> Survey:
    """Scalings and all judgements of values come from `sample`, which holds training rows only."""
    screen = _Screen(telemetry, sample, mission_time)
    for stream, reader in telemetry.readers.items():
        for column in reader.excluded:
            screen.drop(stream, column, "excluded in the mission file")
        channels = reader.channels(reader.columns)
        for _ in steps(reader.columns, f"Surveying {stream}"):
            screen.consider(stream, *next(channels))
    return screen.result()


class _Screen:
    def __init__(self, telemetry: Telemetry, sample: Rows, mission_time: Times) -> None:
        self._telemetry = telemetry
        self._sample_us = utc_to_tai(sample.time)
        spread = np.linspace(0, len(mission_time) - 1, min(len(mission_time), _AVAILABILITY_ROWS))
        self._mission_us = utc_to_tai(mission_time[spread.astype(int)])
        self._giveaways, self._duplicates = Giveaways(sample), Duplicates(len(sample))
        self._findings: list[Finding] = []
        self._kept: list[tuple[Feature, Floats]] = []

    def drop(self, stream: str, column: str, reason: str, missing: float | None = None) -> None:
        self._findings.append(Finding(self._telemetry.source(stream, column), reason, missing))

    def consider(self, stream: str, column: str, channel: Channel) -> None:
        if isinstance(channel, Unusable):
            return self.drop(stream, column, channel.reason)
        if kind := named_giveaway(column):
            return self.drop(stream, column, kind)
        missing = float(np.isnan(channel.at(self._mission_us)).mean())
        if missing >= MAX_MISSING_SHARE:
            return self.drop(stream, column, f"missing in {missing:.0%} of rows", missing)
        values = channel.at(self._sample_us)
        if _is_constant(values):
            return self.drop(stream, column, "constant in the training rows", missing)
        for source in self._telemetry.sources(stream, column, channel):
            reason = self._keep(source, encode(source, channel, values))
            self._findings.append(Finding(source, reason, missing))
        return None

    def _keep(self, source: Source, values: Floats) -> str | None:
        """Keep the feature, or say why not."""
        if _is_constant(values):
            return "constant in the training rows"
        scaling = Scaling.of(values[np.isfinite(values)])
        if kind := self._giveaways.kind(np.clip(values, scaling.lowest, scaling.highest)):
            return kind
        standardised = scaling.standardise(values)
        if original := self._duplicates.original_of(source.name, standardised):
            return f"duplicate of {original}"
        self._kept.append((Feature(source, scaling), standardised))
        return None

    def result(self) -> Survey:
        features = [feature for feature, _ in self._kept]
        values = np.array([values for _, values in self._kept], np.float32)
        values = values.reshape(len(features), len(self._sample_us))
        by_name = {feature.name: feature for feature in features}
        return Survey(self._findings, by_name, FeatureValues.of(features, values))


def _is_constant(values: Floats) -> bool:
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    return not highest - lowest > _CONSTANT * max(abs(lowest), abs(highest))
