import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import intake
import pytest
from made_up_release import add_report, make_release

from platmag.catalog import Publication, publish
from platmag.errors import InputError, RefusedError


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def entries(archive):
    return list(intake.open_catalog(archive / "catalog.yaml"))


def assert_refused(release, archive, message):
    before = contents(archive)
    with pytest.raises(RefusedError, match=message):
        publish(release, archive)
    assert contents(archive) == before


def test_a_release_arrives_whole_and_a_second_time_changes_nothing(passed_release, archive):
    release, folder = passed_release(archive_path="A/b"), archive / "A" / "b" / "v0101"
    expected = (archive / "catalog.yaml", folder, "goce", "goce_v0101", "0101")
    assert publish(str(release), str(archive)) == Publication(*expected, already_published=False)
    assert contents(folder) == contents(release)
    stamps = {name: (archive / name).stat().st_mtime_ns for name in contents(archive)}
    (release / "validation" / "index.html").write_text("validated again")
    assert publish(release, archive) == Publication(*expected, already_published=True)
    assert {name: (archive / name).stat().st_mtime_ns for name in contents(archive)} == stamps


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
    first.catalog.unlink()
    publish(first.folder, archive)
    assert contents(archive) == before


def test_a_damaged_copy_is_named_and_can_be_replaced(passed_release, archive):
    release = passed_release()
    folder = publish(release, archive).folder
    (folder / "README.txt").unlink()
    assert_refused(release, archive, "damaged. README.txt is missing")
    shutil.rmtree(folder)
    assert not publish(release, archive).already_published
    assert contents(folder) == contents(release)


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
        ("    gate:", "    unknown: 1\n      gate:", "edited"),
    ],
)
def test_an_edited_or_newer_catalog_is_kept(passed_release, archive, old, new, message):
    catalog = publish(passed_release(), archive).catalog
    catalog.write_text(catalog.read_text().replace(old, new))
    assert_refused(passed_release(version="0102"), archive, message)


@pytest.mark.parametrize(
    ("owner", "step", "calls"),
    [(shutil, "copyfile", 0), (shutil, "copyfile", 4), (Path, "rename", 0), (Path, "replace", 0)],
)
def test_a_rerun_finishes_an_interrupted_job(
    passed_release, archive, monkeypatch, owner, step, calls
):
    publish(passed_release(), archive)
    release, real, done = passed_release(version="0102"), getattr(owner, step), []

    def fill_the_disk(source, target):
        if len(done) < calls:
            return done.append(real(source, target))
        if step == "copyfile":
            target.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, fill_the_disk)
        with pytest.raises(InputError, match="No space left"):
            publish(release, archive)
    assert entries(archive) == ["goce", "goce_v0101"]
    finished = {path.stat().st_mtime_ns for path in done}

    folder = publish(release, archive).folder
    assert entries(archive) == ["goce", "goce_v0101", "goce_v0102"]
    assert contents(folder) == contents(release)
    assert finished <= {path.stat().st_mtime_ns for path in folder.rglob("*")}
    assert not list(archive.rglob("*.partial"))


def test_a_copy_that_arrives_changed_is_not_published(passed_release, archive, monkeypatch):
    release = passed_release()
    monkeypatch.setattr(shutil, "copyfile", lambda a, b: b.write_bytes(a.read_bytes()[::-1]))
    with pytest.raises(RefusedError, match="differs"):
        publish(release, archive)
    assert not (archive / "goce" / "v0101").exists()
    assert not (archive / "catalog.yaml").exists()


def test_publishers_at_once_lose_nothing(passed_release, archive):
    releases = [passed_release(name=name) for name in "abc"] * 2
    with ThreadPoolExecutor(len(releases)) as pool:
        results = list(pool.map(lambda release: publish(release, archive), releases))
    assert entries(archive) == ["a", "a_v0101", "b", "b_v0101", "c", "c_v0101"]
    assert sum(result.already_published for result in results) == 3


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


@pytest.mark.parametrize("kind", [str, Path])
def test_an_address_is_not_taken_for_a_folder(passed_release, tmp_path, monkeypatch, kind):
    release = passed_release()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="only folders") as caught:
        publish(release, kind("ftp://me:secret@archive.invalid/data"))
    assert "secret" not in str(caught.value)
    assert list(tmp_path.iterdir()) == [release]


def test_an_archive_in_the_wrong_place_is_named(passed_release, archive):
    release = passed_release()
    with pytest.raises(InputError, match="within the release"):
        publish(release, release / "archive")
    archive.write_text("a file")
    with pytest.raises(InputError, match="Cannot publish to"):
        publish(release, archive)
