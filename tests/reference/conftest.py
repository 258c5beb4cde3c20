import numpy as np
import pytest

from platmag.reference.field import load_reference
from platmag.times import from_mjd2000


@pytest.fixture(scope="session")
def igrf():
    return load_reference(None)


@pytest.fixture(scope="session")
def chaos(test_data):
    folder = test_data / "reference"
    return load_reference(folder / "CHAOS-7.8.mat", rc=folder / "RC_index.h5")


@pytest.fixture
def scattered():
    """Makes unsorted rows of time, latitude, longitude and radius, with both exact poles."""

    def make(count, first_day=-300.0, last_day=7860.0):
        random = np.random.default_rng(count)
        days = random.uniform(first_day, last_day, count)
        latitude = random.uniform(-90, 90, count)
        days[:2] = last_day, first_day
        latitude[:5] = 90, -90, 0, 89.9999, -89.9999
        longitude = random.uniform(-180, 360, count)
        return from_mjd2000(days), latitude, longitude, random.uniform(6500, 8000, count)

    return make
