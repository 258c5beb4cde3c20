"""The simulated mission must defeat plain fits, and yet leave the noise floor within reach."""

import numpy as np
import pytest
from simulator import plain_fits as fits

from platmag.simulator import simulate


@pytest.fixture(scope="module")
def ridge(aligned):
    return fits.ridge_on_all_features(aligned)


def floors(data, error):
    return fits.low_latitude_error(data, error) / data.truth.noise_floor


def test_hand_picked_currents_leave_three_times_the_floor(aligned):
    assert floors(aligned, fits.hand_picked_fit(aligned)) >= 3


def test_ridge_on_all_features_loses_southern_polar_signal(aligned, ridge):
    assert 0.5 < fits.polar_share_kept(aligned, ridge, -1) <= 0.95


def test_no_fit_linear_in_the_features_reaches_the_floor(aligned, ridge):
    assert floors(aligned, ridge) > 1.2


def test_a_fit_that_knows_the_causes_nears_the_floor_and_keeps_the_polar_signal(aligned):
    error = fits.informed_fit(aligned)
    assert 0.98 < floors(aligned, error) < 1.1
    for hemisphere in (1, -1):
        assert fits.polar_share_kept(aligned, error, hemisphere) == pytest.approx(1, abs=0.01)


def test_masks_mark_the_planted_faults_and_nothing_else(aligned):
    size = np.abs(fits.informed_fit(aligned)).max(axis=1)
    truth = aligned.truth
    assert size[aligned.good].max() < 20
    assert np.percentile(size[truth.SPIKE.values == 1], 5) > 20
    assert np.percentile(size[truth.BAD_ATTITUDE.values == 1], 25) > 50
    assert truth.SPIKE.sum() > 100
    assert 100 < truth.BAD_ATTITUDE.sum() < 340


def test_another_seed_and_season_is_as_hard(tmp_path):
    data = fits.align(simulate(tmp_path, start="2010-11-20", days=15, seed=11).directory)
    assert floors(data, fits.hand_picked_fit(data)) >= 3
    assert fits.polar_share_kept(data, fits.ridge_on_all_features(data), -1) <= 0.95
