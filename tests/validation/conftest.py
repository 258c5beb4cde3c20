import shutil
from pathlib import Path

import pytest

from platmag.mission import load_mission
from platmag.validation import validate


@pytest.fixture(scope="session")
def mission(simulation):
    return load_mission(simulation.mission)


@pytest.fixture(scope="session")
def validated(mission, built, tmp_path_factory):
    """A copy of the good release with its page, and the report. Never change it."""
    release = Path(shutil.copytree(built, tmp_path_factory.mktemp("validated") / "v0101"))
    return release, validate(mission, release)


@pytest.fixture
def release(built, tmp_path):
    """A copy of the good release, free to be spoilt."""
    return Path(shutil.copytree(built, tmp_path / "v0101"))
