"""Which features may calibrate, and why the others may not."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from platmag.arrays import Floats
from platmag.indices import IndexSeries
from platmag.producer.features.added import ADDED, added_features
from platmag.producer.features.column import encode
from platmag.producer.features.duplicates import Duplicates
from platmag.producer.features.feature import Feature, FeatureSource, FeatureValues, Scaling
from platmag.producer.features.leakage import LeakageScreen
from platmag.producer.features.sampling import CONSTANT, SampledColumn, is_constant
from platmag.producer.features.telemetry import Telemetry
from platmag.producer.preparation.rows import AlignedRows


@dataclass(frozen=True)
class FeatureVerdict:
    source: FeatureSource
    dropped: str | None
    """Why no method may use it."""
    missing_share: float | None = None
    duplicate_of: str | None = None


@dataclass(frozen=True)
class FeatureSurvey:
    findings: list[FeatureVerdict]
    features: dict[str, Feature]
    """The housekeeping's, and then those that platmag adds."""
    unseen: dict[tuple[str, str], Feature]
    """For each stream and column of several states, what marks a state that training lacks."""
    watched: list[Feature]
    """For each column that never changed in training, how far it is from that value."""
    changing: list[str]
    """The names of those that change on other rows."""
    forced: list[str]
    """The features of the columns in `force`, which `hybrid` keeps even without gain."""

    def needed(self, names: Iterable[str]) -> list[Feature]:
        """These features, and the marks for their columns' unseen states."""
        features = [self.features[name] for name in names]
        columns = dict.fromkeys((each.source.stream, each.source.column) for each in features)
        return features + [self.unseen[column] for column in columns if column in self.unseen]

    @property
    def housekeeping(self) -> list[str]:
        return [name for name, feature in self.features.items() if feature.source.stream != ADDED]


def survey(
    telemetry: Telemetry,
    columns: Iterable[SampledColumn],
    sample: AlignedRows,
    f107: IndexSeries | None,
) -> tuple[FeatureSurvey, FeatureValues]:
    """Scalings and all judgements of values come from `sample`, which holds training rows only."""
    added = added_features(sample, f107)
    return survey_columns(telemetry, columns, len(sample), LeakageScreen(sample), added)


def survey_columns(
    telemetry: Telemetry,
    columns: Iterable[SampledColumn],
    rows: int,
    leakage: LeakageScreen,
    added: dict[str, Floats],
) -> tuple[FeatureSurvey, FeatureValues]:
    """As `survey`, for rows that may have no position."""
    forced = {(role, name) for role, each in telemetry.readers.items() for name in each.forced}
    screen, unseen = _Screen(rows, leakage, forced), {}
    watched, changing = [], []
    for column in columns:
        if column.constant is not None:
            whole = replace(telemetry.source(column.stream, column.name), filling=column.filling)
            watched.append(Feature.of_departures(whole, column.constant))
            changing += [whole.name] * column.changes_elsewhere
        if column.dropped:
            screen.drop(telemetry.source(column.stream, column.name), column)
        elif column.discrete:
            whole = replace(telemetry.source(column.stream, column.name), filling=column.filling)
            unseen[column.stream, column.name] = Feature.of_unseen_states(whole, column.seen)
        for state in column.states:
            source = replace(
                telemetry.source(column.stream, column.name, state), filling=column.filling
            )
            screen.consider(source, column, encode(source, column.labels, column.values))
    for name, values in added.items():
        column = SampledColumn.of(ADDED, name, values, float(np.isnan(values).mean()))
        if column.dropped:
            screen.drop(FeatureSource(name, ADDED, name), column)
        else:
            screen.consider(FeatureSource(name, ADDED, name), column, values)
    found = FeatureSurvey(
        screen.findings, screen.features, unseen, watched, changing, screen.forced
    )
    return found, screen.values()


class _Screen:
    def __init__(self, rows: int, leakage: LeakageScreen, forced: set[tuple[str, str]]) -> None:
        self._rows, self._forced_columns = rows, forced
        self._leakage, self._duplicates = leakage, Duplicates(rows)
        self.findings: list[FeatureVerdict] = []
        self.features: dict[str, Feature] = {}
        self.forced: list[str] = []
        self._leaks: dict[tuple[str, str], str] = {}
        self._values: list[Floats] = []

    def drop(self, source: FeatureSource, column: SampledColumn) -> None:
        self.findings.append(FeatureVerdict(source, column.dropped, column.missing_share))

    def consider(self, source: FeatureSource, column: SampledColumn, values: Floats) -> None:
        if source.name in self.features:
            source = replace(source, name=f"{source.name} ({source.stream}, {source.column})")
        self.findings.append(
            self._judge(FeatureVerdict(source, None, column.missing_share), values)
        )

    def values(self) -> FeatureValues:
        del self._duplicates  # so that each feature's values are freed as they are copied
        values = np.empty((len(self._values), self._rows), np.float32)
        for row in values[::-1]:
            row[:] = self._values.pop()
        return FeatureValues.of(list(self.features.values()), values)

    def _leak(self, source: FeatureSource, values: Floats, scaling: Scaling) -> str | None:
        """The numbered states of a leak go with their number."""
        column = source.stream, source.column
        kind = self._leaks.get(column) or self._leakage.kind(values, scaling)
        if kind and source.state is None:
            self._leaks[column] = kind
        return kind

    def _judge(self, finding: FeatureVerdict, values: Floats) -> FeatureVerdict:
        """A feature that nothing speaks against is kept."""
        source = finding.source
        if is_constant(values):
            return replace(finding, dropped=CONSTANT)
        scaling = Scaling.of(values[np.isfinite(values)])
        forced = (source.stream, source.column) in self._forced_columns
        if source.stream != ADDED and not forced and (kind := self._leak(source, values, scaling)):
            return replace(finding, dropped=kind)
        standardised = scaling.standardise(values)
        original = self._duplicates.original_of(source.name, standardised)
        if forced:
            self.forced.append(source.name)
        elif original:
            return replace(finding, dropped=f"duplicate of {original}", duplicate_of=original)
        self.features[source.name] = Feature(source, scaling)
        self._values.append(standardised)
        return finding
