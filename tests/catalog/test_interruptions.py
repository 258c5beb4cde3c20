"""Whatever breaks, readers see the old archive or the new one, and a second run completes it."""

import shutil
import socket
from pathlib import Path

import pytest
from archive_servers import Disk, contents

from platmag import publish, verify
from platmag.catalog import claim
from platmag.catalog.stores import retrying
from platmag.errors import InputError, RefusedError


class Update:
    """The publication of a second version, with the archive as it is before and after."""

    def __init__(self, passed_release, archive, address):
        self.archive, self.address = archive, address
        publish(passed_release(), address)
        self._saved = shutil.copytree(archive, archive.with_name("saved"))
        self.release, self.old = passed_release(version="0102"), contents(archive)
        self.run()
        self.new = contents(archive)
        assert verify(archive).passed
        self.undo()

    def run(self):
        publish(self.release, self.address)

    def undo(self):
        shutil.rmtree(self.archive)
        shutil.copytree(self._saved, self.archive)

    def assert_old_or_new(self):
        """Say whether it is the new one. Nothing may name the new folder until that is whole."""
        seen = {k: v for k, v in contents(self.archive).items() if not k.startswith(".platmag/")}
        stages = [self.old, self.new | self.old, self.new | self.old, self.new]
        stages[2]["index.html"] = self.new["index.html"]
        assert seen in stages
        return seen == self.new

    def finished_files(self):
        """By identity, since a file that is sent again is a new one."""
        whole = {content for name, content in self.new.items() if "v0102" in name}
        files = (path for path in self.archive.rglob("*") if path.is_file())
        stats = (path.stat() for path in files if path.read_bytes() in whole)
        return {(stat.st_ino, stat.st_mtime_ns) for stat in stats}

    def assert_a_rerun_completes(self):
        finished = self.finished_files()
        self.run()
        assert self.assert_old_or_new()
        assert finished <= self.finished_files()


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(claim, "SILENCE_S", 0)
    monkeypatch.setattr(claim, "_POLL_S", 0)


@pytest.fixture
def update(passed_release, archive, ftp):
    return Update(passed_release, archive, f"{ftp.url}/archive")


def steps_of(update, ftp):
    ftp.cut_at(None)
    update.run()
    assert {"STOR", "RETR", "RNTO", "MKD", "RMD"} <= {line.split()[0] for line in ftp.commands}
    return range(len(ftp.commands))


def test_a_server_that_goes_away_at_any_step(update, ftp):
    outcomes = set()
    for step in steps_of(update, ftp):
        update.undo()
        ftp.cut_at(step, for_good=True)
        try:
            update.run()
        except InputError:
            outcomes.add(update.assert_old_or_new())
        else:
            assert update.assert_old_or_new()
        assert len(ftp.commands) <= step + 8  # It gave up.
        ftp.cut_at(None)
        update.assert_a_rerun_completes()
    assert False in outcomes


def test_a_reply_that_is_lost_at_any_step_needs_no_second_run(update, ftp):
    for step in steps_of(update, ftp):
        update.undo()
        ftp.cut_at(step)
        update.run()
        assert contents(update.archive) == update.new, ftp.commands[step]
        assert not (update.archive / ".platmag").exists()


@pytest.fixture
def disk(address, ftp, archive, monkeypatch):
    """The one that the archive is written to."""
    if address.startswith("ftp"):
        return ftp.disk
    disk, real = Disk(), Path.open

    def open_(path, mode="r", *more, **options):
        if mode == "wb" and path.is_relative_to(archive):
            return disk.create(path)
        return real(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", open_)
    return disk


def test_a_disk_that_fills_in_any_file(passed_release, archive, address, disk):
    update = Update(passed_release, archive, address)
    written = [name for name in update.new if update.new[name] != update.old.get(name)]
    total = sum(len(update.new[name]) for name in written)
    front = len(update.new["catalog.yaml"]) + len(update.new["index.html"])
    for free_bytes in [
        *range(0, total, total // 8),
        total - front - 9,
        total - front + 9,
        total - 1,
    ]:
        update.undo()
        disk.free_bytes = free_bytes
        with pytest.raises(InputError, match=r"[Nn]o space (is )?left"):
            update.run()
        assert not update.assert_old_or_new()
        disk.free_bytes = float("inf")
        update.assert_a_rerun_completes()
        assert not (archive / ".platmag").exists()


def test_a_copy_that_arrives_changed_is_not_published(passed_release, archive, address, disk):
    update = Update(passed_release, archive, address)
    disk.spoils = True
    with pytest.raises(RefusedError, match="differs from what was sent"):
        update.run()
    assert not (archive / "goce" / "v0102").exists()
    disk.spoils = False
    update.assert_a_rerun_completes()


def test_what_an_abandoned_build_left_is_not_published(passed_release, archive, address, disk):
    abandoned, release = passed_release(code="OLD"), passed_release(seed=1)
    disk.free_bytes = sum(map(len, contents(abandoned).values()))
    with pytest.raises(InputError):
        publish(abandoned, address)
    disk.free_bytes = float("inf")
    publish(release, address)
    assert verify(archive).passed
    assert not list(archive.rglob("OLD*"))


def test_a_catalog_that_may_not_be_read_is_not_taken_for_none(update, ftp):
    ftp.unreadable = "catalog.yaml"
    with pytest.raises(InputError, match="Permission denied"):
        update.run()
    assert contents(update.archive) == update.old


@pytest.mark.parametrize("scheme", ["ftp", "http"])
def test_a_silent_server_times_out(monkeypatch, scheme):
    monkeypatch.setattr(retrying, "TIMEOUT_S", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(InputError, match=r"timed out \(tried 4 times\)"),
    ):
        verify(f"{scheme}://127.0.0.1:{silent.getsockname()[1]}/archive")
