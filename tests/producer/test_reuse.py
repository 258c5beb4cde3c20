"""The cache, killed builds, and clusters."""

import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
from small_mission import MISSION, build, make_table, write_mission

import platmag
from platmag import InputError, caching
from platmag.producer import build as building
from platmag.producer.preparation import aligning
from platmag.reference.shc import write_shc


@pytest.fixture
def work(monkeypatch, tmp_path):
    """What builds really compute, starting from an empty cache."""
    monkeypatch.setenv("PLATMAG_CACHE", str(tmp_path / "cache"))
    done, write_month, train = [], aligning._write_month, building.train
    monkeypatch.setattr(
        aligning, "_write_month", lambda i, m, f: done.append(str(m)) or write_month(i, m, f)
    )
    monkeypatch.setattr(building, "train", lambda *given: done.append("train") or train(*given))
    return done


def test_only_what_changed_is_done_again(tmp_path, work):
    def redone(name, table=None, text=MISSION, **options):
        work.clear()
        return build(tmp_path / name, table, text, **options)[1], list(work)

    first, did = redone("first")
    assert did == ["2011-03", "train"]
    again, did = redone("again")
    assert (did, again.equals(first)) == ([], True)
    assert redone("selection", text=f"{MISSION}[selection]\nmax_dst = 20")[1] == ["train"]
    assert redone("index", kp_tenths=20)[1] == ["train"]
    assert redone("unit", text=MISSION.replace('"nT"', '"nT"\nscale = 1.01'))[1] == [
        "2011-03",
        "train",
    ]
    table = make_table()
    table.loc[77, "ax"] += 30
    changed, did = redone("reading", table)
    assert did == ["2011-03", "train"]
    assert np.abs(changed.B_NEC - first.B_NEC)[77].max() > 0.5

    for size in (1e-3, 2e-3):
        write_shc(tmp_path / "crust.shc", np.full(15 * 17, size), 2011, "made up")
        text = MISSION.replace('"igrf"', f'"igrf"\nlithosphere = "{tmp_path / "crust.shc"}"')
        assert redone(f"crust{size}", text=text)[1] == ["2011-03", "train"]


def test_one_more_month_is_aligned_alone(tmp_path, work):
    build(tmp_path)
    later = make_table(start="2011-04-03")
    later.to_parquet(tmp_path / "data_april.parquet")
    work.clear()
    platmag.build(tmp_path / "mission.toml", "0102", tmp_path / "out")
    assert work == ["2011-04", "train"]


def test_the_cache_is_sized_trimmed_and_cleared(tmp_path, work, monkeypatch):
    build(tmp_path)
    (tmp_path / "cache" / "notes.txt").write_text("not platmag's")
    size = platmag.cache().size
    assert size > 1_000_000
    monkeypatch.setattr(caching, "MAX_BYTES", size - 1)
    platmag.cache().trim()
    assert 0 < platmag.cache().size < size
    assert platmag.cache(clear=True).size == 0
    assert os.listdir(tmp_path / "cache") == ["notes.txt"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("stage", "left"),
    [
        ("preparation.aligning.magnetic_coordinates", ["2011-03", "train"]),
        ("calibration.hybrid.Hybrid._fit", ["train"]),
        ("build.finish_release", []),
    ],
)
def test_a_killed_build_leaves_no_release_and_its_work_is_reused(tmp_path, work, stage, left):
    mission = write_mission(tmp_path)
    program = (
        "import os; import platmag.producer.build\n"
        f"platmag.producer.{stage} = lambda *_: os.kill(os.getpid(), 9)\n"
        f"platmag.build({str(mission)!r}, '0101', {str(tmp_path / 'out')!r})"
    )
    assert (
        subprocess.run([sys.executable, "-c", program], check=False).returncode == -signal.SIGKILL
    )
    assert not (tmp_path / "out" / "small" / "v0101").exists()
    platmag.build(mission, "0101", tmp_path / "out")
    assert work == left
    assert [path.name for path in (tmp_path / "out" / "small").iterdir()] == ["v0101"]


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    months = [make_table(start=start) for start in ("2011-03-05", "2011-04-03", "2011-05-02")]
    mission = write_mission(tmp_path, pd.concat(months), index_days=70)
    local = platmag.build(mission, "0101", tmp_path / "local")
    monkeypatch.setenv("PLATMAG_CACHE", str(tmp_path / "empty"))
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        processes, killed = client.run(os.getpid), []

        def kill_a_busy_worker():
            deadline = time.monotonic() + 120
            while not killed and time.monotonic() < deadline:
                busy = [address for address, tasks in client.processing().items() if tasks]
                if busy and list((tmp_path / "empty").glob("[0-9a-f]*")):
                    os.kill(processes[busy[0]], signal.SIGKILL)
                    killed.append(busy[0])
                time.sleep(0.005)

        killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
        killer.start()
        remote = platmag.build(
            mission, "0101", tmp_path / "remote", scheduler=cluster.scheduler_address
        )
        killer.join()
    assert killed
    assert remote.manifest == local.manifest


def test_a_month_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(aligning, "MAX_ROWS_PER_MONTH", 5000)
    with pytest.raises(InputError, match="5,400 rows in 2011-03; the limit is 5,000"):
        build(tmp_path)
