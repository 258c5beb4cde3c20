import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import intake
import numpy as np
import pytest
from made_up_release import ONE_MONTH, THREE_MONTHS, made_up_values

from platmag.catalog import publish

any_length = pytest.mark.parametrize("time", [ONE_MONTH, THREE_MONTHS], ids=["one", "three"])


def assert_holds(reader, time=ONE_MONTH, seed=0):
    data = reader.read()
    np.testing.assert_array_equal(data["Timestamp"], time)
    for name, values in made_up_values(len(time), seed).items():
        np.testing.assert_array_equal(data[name].values, values, strict=True)
    assert data.attrs.get("time_coverage_end", f"{time[-1]}Z") == f"{time[-1]}Z"
    assert "SIMULATED" in data.attrs["title"]


class FilesOnly(SimpleHTTPRequestHandler):
    """Serves neither listings nor ranges."""

    def list_directory(self, path):
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture
def address(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(FilesOnly, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@any_length
def test_from_a_moved_folder_by_a_relative_path(passed_release, archive, monkeypatch, time):
    publish(passed_release(time=time), archive)
    archive.rename(archive.with_name("my données"))
    monkeypatch.chdir(archive.parent)
    assert_holds(intake.open_catalog("my données/catalog.yaml")["goce"], time)
    monkeypatch.chdir("my données")
    assert_holds(intake.open_catalog("catalog.yaml")["goce_v0101"], time)


@any_length
def test_over_http(passed_release, archive, address, time):
    publish(passed_release(time=time, archive_path="MAGNETIC_FIELD/GOCE/ML"), archive)
    assert_holds(intake.open_catalog(f"{address}/archive/catalog.yaml")["goce"], time)


def test_newest_is_the_highest_version_of_each_mission(passed_release, archive):
    publish(passed_release(version="0102", seed=2), archive)
    publish(passed_release(name="null", seed=3), archive)
    catalog = intake.open_catalog(publish(passed_release(seed=1), archive).catalog)
    seeds = {"goce": 2, "goce_v0101": 1, "goce_v0102": 2, "null": 3, "null_v0101": 3}
    assert list(catalog) == list(seeds)
    for entry, seed in seeds.items():
        assert_holds(catalog[entry], seed=seed)


@any_length
def test_an_archive_made_anew_is_not_read_from_the_cache(passed_release, archive, time):
    for seed in (1, 2):
        publication = publish(passed_release(time=time, seed=seed), archive)
        assert_holds(intake.open_catalog(publication.catalog)["goce"], time, seed)
        shutil.rmtree(archive)


@pytest.mark.parametrize(
    "text", ["{{ 7 * 7 }} {% x", "{env(HOME)}", "{data(x)}", "data(2012)", "{0} }{: #Zoë 王\n- a"]
)
def test_the_producers_text_stays_text(passed_release, archive, text):
    publish(passed_release(description=text, credit={"author": text, "citation": text}), archive)
    reader = intake.open_catalog(publish(passed_release(name="b"), archive).catalog)["goce"]
    assert reader.metadata["description"].endswith(text)
    assert (
        reader.metadata["citation"].strip() == reader.metadata["credit"]["author"].strip() == text
    )
    assert_holds(reader)


def test_an_entry_says_what_is_simulated_or_coarse(passed_release, archive):
    release = passed_release(reference={"description": "IGRF", "tag": "IGRF14", "coarse": True})
    about = intake.open_catalog(publish(release, archive).catalog)["goce"].metadata
    assert (about["simulated"], about["coarse_reference"], about["gate"]) == (True, True, "passed")
    assert [about["start"], about["end"]] == [f"{time}Z" for time in ONE_MONTH]
    assert "simulated" in about["description"]
    assert "coarse" in about["description"]


def test_readers_need_no_platmag(passed_release, archive):
    catalog = publish(passed_release(time=THREE_MONTHS), archive).catalog
    script = (
        "import sys; sys.modules['platmag'] = None; import intake;"
        "print(intake.open_catalog(sys.argv[1])['goce'].read().B_NEC.values.shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, catalog]).strip() == b"(4, 3)"


def test_publishers_need_no_heavy_library():
    script = "import sys, platmag.catalog; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "platmag.catalog" in modules
    assert not {"intake", "xarray", "pandas", "scipy", "numba", "h5py"} & set(modules)
