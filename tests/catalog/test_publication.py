import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from archive_servers import contents, copy_in
from made_up_release import add_report, make_release

from platmag import publish, verify
from platmag.errors import InputError, RefusedError


def assert_refused(release, archive, message):
    before = contents(archive)
    with pytest.raises(RefusedError, match=message):
        publish(release, archive)
    assert contents(archive) == before


def test_a_release_arrives_whole_and_a_second_time_changes_nothing(
    passed_release, archive, address
):
    release = passed_release(archive_path="A/b")
    first = publish(str(release), address)
    assert (first.catalog, first.folder) == (f"{address}/catalog.yaml", f"{address}/A/b/v0101")
    assert (first.entry, first.already_published) == ("goce_v0101", False)
    assert copy_in(archive / "A/b/v0101") == contents(release)
    stamps = {name: (archive / name).stat().st_mtime_ns for name in contents(archive)}
    (release / "validation" / "index.html").write_text("validated again")
    assert publish(release, address).already_published
    assert {name: (archive / name).stat().st_mtime_ns for name in contents(archive)} == stamps
    assert sorted(path.name for path in archive.iterdir()) == ["A", "catalog.yaml", "index.html"]


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not installed")
def test_sha256sum_accepts_every_file(passed_release, archive):
    release = passed_release()
    command = ["sha256sum", "--strict", "-c", "SHA256SUMS"]
    output = subprocess.check_output(command, cwd=publish(release, archive).folder, text=True)
    assert output.splitlines() == [f"{name}: OK" for name in sorted(contents(release))]


def test_only_a_release_that_passed_is_published(tmp_path, archive):
    release = make_release(tmp_path / "release")
    assert_refused(release, archive, "never validated")
    assert_refused(add_report(release, passed=False), archive, r"failed the gate \(residuals\)")
    assert not archive.exists()


@pytest.mark.parametrize("name", ["manifest.json", "README.txt", "netcdf/extra.nc"])
def test_a_change_since_validation_is_refused(passed_release, archive, name):
    release = passed_release()
    (release / name).write_text("changed")
    assert_refused(release, archive, f"changed since it was validated. {name}")


@pytest.mark.parametrize("key", ["name", "version", "archive_path", "files"])
@pytest.mark.parametrize("text", ["../x", "/x", "x\r\nDELE catalog.yaml"])
def test_a_name_that_is_not_plain_reaches_no_server(passed_release, ftp, key, text):
    release = passed_release()
    manifest = json.loads((release / "manifest.json").read_bytes())
    manifest[key] = {text: manifest["files"]["README.txt"]} if key == "files" else text
    (release / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=f"broken at '{key}'"):
        publish(add_report(release), f"{ftp.url}/archive")
    assert ftp.commands == []


def test_a_link_beside_the_report_is_refused(passed_release, archive, tmp_path):
    release = passed_release()
    (tmp_path / "private").write_text("private")
    (release / "validation" / "figure.png").symlink_to(tmp_path / "private")
    assert_refused(release, archive, "not an ordinary file")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": 1}, "other content"),
        ({"archive_path": "elsewhere"}, "other content"),
        ({"name": "other", "archive_path": "goce"}, "belongs to goce_v0101"),
        ({"name": "other", "archive_path": "GOCE"}, "belongs to goce_v0101"),
    ],
)
def test_no_release_displaces_another(passed_release, archive, options, message):
    publish(passed_release(), archive)
    assert_refused(passed_release(**options), archive, message)


def test_a_folder_that_the_catalog_does_not_list_is_kept(passed_release, archive):
    make_release(archive / "goce" / "v0101", seed=1)
    assert_refused(passed_release(), archive, "already exists with other content")


def test_a_lost_catalog_is_restored_from_the_archives_own_folders(passed_release, archive):
    first = publish(passed_release(), archive)
    before = contents(archive)
    Path(first.catalog).unlink()
    publish(first.folder, archive)
    assert contents(archive) == before


def test_the_versions_of_a_lost_catalog_are_named(passed_release, archive, address, run):
    assert "is missing" not in run("publish", passed_release(), address)[1]
    publish(passed_release(name="b", archive_path="A/b"), address)
    (archive / "catalog.yaml").unlink()
    status, output = run("publish", passed_release(version="0102"), address)
    assert (status, "lacks goce/v0101, A/b/v0101. Publish" in output) == (0, True)


def test_a_release_that_was_built_in_the_archive_is_named(archive):
    with pytest.raises(InputError, match="was built in"):
        publish(add_report(make_release(archive / "goce" / "v0101")), archive)


def test_a_damaged_copy_is_named_and_can_be_replaced(passed_release, archive):
    release = passed_release()
    folder = Path(publish(release, archive).folder)
    (folder / "README.txt").unlink()
    assert_refused(release, archive, "damaged. goce/v0101/README.txt is missing")
    shutil.rmtree(folder)
    (release / "validation" / "index.html").write_text("validated again")
    assert not publish(release, archive).already_published
    assert copy_in(folder) == contents(release)
    assert verify(archive).passed


@pytest.mark.parametrize("text", [b"", b"sources: {}", b"version: 2\nmetadata: {}", b"{", b"\xff"])
def test_a_foreign_catalog_is_kept(passed_release, archive, text):
    archive.mkdir()
    (archive / "catalog.yaml").write_bytes(text)
    assert_refused(passed_release(), archive, "not a catalog that platmag wrote")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format: 1", "format: 2", "newer platmag"),
        ("aliases:", "aliases:\n  mine: goce_v0101", "edited"),
        ("}/goce/v0101", "}/goce/v0100", "edited"),
        ("2010-02: netcdf", "2010-02: ../netcdf", "edited"),
        ("    gate:", "    unknown: 1\n      gate:", "edited"),
    ],
)
def test_an_edited_or_newer_catalog_is_kept(passed_release, archive, old, new, message):
    catalog = Path(publish(passed_release(), archive).catalog)
    catalog.write_text(catalog.read_text().replace(old, new))
    assert_refused(passed_release(version="0102"), archive, message)


@pytest.mark.parametrize("umask", [0o022, 0o002])
def test_the_umask_alone_decides_who_may_read(passed_release, archive, umask):
    before = os.umask(0o077)
    try:
        release = passed_release()
        os.umask(umask)
        publish(release, archive)
    finally:
        os.umask(before)
    for path in [archive, *archive.rglob("*")]:
        assert path.stat().st_mode & 0o777 == (0o777 if path.is_dir() else 0o666) & ~umask, path


def test_an_archive_in_the_wrong_place_is_named(passed_release, archive):
    release = passed_release()
    with pytest.raises(InputError, match="within the release"):
        publish(release, release / "archive")
    archive.write_text("a file")
    with pytest.raises(InputError, match="Cannot publish to"):
        publish(release, archive)
