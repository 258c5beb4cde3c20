"""`coverage`: most of the input comes out unflagged, and enough of it is held out for testing."""

import numpy as np

from platmag.mission.spans import excluded_spans, is_excluded
from platmag.product.schema import LOW_LATITUDE, Split
from platmag.streams.track import OUTSIDE_SPAN, REPEATED_TIME
from platmag.validation.judging.check import Check
from platmag.validation.judging.limits import OVERALL
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_MIN_ROWS_TO_JUDGE = 100
"""Fewer input rows, such as the last few of a mission, count only toward the overall share."""
_NOT_LOSSES = (OUTSIDE_SPAN, REPEATED_TIME)
"""Reasons for leaving a row out that take nothing from the mission."""


class CoverageCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._exclusions = subject.mission.settings.selection.exclude
        self._share = self.limit(
            "coverage", "the share of rows with B_FLAG 0", self.gate.min_coverage, at_least=True
        )
        self._test_rows = self.limit(
            "test_rows",
            f"the number of test rows below {LOW_LATITUDE:g} degrees",
            self.gate.min_test_rows,
            at_least=True,
        )
        self._months = {
            str(month): {
                "input_rows": sum(day.written + _lost(day.left_out) for day in days.values()),
                "excluded_rows": self._left_out_and_excluded(month),
                "unflagged_rows": 0,
                "filled_rows": 0,
                "test_rows": 0,
            }
            for month, days in subject.declared_days.items()
        }

    def _left_out_and_excluded(self, month: np.datetime64) -> int:
        """The manifest counts left-out rows by day; only the inputs say when they were."""
        days = self.subject.declared_days[month]
        with_losses = np.array([day for day, n in days.items() if _lost(n.left_out)], "M8[D]")
        count = 0
        for start, end in np.clip(excluded_spans(self._exclusions), month, month + 1):
            if start < end and ((with_losses < end) & (with_losses + 1 > start)).any():
                counts = self.subject.tracks.read(start, end).counts
                count += sum(_lost(day.left_out) for day in counts.values())
        return count

    def observe(self, month: ReleaseMonth) -> None:
        counts, excluded = self._months[month.name], is_excluded(month.time, self._exclusions)
        has_field = np.isfinite(month["B_NEC"]).all(axis=1)
        counts["excluded_rows"] += int(excluded.sum())
        counts["unflagged_rows"] = int(((month["B_FLAG"] == 0) & has_field & ~excluded).sum())
        counts["filled_rows"] = int((month["NaN_FLAG"] != 0).sum())
        counts["test_rows"] = int((month.judged_rows(Split.TEST) & has_field).sum())

    def conclude(self) -> str:
        months = self._months
        owed = {name: n["input_rows"] - n["excluded_rows"] for name, n in months.items()}
        for name, counts in months.items():
            if owed[name] >= _MIN_ROWS_TO_JUDGE:
                self._record_share(name, counts["unflagged_rows"], owed[name])
        unflagged = sum(counts["unflagged_rows"] for counts in months.values())
        share = self._record_share(OVERALL, unflagged, sum(owed.values()))
        test_rows = sum(counts["test_rows"] for counts in months.values())
        self._test_rows.record(OVERALL, test_rows)
        thin = [
            name
            for name, counts in months.items()
            if owed[name] and counts["test_rows"] < self.gate.min_test_rows
        ]
        self.values |= {"months": months, "months_with_too_few_test_rows": thin}
        return (
            f"{share:.1%} of rows have B_FLAG 0; at least {self._share.worst:.1%} in a month. "
            f"{test_rows:,} test rows{'; too few in ' * bool(thin)}{', '.join(thin)}."
        )

    def _record_share(self, place: str, unflagged: int, owed: int) -> float:
        share = unflagged / owed if owed else np.nan
        self._share.record(place, share, f"{unflagged:,} of {owed:,}")
        return share


def _lost(left_out: dict[str, int]) -> int:
    return sum(rows for reason, rows in left_out.items() if reason not in _NOT_LOSSES)
