"""Bringing readings that were taken late to their rows' own times."""

import numpy as np
import pytest
from made_up_fits import START, Orbit, predicted

from platmag.producer.application.retiming import isolated, on_time
from platmag.product.schema import BFlag


@pytest.fixture
def orbit():
    return Orbit(0.2)


def currents(seconds):
    return 100 * np.sin(seconds[:, None] / [40, 60, 90])


def errors(orbit, late_s, fault=0.0, b_flag=0, filled=False, kept=slice(None)):
    """For each row, how far the moved field is from the true one at the row's time."""
    late_s, b_flag, filled = (
        np.broadcast_to(each, orbit.rows) for each in (late_s, b_flag, filled)
    )
    rows = orbit.aligned(late_s)
    field = rows.reference_satellite + currents(orbit.seconds + late_s) + fault
    moved = on_time(rows[kept], predicted(field[kept]), b_flag[kept], filled[kept], late_s[kept])
    assert np.isfinite(moved.field).all()
    return np.abs(moved.field - (orbit.field + currents(orbit.seconds))[kept]).max(axis=1)


@pytest.mark.parametrize("late_s", [0.0, 2.0, -7.0, 20.0])
def test_the_reference_and_the_currents_are_both_moved(orbit, late_s):
    assert errors(orbit, late_s)[2:-2].max() < 0.1


@pytest.mark.parametrize("jump_s", [5.0, -5.0, -16.0, -40.0])
def test_a_clock_may_drift_and_jump_either_way(orbit, jump_s):
    late_s = np.linspace(-1, 1, orbit.rows) + jump_s * (np.arange(orbit.rows) >= 500)
    assert errors(orbit, late_s)[4:-4].max() < 0.1


@pytest.mark.parametrize("mark", ["b_flag", "filled"])
def test_a_bad_row_keeps_its_fault_and_spoils_no_neighbour(orbit, mark):
    bad = np.arange(orbit.rows) == 300
    marks = {"b_flag": bad * int(BFlag.OUTLIER), "filled": bad}
    error = errors(orbit, 2.0, 5000 * bad[:, None], **{mark: marks[mark]})
    assert error[bad] == pytest.approx(5000, abs=10)
    assert error[~bad][2:-2].max() < 0.1


def test_an_outlier_too_small_to_spoil_its_neighbours_is_moved_too(orbit):
    b_flag = (np.arange(orbit.rows) % 10 == 5) * int(BFlag.OUTLIER)
    assert errors(orbit, 0.1, b_flag=b_flag)[2:-2].max() < 0.01


def test_nothing_is_interpolated_across_a_gap(orbit):
    kept = np.r_[:400, 450 : orbit.rows]
    error = errors(orbit, 2.0, 1000 * (np.arange(orbit.rows) < 400)[:, None], kept=kept)
    unmoved = np.abs(currents(orbit.seconds + 2) - currents(orbit.seconds)).max(axis=1)
    assert error[400] == pytest.approx(unmoved[450])
    assert error[401:].max() < 1


@pytest.mark.parametrize("rows", [1, 3])
def test_with_a_few_rows_only_the_reference_is_moved(orbit, rows):
    unmoved = np.abs(currents(orbit.seconds + 2) - currents(orbit.seconds)).max(axis=1)
    assert errors(orbit, 2.0, kept=slice(rows)) == pytest.approx(unmoved[:rows])


def test_rows_among_too_few_others_are_isolated():
    seconds = np.r_[0:1600:16, 3000, 4000, 4016, 4032, 6000:7600:16]
    found = isolated(START + seconds.astype("m8[s]"))
    assert list(seconds[found]) == [3000, 4000, 4016, 4032]
    assert isolated(START + seconds[:3].astype("m8[s]")).all()
