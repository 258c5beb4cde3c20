import itertools
import sys
from types import SimpleNamespace

import pytest
import trustme
from archive_servers import PASSWORD, USER, ftp_server, web_server
from made_up_release import add_report, make_release

from platmag.catalog.stores import retrying
from platmag.cli import main


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No login, cache or proxy of whoever runs the tests, and no pauses between retries."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PLATMAG_CACHE", str(home / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    for name in ("PLATMAG_FTP_USER", "PLATMAG_FTP_PASSWORD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(retrying, "PAUSES_S", (0, 0, 0))
    return home


@pytest.fixture
def passed_release(tmp_path):
    """Makes releases that passed the gate; takes the arguments of `make_release`."""
    folders = (tmp_path / f"release{number}" for number in itertools.count())
    return lambda **options: add_report(make_release(next(folders), **options))


@pytest.fixture
def archive(tmp_path):
    """Each server shows this folder as /archive."""
    return tmp_path / "archive"


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """A private authority's file, and a server's key and certificate for 127.0.0.1."""
    folder, issuer = tmp_path_factory.mktemp("authority"), trustme.CA()
    files = SimpleNamespace(ca_file=folder / "ca.pem", server=folder / "server.pem")
    issuer.cert_pem.write_to_path(files.ca_file)
    issuer.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(files.server)
    return files


@pytest.fixture
def web(tmp_path):
    with web_server(tmp_path) as server:
        yield server


@pytest.fixture
def ftp(tmp_path):
    with ftp_server(tmp_path) as server:
        yield server


@pytest.fixture
def ftps(tmp_path, authority, monkeypatch):
    monkeypatch.setenv("PLATMAG_FTP_USER", USER)
    monkeypatch.setenv("PLATMAG_FTP_PASSWORD", PASSWORD)
    with ftp_server(tmp_path, authority.server) as server:
        yield server


@pytest.fixture(params=["folder", "ftp"])
def address(request, archive):
    """`archive`, in each way that it can be written to."""
    if request.param == "folder":
        return str(archive)
    return f"{request.getfixturevalue('ftp').url}/archive"


@pytest.fixture
def run(monkeypatch, capsys):
    """Run a command, and give its status and all that it printed."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["platmag", *map(str, words)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return exit_.value.code, "".join(capsys.readouterr())

    return run
