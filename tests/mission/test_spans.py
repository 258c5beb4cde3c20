from datetime import datetime

import numpy as np

from platmag.mission.settings import Exclusion
from platmag.mission.spans import excluded_spans, is_excluded, period_of

HOURS = np.arange("2011-03-05T00", "2011-03-05T08", dtype="M8[h]").astype("M8[ms]")


def at(hour):
    return datetime(2011, 3, 5, hour)


def test_a_break_starts_its_period_whatever_the_order():
    assert period_of(HOURS, [at(5), at(2)]).tolist() == [0, 0, 1, 1, 1, 2, 2, 2]
    assert period_of(HOURS, []).tolist() == [0] * 8


def test_exclusions_hold_their_start_and_not_their_end_and_may_overlap():
    spans = [Exclusion(start=at(a), end=at(b)) for a, b in [(6, 7), (2, 3), (1, 4), (4, 5)]]
    assert excluded_spans(spans).tolist() == [[at(1), at(5)], [at(6), at(7)]]
    assert np.flatnonzero(is_excluded(HOURS, spans)).tolist() == [1, 2, 3, 4, 6]
    assert not is_excluded(HOURS, []).any()
