import shutil
import subprocess
import sys

import intake
import numpy as np
import pytest
from archive_servers import assert_holds
from made_up_release import ONE_MONTH, THREE_MONTHS

from platmag import publish, withdraw

any_length = pytest.mark.parametrize("time", [ONE_MONTH, THREE_MONTHS], ids=["one", "three"])


@any_length
def test_from_a_moved_folder_by_a_relative_path(passed_release, archive, monkeypatch, time):
    publish(passed_release(time=time), archive)
    archive.rename(archive.with_name("my données"))
    monkeypatch.chdir(archive.parent)
    assert_holds(intake.open_catalog("my données/catalog.yaml")["goce"], time)
    monkeypatch.chdir("my données")
    assert_holds(intake.open_catalog("catalog.yaml")["goce_v0101"], time)


@any_length
def test_over_http(passed_release, archive, web, time):
    publish(passed_release(time=time, archive_path="MAGNETIC_FIELD/GOCE/ML"), archive)
    assert_holds(intake.open_catalog(f"{web.url}/archive/catalog.yaml")["goce"], time)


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
    withdraw(archive, "goce", "0101", text)
    reader = intake.open_catalog(publish(passed_release(name="b"), archive).catalog)["goce_v0101"]
    assert reader.metadata["withdrawn"].strip() == text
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


@pytest.mark.parametrize("entry", ["goce_2010-03", "goce_v0101_2010-03"])
def test_one_month_fetches_one_file(passed_release, archive, web, entry):
    publish(passed_release(time=THREE_MONTHS), archive)
    catalog = intake.open_catalog(f"{web.url}/archive/catalog.yaml")
    assert list(catalog["goce"].metadata["months"]) == ["2010-02", "2010-03", "2010-05"]
    np.testing.assert_array_equal(catalog[entry].read()["Timestamp"], THREE_MONTHS[2:3])
    assert web.months_fetched() == {"201003"}


@any_length
@pytest.mark.parametrize("folder", ["", "/archive"])
def test_a_folder_that_an_ftp_server_shows(passed_release, tmp_path, ftp, folder, time):
    publish(passed_release(time=time), f"{tmp_path}{folder}")
    assert_holds(intake.open_catalog(f"{ftp.url}{folder}/catalog.yaml")["goce"], time)


@any_length
def test_a_folder_whose_name_looks_like_a_pattern(passed_release, tmp_path, time):
    publication = publish(passed_release(time=time), tmp_path / "a[1]")
    assert_holds(intake.open_catalog(publication.catalog)["goce"], time)


def test_the_public_url_is_kept(passed_release, archive, ftp):
    publish(passed_release(), archive, public_url=f"{ftp.url}/archive/")
    publication = publish(passed_release(version="0102", seed=2), archive)
    assert publication.catalog == f"{ftp.url}/archive/catalog.yaml"
    assert_holds(intake.open_catalog(publication.catalog)["goce"], seed=2)


def test_without_platmag_from_ftp_and_then_moved(passed_release, archive, ftp, web):
    publish(passed_release(name="one"), f"{ftp.url}/archive")
    publish(passed_release(time=THREE_MONTHS), f"{ftp.url}/archive")
    moved = shutil.copytree(archive, archive.with_name("moved"))
    script = """
import sys
sys.modules["platmag"] = None  # Importing it now fails.
import intake
for address in sys.argv[1:]:
    catalog = intake.open_catalog(f"{address}/catalog.yaml")
    print(*(catalog[name].read().B_NEC.values.size for name in ("one", "goce", "goce_2010-05")))
"""
    addresses = [f"{ftp.url}/archive", f"{web.url}/moved", moved]
    output = subprocess.check_output([sys.executable, "-c", script, *addresses], text=True)
    assert output.splitlines() == ["6 12 3"] * 3

    ftp.cut_at(0, for_good=True)
    for address in addresses[1:]:
        assert_holds(intake.open_catalog(f"{address}/catalog.yaml")["goce"], THREE_MONTHS)


def test_publishers_need_no_heavy_library():
    script = "import sys, platmag.catalog.publication; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "platmag.catalog" in modules
    assert not {"intake", "xarray", "pandas", "scipy", "numba", "h5py"} & set(modules)
