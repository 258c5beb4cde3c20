import subprocess
import sys

import intake
import numpy as np
import pandas as pd
import pytest
from small_mission import MISSION, make_table, write_mission

from platmag.cli import main


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run a command in a scratch folder, and give its status, output and error output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["platmag", *line.split()])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, *capsys.readouterr()

    return run


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "platmag", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "validate" in done.stdout
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr


def test_build_validate_publish_and_release_again(run, tmp_path):
    write_mission(tmp_path)
    assert run("build mission.toml --version 0101 --out out")[0] == 0
    assert run("publish out/small/v0101 archive")[0] == 1
    assert run("validate mission.toml out/small/v0101")[0] == 0
    assert run("publish out/small/v0101 archive")[0] == 0
    status, output, _ = run("release mission.toml archive --version 0101 --out out")
    assert (status, "Reused" in output, "Already published" in output) == (0, True, True)
    product = intake.open_catalog("archive/catalog.yaml")["small"].read()
    assert product.B_NEC.shape == (5400, 3)
    assert np.isfinite(product.B_NEC).all()


def test_a_failed_gate_is_status_1_and_publishes_nothing(run, tmp_path):
    write_mission(tmp_path, text=f"{MISSION}[gate]\nmax_residual_mae = 0.1")
    status, output, error = run("release mission.toml archive --version 0101 --out out")
    assert (status, "residuals" in output, "failed the gate" in error) == (1, True, True)
    assert not (tmp_path / "archive").exists()


def late_stream(folder, header):
    table = make_table()
    table.assign(time=table.time + pd.Timedelta(days=9)).to_parquet(folder / "late.parquet")
    old = f'{header}\nfiles = "data*'
    write_mission(folder, text=MISSION.replace(old, f'{header}\nfiles = "late'))


BAD_INPUTS = {
    "no such mission file": lambda folder: None,
    "no file matches 'nothing*": lambda f: write_mission(
        f, text=MISSION.replace("data*", "nothing*")
    ),
    "no column 'q4'": lambda folder: write_mission(folder, make_table().drop(columns="q4")),
    "unknown key `colour`": lambda folder: write_mission(folder, text=f"colour = 1\n{MISSION}"),
    "[orbit] (2011-03-14": lambda folder: late_stream(folder, "[orbit]"),
    "do not overlap in time": lambda folder: late_stream(folder, "[[housekeeping]]"),
    "raise `max_kp`": lambda folder: write_mission(folder, kp_tenths=50),
    "more days of data": lambda folder: write_mission(folder, make_table()[:300]),
    "Set `kp` in [reference]": lambda folder: write_mission(folder, index_days=2),
    "between the `breaks`": lambda folder: write_mission(
        folder, text=MISSION.replace('"nT"', '"nT"\nbreaks = [2011-03-05T23:50:00]')
    ),
    "Not a directory": lambda folder: (write_mission(folder), (folder / "out").touch()),
}


@pytest.mark.parametrize("expected", BAD_INPUTS)
def test_bad_input_is_status_2_with_a_sentence(run, tmp_path, expected):
    BAD_INPUTS[expected](tmp_path)
    status, _, error = run("build mission.toml --version 0101 --out out")
    assert status == 2
    assert expected in error.splitlines()[-1]
    assert not list(tmp_path.glob("out/*/*"))


@pytest.mark.parametrize("option", ["--version ../x", "--version 0101 --method magic"])
def test_bad_usage_is_status_2(run, tmp_path, option):
    write_mission(tmp_path)
    assert run(f"build mission.toml --out out {option}")[0] == 2


@pytest.mark.parametrize("login", ["ftp://u:hunter2", "u:hunter2", r"ftps://u:a@//b\hunter2"])
@pytest.mark.parametrize(
    "line", ["release {} a --version 0101 --out o", "verify a {}", "{}", "inspect --json={}"]
)
def test_a_password_in_the_wrong_argument_is_not_echoed(run, line, login):
    status, output, error = run(line.format(f"{login}@127.0.0.1/x"))
    assert (status, "hunter2" in output + error) == (2, False)
    assert "u:***@127.0.0.1" in error or "--json" in line


def test_out_as_the_archive_is_refused_before_the_build(run, tmp_path):
    status, _, error = run(f"release mission.toml out --version 0101 --out {tmp_path}/out/")
    assert (status, "both --out and the archive" in error) == (2, True)
