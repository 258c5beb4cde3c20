"""`polar_signal`: the product keeps the polar currents that the gate's own control sees."""

import numpy as np

from platmag.arrays import Times, evenly
from platmag.product.schema import POLAR_LATITUDE
from platmag.validation.control.comparison import Comparison, compare_with_control
from platmag.validation.judging.check import Check, NothingToTestError
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.sample import RowsWithReadings
from platmag.validation.reading.subject import Subject

_SPANS, _DAYS_A_SPAN = 6, 4
_LOW_ROWS, _POLAR_ROWS = 16_000, 10_000
_MIN_POLAR_ROWS = 500
"""In one hemisphere. With as many, a release that leaves too few to compare fails."""
_MAX_MARGIN = 0.025
_HEMISPHERES = {"north": 1, "south": -1}


class PolarSignalCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        written = [day for day, counts in sorted(subject.manifest.days.items()) if counts.written]
        self._days = _spans_of_days(np.array(written, "M8[D]"))
        self._samples: list[RowsWithReadings] = []
        self._polar_rows = dict.fromkeys(_HEMISPHERES, 0)
        self.comparisons: dict[str, Comparison] = {}

    def observe(self, month: ReleaseMonth) -> None:
        day, latitude = month.time.astype("M8[D]"), month["QDLatitude"]
        chosen, share = np.isin(day, self._days), np.isin(self._days, day).mean()
        for name, sign in _HEMISPHERES.items():
            self._polar_rows[name] += int((chosen & (sign * latitude > POLAR_LATITUDE)).sum())
        polar = np.abs(latitude) > POLAR_LATITUDE
        for zone, most in ((month.is_low_latitude, _LOW_ROWS), (polar, _POLAR_ROWS)):
            rows = evenly(np.flatnonzero(chosen & month.is_good & zone), round(share * most))
            self._samples.append(RowsWithReadings.of(self.subject, month, rows))

    def conclude(self) -> str:
        reached = [name for name, rows in self._polar_rows.items() if rows >= _MIN_POLAR_ROWS]
        if not reached:
            raise NothingToTestError(f"The orbit hardly passes {POLAR_LATITUDE:g} degrees.")
        sample = RowsWithReadings.joined(self._samples)
        span = np.searchsorted(self._days, sample.time.astype("M8[D]")) // _DAYS_A_SPAN
        signs = [_HEMISPHERES[name] for name in reached]
        found = compare_with_control(self.subject.mission, sample, span, signs)
        judged, remarks = {}, []
        for name, each in zip(reached, found, strict=True):
            if each and not each.is_clear:
                remarks.append(
                    f"In the {name} the control sees {each.signal_nt:.0f} nT, too little to judge "
                    f"beside its own noise of {each.noise_nt:.0f} nT."
                )
            else:
                judged[name] = each
        if not judged:
            raise NothingToTestError(" ".join(remarks))
        self._judge(judged)
        if any(each.doubts_pointing for each in self.comparisons.values()):
            remarks.append(
                "The control sees a pointing error, so what repeats around the orbit is not judged."
            )
        kept = (f"{each.slope:.3f} in the {name}" for name, each in self.comparisons.items())
        return " ".join([f"The slope on the control is {' and '.join(kept)}.", *remarks])

    def _judge(self, comparisons: dict[str, Comparison | None]) -> None:
        quantity, gate = "the slope on the control", self.gate
        lowest = self.limit("lowest_slope", quantity, gate.min_polar_slope, at_least=True)
        highest = self.limit("highest_slope", quantity, gate.max_polar_slope)
        for name, each in comparisons.items():
            if each is None:
                lowest.record(name, np.nan, "too few good rows have readings and housekeeping")
                continue
            detail, margin = f"{len(each.control):,} rows", float(np.fmin(each.margin, _MAX_MARGIN))
            lowest.record(name, each.slope, detail, lowest.bound - margin)
            highest.record(name, each.slope, detail, highest.bound + margin)
            self.comparisons[name] = each
            self.values[name] = {
                key: getattr(each, key) for key in ("slope", "signal_nt", "noise_nt")
            }


def _spans_of_days(days: Times) -> Times:
    if len(days) <= _SPANS * _DAYS_A_SPAN:
        return days
    starts = np.linspace(0, len(days) - _DAYS_A_SPAN, _SPANS).astype(int)
    return np.concatenate([days[start : start + _DAYS_A_SPAN] for start in starts])
