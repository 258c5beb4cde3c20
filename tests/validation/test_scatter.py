import numpy as np
import pytest
from scipy import stats

from platmag.validation.measures.scatter import FALSE_ALARM_RATE, DailyScatter

HOURS = np.arange(24).astype("m8[h]")


class Month(dict):
    def __init__(self, name, time, split):
        super().__init__(SPLIT=split)
        self.name, self.time = name, time


def add(scatter, name, time, split, values):
    scatter.add(Month(name, time, split), np.ones(len(time), bool), values)


def add_month(scatter, month, daily_means):
    """Hourly rows, all equal to their day's mean. The last day is the test day."""
    days = np.datetime64(month, "ms") + np.arange(len(daily_means)).astype("m8[D]")
    split = np.repeat(1 + (days == days[-1]), 24)
    add(scatter, month, (days[:, None] + HOURS).ravel(), split, np.repeat(daily_means, 24, axis=0))


def test_the_margin_of_one_day_is_students_t_times_the_pooled_deviation():
    means = np.random.default_rng(0).normal(0, [1, 2, 3], (2, 7, 3))
    scatter = DailyScatter()
    add_month(scatter, "2010-01", means[0])
    add_month(scatter, "2010-02", means[1] + 15)
    pooled = np.sqrt(means[:, :-1].var(axis=1, ddof=1).mean(axis=0))
    expected = stats.t.ppf(1 - FALSE_ALARM_RATE / 12, 10) * pooled
    assert scatter.margin(means=6) / np.sqrt(24) == pytest.approx(expected)


def test_a_single_day_takes_its_scatter_from_orbits():
    scatter = DailyScatter()
    time = np.datetime64("2010-01-01", "ms") + np.arange(1440).astype("m8[m]")
    orbit_means = np.random.default_rng(0).normal(0, 2, (15, 3))
    add(scatter, "2010-01", time, np.ones(1440, int), np.repeat(orbit_means, 96, axis=0))
    expected = stats.t.ppf(1 - FALSE_ALARM_RATE / 6, 14) * stats.sem(orbit_means)
    assert scatter.margin(means=3) / np.sqrt(1440) == pytest.approx(expected)


def test_no_rows_earn_no_margin():
    scatter = DailyScatter()
    assert scatter.margin(means=3).tolist() == [0]
    add(scatter, "2010-01", np.array([], "M8[ms]"), np.array([], int), np.empty((0, 3)))
    assert scatter.margin(means=3).tolist() == [0, 0, 0]
