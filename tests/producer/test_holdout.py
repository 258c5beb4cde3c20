from datetime import datetime

import numpy as np
import pytest

from platmag.producer.preparation.holdout import hold_out


def mission(days):
    time = np.datetime64("2011-01-20", "ms") + np.arange(days * 96).astype("m8[15m]")
    return time, np.arange(len(time)) // 6


@pytest.mark.parametrize("seed", range(5))
def test_a_fifth_is_held_out_in_whole_days_of_every_month(seed):
    time, orbit = mission(100)
    day = time.astype("M8[D]")
    quiet = np.repeat(np.random.default_rng(seed).random(800) < 0.6, 12)
    holdout = hold_out(time, orbit, quiet, seed)
    assert not set(day[holdout.test]) & set(day[~holdout.test])
    assert len(set(day[holdout.test].astype("M8[M]"))) == 4
    assert 0.15 < holdout.test[quiet].mean() < 0.25
    assert set(holdout.fold[~holdout.test]) == set(range(5))


def test_a_short_mission_holds_out_whole_orbits():
    time, orbit = mission(2)
    holdout = hold_out(time, orbit, np.ones(len(time), bool), 0)
    assert len(set(orbit[holdout.test])) == 6
    assert not set(orbit[holdout.test]) & set(orbit[~holdout.test])


def test_the_random_split_is_an_option():
    time, orbit = mission(20)
    holdout = hold_out(time, orbit, np.ones(len(time), bool), 0, random_rows=True)
    assert len(set(time[holdout.test].astype("M8[D]"))) == 20
    assert 0.17 < holdout.test.mean() < 0.23


@pytest.mark.parametrize("seed", range(8))
def test_a_day_between_two_breaks_is_trained_on(seed):
    time, orbit = mission(5)
    breaks = [datetime(2011, 1, 22), datetime(2011, 1, 23)]
    holdout = hold_out(time, orbit, np.ones(len(time), bool), seed, breaks=breaks)
    assert holdout.test.any()
    assert not holdout.test[192:288].any()
