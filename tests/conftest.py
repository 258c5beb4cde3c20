import os
from pathlib import Path

import pytest

import platmag


@pytest.fixture(scope="session")
def test_data():
    """The folder of real missions, models and oracles."""
    folder = os.environ.get("PLATMAG_TEST_DATA")
    if not folder:
        pytest.skip("PLATMAG_TEST_DATA is not set")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("PLATMAG_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"Skipped although PLATMAG_NO_SKIPS is set: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLATMAG_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def simulation(tmp_path_factory):
    """A simulated mission that spans two months and holds a storm. Never change its files."""
    folder = tmp_path_factory.mktemp("simulated")
    return platmag.simulate(folder, start="2011-07-24", days=20, features=120, seed=1)


@pytest.fixture(scope="session")
def built(simulation, tmp_path_factory):
    """The path of its release. Copy it; never change it."""
    return platmag.build(simulation.mission, "0101", tmp_path_factory.mktemp("built")).path
