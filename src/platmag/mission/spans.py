"""Where times fall among a mission's `breaks` and exclusions. All times are UTC."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from platmag.arrays import Bools, Ints, Times
from platmag.mission.settings import Exclusion


def period_of(time: Times, breaks: Sequence[datetime]) -> Ints:
    """How many of the breaks have passed. A time on a break is in the period after it."""
    return np.searchsorted(np.array(sorted(breaks), "M8[us]"), time, side="right")


def excluded_spans(exclusions: Sequence[Exclusion]) -> Times:
    """Starts and ends, shape (n, 2), in order and with overlaps merged."""
    spans: list[list[datetime]] = []
    for span in sorted(exclusions, key=lambda span: span.start):
        if spans and span.start <= spans[-1][1]:
            spans[-1][1] = max(spans[-1][1], span.end)
        else:
            spans.append([span.start, span.end])
    return np.array(spans, "M8[us]").reshape(-1, 2)


def is_excluded(time: Times, exclusions: Sequence[Exclusion]) -> Bools:
    edges_passed = np.searchsorted(excluded_spans(exclusions).ravel(), time, side="right")
    excluded: Bools = edges_passed % 2 == 1
    return excluded
