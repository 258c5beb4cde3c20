"""A production server: no MLSD, TLS sessions that must be resumed, a login folder off the root."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import intake
import numpy as np
import pytest
from archive_servers import assert_holds, contents, copy_in
from made_up_release import THREE_MONTHS

import platmag

VSFTPD = shutil.which("vsftpd", path=f"{os.environ['PATH']}:/usr/sbin")
NOBODY = 65534
SETTINGS = """\
listen=YES
ftpd_banner={greeting}
listen_address=127.0.0.1
listen_port={port}
run_as_launching_user=YES
seccomp_sandbox=NO
anonymous_enable=YES
anon_root={folder}/home
write_enable=YES
anon_upload_enable=YES
anon_mkdir_write_enable=YES
anon_other_write_enable=YES
anon_umask=022
ssl_enable=YES
allow_anon_ssl=YES
require_ssl_reuse=YES
rsa_cert_file={folder}/server.pem
"""

pytestmark = pytest.mark.skipif(not VSFTPD, reason="vsftpd is not installed")


@contextmanager
def running(folder, port):
    """Never as root, since its anonymous user is not confined to a folder."""
    user = {}
    if os.getuid() == 0:
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        for path in [folder, *folder.iterdir()]:
            os.chown(path, NOBODY, NOBODY)
    with subprocess.Popen([VSFTPD, folder / "vsftpd.conf"], cwd=folder, **user) as process:
        try:
            while process.poll() is None:
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.02)
            assert process.poll() is None, "vsftpd did not start"
            yield
        finally:
            process.terminate()


@pytest.fixture
def greeting():
    return "Hello"


@pytest.fixture
def vsftpd(authority, greeting):
    """Its host and port, and its login folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "home").mkdir()
        shutil.copy(authority.server, folder)
        (folder / "vsftpd.conf").write_text(
            SETTINGS.format(port=port, folder=folder, greeting=greeting), "latin-1"
        )
        with running(folder, port):
            yield f"127.0.0.1:{port}", folder / "home"


@pytest.mark.parametrize("scheme", ["ftp", "ftps"])
def test_publish_verify_withdraw_and_read(vsftpd, passed_release, authority, monkeypatch, scheme):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.ca_file))
    server, home = vsftpd
    from_home = f"{scheme}://{server}/mes données/ml"
    from_root = f"{scheme}://{server}{home}/mes%20donn%C3%A9es/ml"
    release = passed_release(time=THREE_MONTHS)
    assert platmag.publish(release, from_home).catalog == f"{from_root}/catalog.yaml"
    assert copy_in(home / "mes données/ml/goce/v0101") == contents(release)
    assert platmag.publish(release, from_root).already_published
    platmag.publish(passed_release(version="0102", seed=2), from_root)
    assert platmag.withdraw(from_home, "goce", "0102", "a test").newest == "0101"
    assert platmag.verify(from_home).passed
    assert not (home / "mes données/ml/.platmag").exists()
    data = platmag.open(from_home, "goce", good=False)
    np.testing.assert_array_equal(data["Timestamp"], THREE_MONTHS)

    catalog = intake.open_catalog(f"ftp://{server}{home}/mes données/ml/catalog.yaml")
    assert_holds(catalog["goce"], THREE_MONTHS)
    assert_holds(catalog["goce_v0102"], seed=2)


def test_intake_reads_an_archive_that_was_published_to_its_folder(vsftpd, passed_release):
    server, home = vsftpd
    platmag.publish(passed_release(time=THREE_MONTHS), home)
    assert_holds(intake.open_catalog(f"ftp://{server}{home}/catalog.yaml")["goce"], THREE_MONTHS)


@pytest.mark.parametrize("greeting", ["Grüße"])
def test_a_greeting_that_is_not_utf8_is_no_obstacle(vsftpd, passed_release):
    server, home = vsftpd
    platmag.publish(passed_release(), f"ftp://{server}")
    assert platmag.verify(home).passed
