import shutil
from pathlib import Path

import pytest

from platmag.mission import load_mission


@pytest.fixture(scope="session")
def mission(simulation):
    return load_mission(simulation.mission)


@pytest.fixture
def release(built, tmp_path):
    """A copy of the good release, free to be spoilt."""
    return Path(shutil.copytree(built, tmp_path / "v0101"))
