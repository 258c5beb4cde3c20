"""Every command at two sizes, on simulated missions, with its peer in the same group.

PLATMAG_BENCH_SIZES picks sizes by name, such as "small".
"""

import itertools
import os
import shutil
import subprocess
import sys

import intake
import numpy as np
import pytest
from archive_servers import web_server

import platmag
from platmag.downloads import makers
from platmag.mission import load_mission

SIZES = {"small": {"days": 10, "features": 100}, "large": {"days": 75, "features": 500}}
NEURAL_EPOCHS = 3
_numbers = itertools.count()


@pytest.fixture(scope="module", params=os.environ.get("PLATMAG_BENCH_SIZES", "small large").split())
def size(request):
    return request.param


@pytest.fixture(scope="module")
def mission(size, tmp_path_factory):
    return platmag.simulate(tmp_path_factory.mktemp(size), seed=11, **SIZES[size]).mission


@pytest.fixture(scope="module")
def released(mission, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    done = platmag.release(mission, folder / "archive", "0101", folder)
    return done.release.path, folder / "archive"


@pytest.fixture
def measure(benchmark, size, tmp_path, monkeypatch):
    """Time `work(a new folder)`, from an empty cache unless `cached`."""

    def run(group, work, cached=False):
        def fresh():
            folder = tmp_path / str(next(_numbers))
            if not cached:
                monkeypatch.setenv("PLATMAG_CACHE", f"{folder}-cache")
            return (folder,), {}

        benchmark.group = f"{group}, {size}"
        return benchmark.pedantic(work, setup=fresh)

    return run


def test_simulate(measure, size):
    assert measure("simulate", lambda out: platmag.simulate(out, **SIZES[size])).rows


def test_fetch_from_a_local_server(measure, mission, monkeypatch):
    text = mission.read_text()
    weather = load_mission(mission).reference_files("kp")[0]
    with web_server(mission.parent) as server:
        monkeypatch.setattr(makers, "CELESTRAK", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        served = shutil.copyfile(weather, mission.with_name("SW-All.txt"))

        def fetch(out):
            shutil.copytree(
                mission.parent,
                out,
                ignore=shutil.ignore_patterns("*.parquet", "*.nc", "champ", served.name),
            )
            (out / "mission.toml").write_text(text.replace(weather.name, served.name))
            return platmag.fetch(out / "mission.toml", data=mission.parent)

        assert measure("fetch", fetch)


def test_inspect(measure, mission):
    assert not measure("inspect", lambda _: platmag.inspect(mission)).problems


@pytest.mark.parametrize("method", ["hybrid", "analytic"])
def test_build(measure, mission, method):
    assert measure("build", lambda out: platmag.build(mission, "0101", out, method=method)).path


def test_build_by_the_published_method_cut_to_a_few_epochs(measure, mission, tmp_path):
    short = tmp_path / "short.toml"
    short.write_text(f"{mission.read_text()}[neural]\nepochs = {NEURAL_EPOCHS}\nmonthly_epochs = 0")
    options = {"method": "neural", "data": mission.parent, "reference": mission.parent}
    assert measure("build", lambda out: platmag.build(short, "0101", out, **options)).path


def test_build_again_from_the_cache(measure, mission, released):
    assert measure("build", lambda out: platmag.build(mission, "0102", out), cached=True).path


def test_build_with_a_stored_calibration(measure, mission, released):
    assert measure(
        "build", lambda out: platmag.build(mission, "0102", out, calibration=released[0])
    ).path


def test_validate(measure, mission, released):
    assert measure("validate", lambda _: platmag.validate(mission, released[0])).passed


def test_release_through_the_command_line(measure, mission):
    def release(out):
        arguments = ["release", mission, out / "archive", "--version", "0101", "--out", out]
        return subprocess.run([sys.executable, "-m", "platmag", *arguments], capture_output=True)

    assert measure("release", release).returncode == 0


def test_demo(measure, size):
    if size == "small":  # it has one size
        assert measure("demo", platmag.demo).report.passed


def test_publish(measure, released):
    assert measure("publish", lambda out: platmag.publish(released[0], out)).entry


def test_publish_peer_plain_copy(measure, released):
    assert measure("publish", lambda out: shutil.copytree(released[0], out)).is_dir()


def test_verify(measure, released):
    assert measure("verify", lambda _: platmag.verify(released[1])).passed


def test_verify_peer_sha256sum(measure, released):
    listing = next(released[1].rglob("SHA256SUMS"))
    command = ["sha256sum", "--quiet", "-c", listing.name]
    assert measure("verify", lambda _: subprocess.run(command, cwd=listing.parent)).returncode == 0


def test_withdraw(measure, released, tmp_path):
    archive = shutil.copytree(released[1], tmp_path / "copy")
    assert measure(
        "withdraw", lambda _: platmag.withdraw(archive, "goce", "0101", reason="timing")
    ).entry


def test_open(measure, released):
    data = measure("open", lambda _: platmag.open(released[1], "goce", good=False).load())
    assert np.isfinite(data.B_NEC).all()


def test_open_peer_intake(measure, released):
    catalog = str(released[1] / "catalog.yaml")
    data = measure("open", lambda _: intake.open_catalog(catalog)["goce"].read().load())
    assert np.isfinite(data.B_NEC).all()


def test_explain(measure, mission, released):
    assert len(measure("explain", lambda out: platmag.explain(mission, released[0], out=out)).table)


def test_tune_two_short_trials(measure, mission, monkeypatch):
    monkeypatch.setattr("platmag.producer.diagnostics.tune.POLAR_TOLERANCE", np.inf)
    assert measure("tune", lambda _: platmag.tune(mission, trials=2, max_epochs=8)).trials


def test_compare(measure, released):
    assert measure("compare", lambda out: platmag.compare(released[0], released[0], out=out))


def test_lithosphere(measure, released):
    assert measure("lithosphere", lambda out: platmag.lithosphere(released[0], out=out))


def test_assimilate(measure, released):
    assert measure("assimilate", lambda out: platmag.assimilate(released[0], out=out, degree=30))
