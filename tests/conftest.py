import os
from pathlib import Path

import pytest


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
