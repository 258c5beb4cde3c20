"""One pass over all housekeeping, which keeps each column's values on the training sample."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Floats, Ints, Times, evenly
from platmag.producer.calibration.fitted import Array, Fitted
from platmag.producer.features.column import HousekeepingColumn
from platmag.producer.features.feature import Filling
from platmag.producer.features.telemetry import Batch, Telemetry
from platmag.producer.preparation.inputs import MissionInputs
from platmag.producer.preparation.shifts import Shifts
from platmag.producer.preparation.workers import Workers
from platmag.streams.channel import Unusable
from platmag.times import utc_to_tai

MAX_MISSING_SHARE = 0.2
CONSTANT = "constant in the training rows"
RARE_ROWS = 200
_AVAILABILITY_ROWS = 20_000
_ROUNDING = 1e-12
_FILE = "columns.json"


class SampledColumn(Fitted):
    stream: str
    name: str
    dropped: str | None = None
    missing_share: float | None = None
    states: list[str | float | None] = []
    labels: list[str] | None = None
    filling: Filling | None = None
    discrete: bool = False
    centre: float = 0.0
    about_centre: Array | None = None
    """Measurements are kept in single precision, and states exactly."""
    constant: str | float | None = None
    """The value of one that never changes in the sample."""
    changes_elsewhere: bool = False
    rare_spells: list[Array] = []
    """When each state holds that the sample has few rows of."""

    @staticmethod
    def of(
        stream: str,
        name: str,
        values: Floats,
        missing: float,
        column: HousekeepingColumn | None = None,
        most_missing: float = MAX_MISSING_SHARE,
    ) -> "SampledColumn":
        """Without `column`, the values are plain measurements."""
        sampled = partial(SampledColumn, stream=stream, name=name, missing_share=missing)
        if missing >= most_missing:
            return sampled(dropped=f"missing in {missing:.0%} of rows")
        if column:
            sampled = partial(
                sampled,
                filling=column.filling,
                rare_spells=column.rare_spells(RARE_ROWS / len(values)),
            )
        if is_constant(values):
            if not column or np.isnan(value := float(np.fmax.reduce(values))):
                return sampled(dropped=CONSTANT)
            constant = column.labels[int(value)] if column.labels else value
            changes = not is_constant(column.channel.values)
            return sampled(dropped=CONSTANT, constant=constant, changes_elsewhere=changes)
        if column and column.discrete:
            codes = values.astype(np.float32) if column.labels else values
            return sampled(
                states=column.states, labels=column.labels, discrete=True, about_centre=codes
            )
        centre = float(np.median(values[np.isfinite(values)][:1001]))
        return sampled(
            states=[None], centre=centre, about_centre=(values - centre).astype(np.float32)
        )

    def on(self, rows: Bools) -> "SampledColumn":
        if self.about_centre is None:
            return self
        return self.model_copy(update={"about_centre": self.about_centre[rows]})

    def padded(self, known: Bools) -> "SampledColumn":
        """On more rows, of which its own are the `known` ones."""
        if self.about_centre is None:
            return self
        values = np.full(len(known), np.nan, self.about_centre.dtype)
        values[known] = self.about_centre
        return self.model_copy(update={"about_centre": values})

    @property
    def seen(self) -> tuple[str | float, ...]:
        """The states that occur."""
        levels = np.unique(self.values[np.isfinite(self.values)]).tolist()
        return tuple(self.labels[int(level)] if self.labels else level for level in levels)

    @property
    def values(self) -> Floats:
        return np.add(self.about_centre, self.centre, dtype=float)  # type: ignore[arg-type]


class _Columns(Fitted):
    columns: list[SampledColumn]


def sample_columns(
    inputs: MissionInputs,
    workers: Workers,
    sample_time: Times,
    mission_time: Times,
    shifts: Shifts,
    only: set[tuple[str, str]] | None = None,
) -> Iterator[SampledColumn]:
    """Of all columns, or `only` of some streams and names."""
    sources = only and [inputs.telemetry.source(*each) for each in sorted(only)]
    for stream, reader in inputs.telemetry.readers.items():
        for name in reader.excluded:
            yield SampledColumn(stream=stream, name=name, dropped="excluded in the mission file")
    spread_time = mission_time[evenly(np.arange(len(mission_time)), _AVAILABILITY_ROWS)]
    task = partial(_batch_folder, inputs, utc_to_tai(sample_time), utc_to_tai(spread_time), shifts)
    for folder in workers.map(
        task, inputs.telemetry.batches(sources or None), "Surveying the housekeeping"
    ):
        yield from _Columns.load(folder / _FILE).columns


def sample_batch(
    telemetry: Telemetry,
    batch: Batch,
    sample_us: Ints,
    spread_us: Ints,
    shifts: Shifts,
    most_missing: float = MAX_MISSING_SHARE,
) -> Iterator[SampledColumn]:
    """The share that is missing is judged at `spread_us`."""
    for name, column in telemetry.read(batch, shifts):
        if isinstance(column, Unusable):
            yield SampledColumn(stream=batch.stream, name=name, dropped=column.reason)
        else:
            missing = float(np.isnan(column.at(spread_us)).mean())
            yield SampledColumn.of(
                batch.stream, name, column.at(sample_us), missing, column, most_missing
            )


def is_constant(values: Floats) -> bool:
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    return not highest - lowest > _ROUNDING * max(abs(lowest), abs(highest))


def _batch_folder(
    inputs: MissionInputs, sample_us: Ints, spread_us: Ints, shifts: Shifts, batch: Batch
) -> Path:
    def write(folder: Path) -> None:
        columns = list(sample_batch(inputs.telemetry, batch, sample_us, spread_us, shifts))
        _Columns(columns=columns).save(folder / _FILE)

    table = inputs.mission.settings.streams[batch.stream]
    moved = [shifts.in_force, shifts.groups] if shifts.in_force else None
    key = ["columns", batch, table, inputs.hashes(batch.stream), sample_us, spread_us, moved]
    return inputs.cache.entry(key, write)
