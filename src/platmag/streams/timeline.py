"""The times at which a housekeeping column has values. Most columns of a table share them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from platmag.arrays import Bools, Floats, Ints
from platmag.streams.neighbours import LONGEST_BRIDGED_GAP_US, NeighbourMemory
from platmag.streams.stream import Stream, Window, typical_step_us

_JITTER, _FEWEST_STEPS = 0.3, 20


@dataclass(frozen=True)
class SampleTimes:
    known: Bools
    """Of the files' rows, end to end."""
    rows: Ints | slice
    """The known ones in order of time; of a repeated time, the last."""
    tai_us: Ints
    max_gap_us: int
    memory: NeighbourMemory = field(default_factory=NeighbourMemory)

    @cached_property
    def step_us(self) -> int:
        return typical_step_us([self.tai_us])

    @cached_property
    def sporadic(self) -> bool:
        """Far apart and at no steady step, as in a log of commands."""
        intervals = np.diff(self.tai_us)
        steady = np.abs(intervals - self.step_us) <= _JITTER * self.step_us
        return bool(self.step_us > LONGEST_BRIDGED_GAP_US and steady.mean() < 0.5)

    @cached_property
    def regular(self) -> bool:
        """Whether most of its span is sampled at one step."""
        intervals = np.diff(self.tai_us)
        steady = intervals[np.abs(intervals - self.step_us) <= _JITTER * self.step_us]
        return bool(len(steady) >= _FEWEST_STEPS and 2 * steady.sum() >= intervals.sum())


class Timelines:
    def __init__(self, stream: Stream, window: Window) -> None:
        self._stream, self._window = stream, window
        self._whole = self._latest = self._make(np.ones(len(window.order), bool))

    def of(self, values: Floats) -> SampleTimes:
        known = np.isfinite(values)
        for timeline in (self._whole, self._latest):
            if np.array_equal(timeline.known, known):
                return timeline
        timeline = self._latest = self._make(known)
        return timeline

    def _make(self, known: Bools) -> SampleTimes:
        stream, window = self._stream, self._window
        kept = known[window.order]
        rows, tai_us = window.order[kept], window.tai_us[kept]
        last = np.diff(tai_us, append=2**62) > 0
        if not last.all():
            rows, tai_us = rows[last], tai_us[last]
        max_gap_us = stream.max_gap_us
        if not (stream.table.max_gap or known.all()):
            # A table may hold slow columns among fast ones.
            max_gap_us = max(max_gap_us, min(typical_step_us([tai_us]), LONGEST_BRIDGED_GAP_US))
        as_stored = len(rows) == len(known) and (np.diff(rows) == 1).all()
        return SampleTimes(known, slice(None) if as_stored else rows, tai_us, max_gap_us)
