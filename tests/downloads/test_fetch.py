"""Against a local server that stands in for every maker."""

import hashlib
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from small_mission import MISSION, celestrak_line, wdc_line, write_mission

from platmag import InputError
from platmag.api.inputs import fetch
from platmag.downloads import makers
from platmag.indices import mission_activity
from platmag.mission import load_mission
from platmag.reference.rc_index import load_rc

DAY = pd.Timestamp("2011-03-05")
DST = "KYOTO/dst_{}/201103/dst1103.for.request"


@pytest.fixture(autouse=True)
def serve(tmp_path, monkeypatch):
    root = tmp_path / "served"
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for maker, address in list(vars(makers).items()):
        if maker.isupper() and str(address).startswith("http"):
            monkeypatch.setattr(makers, maker, f"http://127.0.0.1:{server.server_port}/{maker}")

    def put(name, content):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    yield put
    server.shutdown()
    server.server_close()


def mission(folder, old, new):
    return write_mission(folder, text=MISSION.replace(old, new))


def test_missing_files_are_fetched_recorded_and_never_replaced(tmp_path, serve):
    weather = f"BEGIN OBSERVED\n{celestrak_line(DAY, [10] * 8)}\n"
    serve("CELESTRAK/SW-All.txt", weather)
    serve(DST.format("provisional"), wdc_line(DAY, [-7] * 24))
    serve(DST.format("realtime"), wdc_line(DAY, [-99] * 24))
    serve("DTU/RC/index.html", '<a href="current/RC_1997-2026.dat">RC</a>')
    serve("DTU/RC/current/RC_1997-2026.dat", "# RC\n0.0208 -9 -7 -2 D\n0.0625 -5 -4 -1 D\n")
    path = mission(tmp_path, '"kp.txt"', '"SW-All.txt"\nf107 = "SW-All.txt"\nrc = "RC.h5"')
    folder = tmp_path / "new"
    fetched = fetch(path, reference=folder)
    assert [file.path.name for file in fetched] == ["RC.h5", "SW-All.txt", "dst.wdc"]
    assert mission_activity(load_mission(path, reference=folder)).dst.values.max() == -7
    assert load_rc(folder / "RC.h5").external.tolist() == [-7, -4]
    record = [json.loads(line) for line in (folder / "fetched.jsonl").read_text().splitlines()]
    assert record[1]["sha256"] == hashlib.sha256(weather.encode()).hexdigest()
    assert fetch(path, reference=folder) == []


def test_a_fixed_file_must_have_its_hash(tmp_path, serve, test_data):
    path = mission(tmp_path, "igrf", "CHAOS-7.8.mat")
    serve("DTU/CHAOS-7/CHAOS-7.8.mat", (test_data / "oracles" / "CHAOS-7.12.mat").read_bytes())
    with pytest.raises(InputError, match=r"SHA-256 ff4ac22d.*not 521923e4"):
        fetch(path)
    assert not (tmp_path / "CHAOS-7.8.mat").exists()
    serve("DTU/CHAOS-7/CHAOS-7.8.mat", (test_data / "reference" / "CHAOS-7.8.mat").read_bytes())
    assert [file.pinned for file in fetch(path)] == [True]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("SW-All.txt", "no readable `kp` file"),
        ("omni2_2011.dat", "could not be downloaded .*404"),
        ("kp_*.txt", "no maker is known"),
    ],
)
def test_a_failure_leaves_nothing_behind(tmp_path, serve, name, expected):
    serve("CELESTRAK/SW-All.txt", "<html>Try later</html>")
    path = mission(tmp_path, "kp.txt", name)
    before = set(tmp_path.iterdir())
    with pytest.raises(InputError, match=expected):
        fetch(path)
    assert set(tmp_path.iterdir()) == before
