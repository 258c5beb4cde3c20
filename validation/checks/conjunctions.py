"""`conjunctions`: where a science-grade satellite passes close by, it sees the same residual."""

from typing import Any

import numpy as np
import pandas as pd

from platmag.arrays import Floats, Ints, evenly
from platmag.frames import from_geocentric, lengths
from platmag.hashing import sha256_of
from platmag.product.schema import POLAR_LATITUDE
from platmag.reference.magnetic_coordinates import magnetic_coordinates
from platmag.streams.neighbours import find_neighbours
from platmag.validation.judging.check import Check, NothingToTestError
from platmag.validation.judging.limits import OVERALL
from platmag.validation.reading.companion import CompanionFile
from platmag.validation.reading.month import COMPONENTS, ReleaseMonth
from platmag.validation.reading.subject import Subject

MAX_DISTANCE_KM = 1000
STRENGTH = "strength"

_MAX_PAIRS_A_MONTH = 20_000
"""Satellites in formation meet on every row."""
_MIN_PAIRS_FOR_A_MEDIAN = 30


class ConjunctionsCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        table = subject.mission.settings.conjunctions
        if table is None:
            raise NothingToTestError("The mission file has no [conjunctions] table.")
        paths = subject.mission.data_files("conjunctions", table.files)
        self.name = self.values["satellite"] = table.name
        self.values["files"] = [
            {"name": path.name, "sha256": sha256_of(path), "size": path.stat().st_size}
            for path in paths
        ]
        self._files = [CompanionFile(path) for path in paths]
        self._found: list[pd.DataFrame] = []
        self.pairs = pd.DataFrame()
        self.components: tuple[str, ...] = COMPONENTS

    def observe(self, month: ReleaseMonth) -> None:
        rows = np.flatnonzero(month.is_good & ~(np.abs(month["QDLatitude"]) >= POLAR_LATITUDE))
        files = [file for file in self._files if file.overlaps(month.time.min(), month.time.max())]
        most = _MAX_PAIRS_A_MONTH // max(len(files), 1) + _MIN_PAIRS_FOR_A_MEDIAN
        self._found += [
            pairs for file in files if (pairs := self._pair(month, rows, file, most)) is not None
        ]

    def _pair(
        self, month: ReleaseMonth, rows: Ints, file: CompanionFile, most: int
    ) -> pd.DataFrame | None:
        other = file.read()
        if not len(other.time):
            return None
        near = find_neighbours(*(1000 * t.astype(np.int64) for t in (other.time, month.time[rows])))
        in_time = near.distance_us <= max(file.step_us, month.step_us)
        ours, theirs = rows[in_time], near.nearest[in_time]
        place = np.array([other.latitude, other.longitude, other.radius_km])
        own = (month["Latitude"][ours], month["Longitude"][ours], month["Radius"][ours] / 1000)
        distance_km = lengths(from_geocentric(*own) - from_geocentric(*place[:, theirs]))
        kept = evenly(np.flatnonzero(distance_km <= MAX_DISTANCE_KM), most)
        if not len(kept):
            return None
        ours, theirs = ours[kept], theirs[kept]
        where = (other.time[theirs], place[0, theirs], place[1, theirs], place[2, theirs])
        reference = self.subject.reference.evaluate(*where).total
        pairs = pd.DataFrame(
            {
                "time": month.time[ours],
                "distance_km": distance_km[kept],
                "qd_latitude": month["QDLatitude"][ours],
                "mlt": month["MLT"][ours],
                "ascending": month.is_ascending[ours],
                "is_vector": other.field.shape[1] == 3,
                **_differences(month, ours, other.field[theirs], reference),
            }
        )
        return pairs[np.abs(magnetic_coordinates(*where)[0]) < POLAR_LATITUDE]

    def conclude(self) -> str:
        gate = self.gate
        if self._found:
            pairs = pd.concat(self._found, ignore_index=True)
            if pairs["is_vector"].any():
                pairs = pairs[pairs["is_vector"]]
            else:
                self.components = (STRENGTH,)
            self.pairs = pairs.sort_values(["time", "distance_km"]).drop_duplicates("time")
        count = len(self.pairs)
        self.limit("pairs", "the number of pairs", gate.min_conjunctions, at_least=True).record(
            OVERALL, count, f"with {self.name}, within {MAX_DISTANCE_KM} km and one step in time"
        )
        if not count:
            return ""
        bound = gate.max_conjunction_difference
        close = float((np.abs(self.pairs[list(self.components)].to_numpy()) <= bound).mean())
        quantity = f"the share of differences within {bound:g} nT"
        self.limit("share", quantity, gate.min_conjunction_share, at_least=True).record(
            OVERALL, close
        )
        largest = self._judge_medians()
        only = "; it gives field strength alone" if self.components != COMPONENTS else ""
        return (
            f"{count:,} pairs with {self.name}{only}. {close:.1%} of differences are within "
            f"{bound:g} nT; the largest median is {largest:.2f} nT."
        )

    def _judge_medians(self) -> float:
        bound = self.gate.max_conjunction_median
        limit = self.limit("median", "the size of the median difference", bound, "nT")
        up = self.pairs["ascending"]
        groups = {"ascending": self.pairs[up], "descending": self.pairs[~up], "both": self.pairs}
        table: list[Any] = []
        for component in self.components:
            for direction, pairs in groups.items():
                if len(pairs):
                    row = {"component": component, "direction": direction}
                    table.append(row | self._statistics(pairs, component))
                if len(pairs) >= _MIN_PAIRS_FOR_A_MEDIAN or direction == "both":
                    median = table[-1]["median"]
                    detail = f"{median:+.2f} nT over {len(pairs):,} pairs"
                    limit.record(f"{component}, {direction}", abs(median), detail)
        self.values["table"] = table
        return limit.worst

    def _statistics(self, pairs: pd.DataFrame, component: str) -> dict[str, float]:
        difference = pairs[component].to_numpy()
        return {
            "pairs": len(pairs),
            "dusk_share": float((pairs["mlt"] >= 12).mean()),
            "within": int((np.abs(difference) <= self.gate.max_conjunction_difference).sum()),
            "median": float(np.median(difference)),
            "mean": float(difference.mean()),
            "std": float(difference.std()),
        }


def _differences(
    month: ReleaseMonth, rows: Ints, field: Floats, reference: Floats
) -> dict[str, Floats]:
    """The product's residual minus the other satellite's."""
    residual, b_nec = month.residual_nec[rows], month["B_NEC"][rows]
    if field.shape[1] == 3:
        return dict(zip(COMPONENTS, (residual - (field - reference)).T, strict=True))
    own = lengths(b_nec) - lengths(b_nec - residual)
    return {STRENGTH: own - (field[:, 0] - lengths(reference))}
