"""A sensor whose white noise changes."""

import numpy as np
import pytest
from made_up_fits import Orbit

from platmag.producer.calibration.following.noise import extra_noise, usual_noise, white_noise


@pytest.mark.parametrize("step_s", [2, 16])
def test_only_the_noisy_sensor_gets_extra_noise_and_only_while_it_is_noisy(step_s):
    orbit = Orbit(2, step_s)
    noisy, absent = np.abs(orbit.seconds - 100_000) < 15_000, orbit.seconds < 30_000
    own = [orbit.noise(2), orbit.noise(2) * np.where(noisy, 4, 1)[:, None], orbit.noise(5)]
    residuals = np.stack(own, axis=1) + orbit.nature()[:, None]
    residuals[absent, 2] = np.nan
    residuals[::200, 0] += 500
    noise = white_noise(orbit.windows, residuals, orbit.low)
    assert (np.isnan(noise) == np.outer(absent, [False, False, True])).all()
    usual = usual_noise(noise)
    assert usual == pytest.approx([4, 4, 25], rel=0.15)
    extra = extra_noise(noise, usual)
    assert not extra[:, [0, 2]].any()
    assert np.median(extra[noisy, 1]) == pytest.approx(60, rel=0.2)
    assert np.mean(extra[noisy, 1] > 0) > 0.98
    assert not extra[np.abs(orbit.seconds - 100_000) > 16_500, 1].any()


def test_extra_noise_is_within_a_factor_of_the_truth_and_none_for_a_small_rise():
    usual, ratios = np.array([4.0]), np.geomspace(3, 1000, 30)[:, None]
    assert not extra_noise(np.array([[0.1], [4], [10], [np.nan]]), usual).any()
    stated = (usual + extra_noise(usual * ratios, usual)) / (usual * ratios)
    assert ((stated > 0.7) & (stated < 1.42)).all()
