"""What the gate examines: a release, and the mission that it claims to come from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Ints, Times
from platmag.indices import Activity, mission_activity
from platmag.mission import Mission
from platmag.product.manifest import Manifest, RowCounts
from platmag.reference.field import ReferenceModel, mission_reference
from platmag.streams.track import TrackReader


@dataclass(frozen=True)
class Subject:
    mission: Mission
    release: Path
    manifest: Manifest

    @cached_property
    def tracks(self) -> TrackReader:
        return TrackReader(self.mission)

    @cached_property
    def reference(self) -> ReferenceModel:
        return mission_reference(self.mission)

    @cached_property
    def activity(self) -> Activity:
        return mission_activity(self.mission)

    def period_of(self, time: Times) -> Ints:
        """How many of the magnetometers' `breaks` have passed."""
        breaks = np.array(sorted(self.mission.settings.magnetometers.breaks), "M8[us]")
        return np.searchsorted(breaks, time, side="right")

    @cached_property
    def declared_days(self) -> dict[np.datetime64, dict[np.datetime64, RowCounts]]:
        """The manifest's row counts, by month and then by day."""
        months: dict[np.datetime64, dict[np.datetime64, RowCounts]] = {}
        for date, counts in sorted(self.manifest.days.items()):
            day = np.datetime64(date, "D")
            months.setdefault(day.astype("M8[M]"), {})[day] = counts
        return months

    @property
    def written_months(self) -> list[np.datetime64]:
        """The months for which the manifest promises a netCDF file."""
        return [
            month
            for month, days in self.declared_days.items()
            if any(counts.written for counts in days.values())
        ]

    @cached_property
    def exclusions(self) -> Times:
        """The mission's excluded spans, shape (n, 2), in order and with overlaps merged."""
        spans: list[list[np.datetime64]] = []
        for span in sorted(self.mission.settings.selection.exclude, key=lambda span: span.start):
            start, end = np.datetime64(span.start, "us"), np.datetime64(span.end, "us")
            if spans and start <= spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], end)
            else:
                spans.append([start, end])
        return np.array(spans, dtype="M8[us]").reshape(-1, 2)

    def is_excluded(self, time: Times) -> Bools:
        edges_passed = np.searchsorted(self.exclusions.ravel(), time, side="right")
        excluded: Bools = edges_passed % 2 == 1
        return excluded
