"""chaosmagpy's synthesis, in platmag's conventions."""

import warnings

import chaosmagpy
import numpy as np

from platmag.times import mjd2000


def nec(b_radius, b_theta, b_phi):
    return np.stack([-b_theta, b_phi, -b_radius], axis=-1)


def synthesis(coefficients, latitude, longitude, radius_km, source="internal"):
    with warnings.catch_warnings(action="ignore"):
        return nec(
            *chaosmagpy.model_utils.synth_values(
                coefficients, radius_km, 90 - latitude, longitude, source=source
            )
        )


def load_chaos(path):
    with warnings.catch_warnings(action="ignore"):
        return chaosmagpy.load_CHAOS_matfile(path)


def chaos_parts(model, time, latitude, longitude, radius_km):
    """Core, lithosphere and magnetosphere, with the RC file that chaosmagpy is set to."""
    days, position = mjd2000(time), (radius_km, 90 - latitude, longitude)
    with warnings.catch_warnings(action="ignore"):
        return (
            nec(*model.synth_values_tdep(days, *position)),
            nec(*model.synth_values_static(*position)),
            nec(*model.synth_values_gsm(days, *position))
            + nec(*model.synth_values_sm(days, *position)),
        )


def assert_within(found, expected, tolerance):
    assert np.shape(found) == np.shape(expected)
    assert np.isfinite(found).all()
    assert np.isfinite(expected).all()
    assert np.abs(np.subtract(found, expected)).max() <= tolerance
