import warnings
from dataclasses import replace

import numpy as np
import pytest
from chaosmagpy import basicConfig
from validation.spoiling import with_table

from platmag.errors import InputError
from platmag.reference.field import mission_reference
from platmag.validation.measures.oracle import reference_parts

TIME = np.array(["2010-02-01T03:20", "2014-03-05T12:00", "2015-03-17T22:10"], "M8[ms]")
LATITUDE, LONGITUDE = np.array([90, -20.0, 55]), np.array([0, 170.0, -60])
RADIUS_KM = np.array([6626.0, 7220, 6800])
POSITION = (RADIUS_KM, 90 - LATITUDE, LONGITUDE)


@pytest.mark.parametrize(
    ("model", "lithosphere"),
    [
        ("reference/CHAOS-7.8.mat", None),
        ("formats/CHAOS-8.3.mat", "formats/LCS-1.shc"),
        ("igrf", None),
    ],
)
def test_it_agrees_with_our_synthesis(mission, test_data, model, lithosphere):
    files = {"model": model, "lithosphere": lithosphere, "rc": "reference/RC_index.h5"}
    mission = replace(with_table(mission, "reference", **files), reference_dir=test_data)
    ours = mission_reference(mission).evaluate(TIME, LATITUDE, LONGITUDE, RADIUS_KM)
    with warnings.catch_warnings(action="error"):
        parts = reference_parts(mission, TIME, POSITION)
    assert np.isfinite(parts).all()
    assert np.abs(parts - [ours.core, ours.lithosphere, ours.external]).max() < 0.01


def test_the_callers_settings_neither_count_nor_change(mission):
    expected = reference_parts(mission, TIME, POSITION)
    with basicConfig.context("params.r_surf", 6000):
        found = reference_parts(mission, TIME, POSITION)
        with pytest.raises(InputError, match="RC index"):
            reference_parts(mission, TIME - np.timedelta64(10_000, "D"), POSITION)
        radius_km = basicConfig["params.r_surf"]
    assert radius_km == 6000
    assert np.array_equal(found, expected)
