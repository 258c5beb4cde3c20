"""A limit, and the table of statistics that is held to it."""

import math
from dataclasses import dataclass, field

import numpy as np

from platmag.arrays import Bools, Times

OVERALL = "all months"


@dataclass(frozen=True)
class Measure:
    place: str
    """Where it was measured, such as "2010-02 B_NEC"."""
    value: float
    limit: float
    detail: str


@dataclass
class Limit:
    """A bound on one statistic. It is not met by NaN, nor by a table with no rows."""

    name: str
    """Its key in the report's `values` and `limits`."""
    quantity: str
    """What is measured, in words."""
    bound: float = 0
    unit: str = ""
    at_least: bool = False
    measures: list[Measure] = field(default_factory=list)

    def record(
        self, place: str, value: float, detail: str = "", bound: float | None = None
    ) -> None:
        """Add a row to the table. `bound` replaces the limit for this row alone."""
        value = float(value) if math.isfinite(value) else math.nan
        self.measures.append(Measure(place, value, self.bound if bound is None else bound, detail))

    def record_rows(self, place: str, wrong: Bools, time: Times) -> None:
        """Record how many rows are wrong, and the time of the first."""
        first = f"the first at {time[np.argmax(wrong)]}" if wrong.any() else ""
        self.record(place, int(wrong.sum()), first)

    def record_problems(self, place: str, problems: list[str]) -> None:
        """Record how many problems there are, and name the first few."""
        self.record(place, len(problems), "; ".join(text.rstrip(".") for text in problems[:3]))

    @property
    def worst(self) -> float:
        """The extreme value, or NaN if there is none or one is NaN."""
        values = [measure.value for measure in self.measures] or [math.nan]
        return float(np.min(values) if self.at_least else np.max(values))

    @property
    def tightest(self) -> Measure | None:
        """The measure that is furthest beyond its limit, or nearest to it."""
        sign = -1 if self.at_least else 1
        excess = [sign * (measure.value - measure.limit) for measure in self.measures]
        return self.measures[int(np.argmax(excess))] if excess else None

    def breach(self, measure: Measure) -> str:
        """A sentence on a measure that does not meet its limit."""
        limit = self.with_unit(measure.limit)
        if math.isnan(measure.value):
            finding = f"has no finite value, against a limit of {limit}"
        else:
            side = "below" if self.at_least else "above"
            finding = f"is {self.with_unit(measure.value)}, {side} the limit of {limit}"
        detail = f" ({measure.detail})" if measure.detail else ""
        return f"{measure.place}: {self.quantity} {finding}{detail}."

    def with_unit(self, value: float) -> str:
        if math.isnan(value):
            return "not finite"
        number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
        return f"{number} {self.unit}".strip()
