"""Several publishers, each a process of its own."""

import signal
import subprocess
import sys
import time

import pytest

from platmag import publish, verify
from platmag.catalog import claim

# Says when it is ready, and again before its first rename onto the catalog. Each time, it waits
# for a line or the end of its input.
PUBLISHER = """
import sys, platmag
from platmag.catalog import claim, stores

def wait():
    print(flush=True)
    sys.stdin.readline()

def pausing(real):
    def rename(store, old, new):
        if new == "catalog.yaml":
            wait()
        real(store, old, new)
    return rename

for kind in (stores.FolderStore, stores.FtpStore):
    kind.rename = pausing(kind.rename)
claim.BEAT_S = 0.05
wait()
print(platmag.publish(*sys.argv[1:]).already_published)
"""


@pytest.fixture
def start():
    processes = []

    def start(release, address):
        command = [sys.executable, "-c", PUBLISHER, release, address]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes.append(subprocess.Popen(command, **pipes, text=True, bufsize=1))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture
def at_the_last_step(start, passed_release, address, monkeypatch):
    """A publisher of the mission `a`, whose new catalog lies ready."""
    monkeypatch.setattr(claim, "SILENCE_S", 1.0)
    process = start(passed_release(name="a"), address)
    print(file=process.stdin)
    assert process.stdout.readline() == process.stdout.readline() == "\n"
    return process


def entries(archive):
    found = verify(archive)
    assert found.passed
    assert not (archive / ".platmag").exists()
    return [version.entry for version in found.versions]


def test_publishers_at_once_lose_nothing(start, passed_release, archive, address):
    releases = [passed_release(name=name) for name in "abc"]
    processes = [start(release, address) for release in [*releases, releases[0]]]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    results = sorted(process.stdout.read().strip() for process in processes)
    assert results == ["False", "False", "False", "True"]
    assert entries(archive) == ["a_v0101", "b_v0101", "c_v0101"]


def test_a_killed_publisher_holds_up_the_next_run_briefly(
    at_the_last_step, passed_release, archive, address
):
    at_the_last_step.kill()
    publish(passed_release(name="a"), address)
    assert entries(archive) == ["a_v0101"]


def test_a_stalled_publisher_that_wakes_overwrites_nothing(
    at_the_last_step, passed_release, archive, address
):
    at_the_last_step.send_signal(signal.SIGSTOP)
    publish(passed_release(name="b"), address)
    at_the_last_step.send_signal(signal.SIGCONT)
    assert at_the_last_step.communicate()[0].strip() == "False"
    assert entries(archive) == ["a_v0101", "b_v0101"]


def test_a_slow_publisher_is_waited_for(
    at_the_last_step, passed_release, archive, address, monkeypatch
):
    release, real, polls = passed_release(name="b"), claim._Watch.end_the_dead, []

    def poll(watch, claims):
        polls.append(time.monotonic())
        if polls[-1] - polls[0] > 1.5 * claim.SILENCE_S:
            at_the_last_step.stdin.close()
        real(watch, claims)

    monkeypatch.setattr(claim._Watch, "end_the_dead", poll)
    publish(release, address)
    assert at_the_last_step.stdin.closed
    assert at_the_last_step.stdout.read() == "False\n"  # It did not have to start again.
    assert entries(archive) == ["a_v0101", "b_v0101"]
