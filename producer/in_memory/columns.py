"""A table's housekeeping, as the channels that a mission's files would give."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from platmag.arrays import Bools, Floats
from platmag.producer.features.feature import Scaling
from platmag.producer.features.telemetry import Telemetry
from platmag.producer.in_memory.table import CalibratorInputError, TimedTable, read_cells
from platmag.streams.channel import Channel, Continuous, States, Unusable
from platmag.streams.housekeeping import MAX_TEXT_STATES
from platmag.streams.neighbours import LONGEST_BRIDGED_GAP_US, NeighbourMemory
from platmag.streams.states import are_states
from platmag.streams.stream import typical_step_us

_STREAM = "X"


@dataclass
class _TableReader:
    columns: list[str]
    excluded: list[str]
    forced: set[str]
    channel: Callable[[str], Channel]

    def channels(self, columns: list[str]) -> Iterator[tuple[str, Channel]]:
        return ((name, self.channel(name)) for name in columns)


def telemetry_of(channels: dict[str, Channel], forced: set[str]) -> Telemetry:
    reader = _TableReader(list(channels), [], forced, channels.__getitem__)
    return Telemetry(_STREAM, {_STREAM: reader}, {})


def training_channel(table: TimedTable, name: str) -> Channel:
    """A gap is bridged for as long as the column's usual step."""
    column, labels = table.column(name), None
    if column.dtype.kind in "mMc":
        return Unusable(f"neither numbers nor text ({column.dtype})")
    values, is_word = read_cells(column)
    # A few words among many measurements are error messages, not states.
    if isinstance(column.dtype, pd.CategoricalDtype) or is_word.sum() > np.isfinite(values).sum():
        values, labels = _coded(column, [])
        if len(labels) > MAX_TEXT_STATES:
            return Unusable(f"text with more than {MAX_TEXT_STATES} states")
    known = np.isfinite(values)
    if labels is None:
        known = _measured(values, values[known])
    tai_us, values = table.tai_us[known], values[known]
    step_us = min(typical_step_us([table.time[known].astype(np.int64)]), LONGEST_BRIDGED_GAP_US)
    if labels is not None or (len(values) and are_states(values, regular=True)):
        return States(tai_us, values, labels, step_us)
    return Continuous(tai_us, values, step_us)


def later_channel(table: TimedTable, name: str, trained: Continuous | States) -> Channel:
    """Read as in training, whose samples supply the past that the table may lack.

    Every row needs a value now, so longer gaps are bridged.
    """
    column = table.column(name)
    if isinstance(trained, States) and trained.labels is not None:
        values, labels = _coded(column, trained.labels)
        trained, known = replace(trained, labels=labels), np.isfinite(values)
    else:
        values, is_word = read_cells(column)
        if is_word.sum() > max(np.isfinite(values).sum(), len(values) / 2):
            raise CalibratorInputError(
                f"'{name}' of X holds text, but held numbers in fit. Give it as it was then."
            )
        known = _measured(values, trained.values)
    other = ~np.isin(trained.tai_us, table.tai_us)
    tai_us = np.append(trained.tai_us[other], table.tai_us[known])
    order = np.argsort(tai_us, kind="stable")
    return replace(
        trained,
        tai_us=tai_us[order],
        values=np.append(trained.values[other], values[known])[order],
        max_gap_us=LONGEST_BRIDGED_GAP_US,
        memory=NeighbourMemory(),
    )


def _measured(values: Floats, trained: Floats) -> Bools:
    """Neither a gap nor a glitch."""
    known = np.isfinite(values)
    if known.any() and len(trained):
        known[known] = ~Scaling.of(trained).glitches(values[known])
    return known


def _coded(column: pd.Series, known: list[str]) -> tuple[Floats, list[str]]:
    """Each cell's place among the labels, which begin with the known ones. Case does not count."""
    places, cells = pd.factorize(column.astype("string").str.strip().replace("", None), sort=True)
    labels: dict[str, str] = {}
    for label in [*known, *cells]:
        labels.setdefault(label.casefold(), label)
    number = {key: float(place) for place, key in enumerate(labels)}
    codes = np.array([*(number[cell.casefold()] for cell in cells), np.nan])
    return codes[places], list(labels.values())
