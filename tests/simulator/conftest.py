import pytest
from simulator.plain_fits import align

from platmag.simulator import simulate


@pytest.fixture(scope="session")
def default(tmp_path_factory):
    return simulate(tmp_path_factory.mktemp("default"))


@pytest.fixture(scope="session")
def aligned(default):
    return align(default.directory)
