"""A mission's housekeeping as numbers, on the rows of a few spans of days."""

from collections.abc import Iterator

import numpy as np

from platmag.arrays import Floats, Ints, Times
from platmag.mission import Mission
from platmag.mission.streams import Housekeeping
from platmag.streams.channel import Channel, States, Unusable
from platmag.streams.housekeeping import HousekeepingReader
from platmag.streams.states import MAX_NUMBERED_STATES
from platmag.times import tai_to_utc, utc_to_tai

_MOST_CELLS_TO_READ_WHOLE = 200_000_000
_LEAD = np.timedelta64(1, "D")
"""Read from this long before a span, to find states that are logged only on change."""
_MAX_MISSING_SHARE = 0.2


def read_features(mission: Mission, time: Times, span: Ints) -> list[Floats]:
    """Each feature on the rows: in single precision, standardised, and NaN in the gaps.

    `span` numbers each row's span of days. Each state of a column is a feature of its own.
    """
    return [
        feature
        for role, table in mission.settings.streams.items()
        if isinstance(table, Housekeeping)
        for column in _columns(mission, role, table, time, span)
        for feature in column.features()
    ]


class _Column:
    def __init__(self, rows: int) -> None:
        self._values = np.full(rows, np.nan, np.float32)
        self._zero: float | None = None
        self._labels: dict[str, int] = {}
        self._holds_states = True

    def fill(self, rows: Ints, values: Floats, states: States | None) -> None:
        self._holds_states &= states is not None
        if states and states.labels:
            codes = [
                self._labels.setdefault(s.casefold(), len(self._labels)) for s in states.labels
            ]
            values = np.append(codes, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
        known = values[np.isfinite(values)]
        if len(known):
            # Single precision would lose a small change in a large number.
            self._zero = float(known[0]) if self._zero is None else self._zero
            self._values[rows] = values - self._zero

    def features(self) -> Iterator[Floats]:
        values, missing = self._values, np.isnan(self._values)
        if missing.mean() > _MAX_MISSING_SHARE:
            return
        levels = np.unique(values[~missing]) if self._holds_states else np.empty(0)
        one_hot = len(levels) > 2 and (self._labels or len(levels) <= MAX_NUMBERED_STATES)
        variants = [np.where(missing, values, values == level) for level in levels if one_hot]
        for each in [values, *variants]:
            known = each[~missing]
            if (spread := known.std(dtype=float)) > 0:
                yield ((each - known.mean()) / spread).astype(np.float32)


def _columns(
    mission: Mission, role: str, table: Housekeeping, time: Times, span: Ints
) -> Iterator[_Column]:
    columns: dict[str, _Column] = {}
    tai_us = utc_to_tai(time)
    for name, channel, rows in _channels(mission, role, table, time, span):
        if not isinstance(channel, Unusable):
            if name not in columns:
                columns[name] = _Column(len(time))
            states = channel if isinstance(channel, States) else None
            columns[name].fill(rows, channel.at(tai_us[rows]), states)
    while columns:
        yield columns.pop(next(iter(columns)))


def _channels(
    mission: Mission, role: str, table: Housekeeping, time: Times, span: Ints
) -> Iterator[tuple[str, Channel, Ints]]:
    """Each column, and the rows that it covers. A large stream is read only around each span."""
    reader = HousekeepingReader(mission, role, table)
    names = reader.columns
    if sum(map(len, reader.stream.clocks)) * len(names) <= _MOST_CELLS_TO_READ_WHOLE:
        yield from ((*each, np.arange(len(time))) for each in reader.channels(names))
        return
    parts = []
    for number in np.unique(span):
        rows = np.flatnonzero(span == number)
        bounds = np.array([time[rows].min() - _LEAD, time[rows].max() + np.timedelta64(1, "h")])
        logged_us = reader.stream.window(*utc_to_tai(bounds).tolist()).tai_us
        if len(logged_us):
            start, end = tai_to_utc(np.array([logged_us[0], logged_us[-1] + 1000]))[0].tolist()
            parts.append(
                (table.model_copy(update={"start": start, "end": end, "columns": ["*"]}), rows)
            )
    del reader  # the files' metadata alone may take hundreds of megabytes
    for part, rows in parts:
        yield from (
            (*each, rows) for each in HousekeepingReader(mission, role, part).channels(names)
        )
