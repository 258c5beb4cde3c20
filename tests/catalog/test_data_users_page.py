"""The code of docs/using-the-data.md, run as it stands but for the catalog's address."""

import re
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from made_up_release import add_report

import platmag

PAGE = Path(__file__).parents[2] / "docs" / "using-the-data.md"
STORM = np.array(["2011-08-05T21", "2011-08-06T09"], "M8[ms]")


@pytest.fixture
def run_block(built, tmp_path, archive, web, monkeypatch):
    platmag.publish(add_report(shutil.copytree(built, tmp_path / "release")), archive)
    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: None)

    def run_block(number):
        block = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[number]
        assert len(block.splitlines()) <= 10
        code, names = block.replace("https://example.org/platmag", f"{web.url}/archive"), {}
        assert code.count("://") == code.count(web.url) == 1
        exec(code, names)
        return names

    yield run_block
    plt.close("all")


def test_the_page_plots_a_storm_from_one_month(run_block, web):
    run_block(0)
    time, north = plt.gca().lines[0].get_data()
    time, north = time[np.isfinite(north)], north[np.isfinite(north)]
    before, during = (
        north[time < STORM[0] - np.timedelta64(9, "h")],
        north[(time > STORM[0]) & (time < STORM[1])],
    )
    assert min(len(before), len(during)) > 100
    assert during.mean() < before.mean() - 50
    assert "SIMULATED" in plt.gca().get_title()

    days = run_block(1)["data"]["Timestamp"].values.astype("M8[D]")
    assert set(days.astype(str)) == {"2011-08-05", "2011-08-06"}
    assert web.months_fetched() == {"201108"}
