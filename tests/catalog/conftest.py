import itertools

import pytest
from made_up_release import add_report, make_release


@pytest.fixture
def passed_release(tmp_path):
    """Makes releases that passed the gate; takes the arguments of `make_release`."""
    folders = (tmp_path / f"release{number}" for number in itertools.count())
    return lambda **options: add_report(make_release(next(folders), **options))


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "archive"
