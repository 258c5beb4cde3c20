"""What the gate examines: a release, and the mission that it claims to come from."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from platmag.arrays import Ints, Times
from platmag.indices import Activity, mission_activity
from platmag.mission import Mission
from platmag.mission.spans import period_of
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
        return period_of(time, self.mission.settings.magnetometers.breaks)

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
