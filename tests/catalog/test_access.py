"""Addresses, logins and certificates."""

import socket
import ssl
from pathlib import Path
from urllib.parse import quote

import pytest
from archive_servers import PASSWORD, USER, contents, web_server

import platmag
from platmag.api.archive import check_archive
from platmag.errors import InputError, RefusedError


@pytest.fixture
def no_network(monkeypatch):
    for name in ("getaddrinfo", "gethostbyname", "create_connection", "socket"):
        monkeypatch.setattr(socket, name, lambda *_, **__: pytest.fail("It used the network"))


def write_netrc(home, text):
    (home / ".netrc").write_text(text)
    (home / ".netrc").chmod(0o600)


@pytest.mark.parametrize("host", ["archive.invalid", "192.0.2.1", "127.0.0.1.invalid"])
@pytest.mark.parametrize("origin", ["address", "environment", "netrc"])
def test_plain_ftp_carries_no_password_to_another_machine(
    passed_release, no_network, private_home, monkeypatch, run, host, origin
):
    address = f"ftp://{'me:secret@' if origin == 'address' else ''}{host}/data"
    if origin == "environment":
        monkeypatch.setenv("PLATMAG_FTP_USER", "me")
        monkeypatch.setenv("PLATMAG_FTP_PASSWORD", "secret")
    if origin == "netrc":
        write_netrc(private_home, "default login me password secret")
    for command in (
        ["publish", passed_release(), address],
        ["verify", address],
        ["withdraw", address, "goce", "0101", "--reason", "x"],
    ):
        status, output = run(*command)
        assert (status, "unencrypted" in output, "secret" in output) == (1, True, False)
    check_archive(address, allow_plain_password=True)
    check_archive(address.replace("ftp:", "ftps:"))


@pytest.mark.parametrize(
    "place", ["me:secret@localhost", "me:secret@127.0.0.2", "me:secret@[::1]:21", "archive.invalid"]
)
def test_this_machine_and_anonymous_logins_need_no_tls(no_network, private_home, place):
    write_netrc(private_home, "default login anonymous password me@example.org")
    assert check_archive(f"ftp://{place}/data") is None


@pytest.mark.parametrize("kind", [str, Path])
@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("sftp://me:secret@localhost/x", "starts with sftp"),
        ("simplecache::ftp://me:secret@localhost/x", "starts with"),
        ("ftp://me:1/secret@localhost/x", "%2F"),
        ("ftp://me:secret/x", "no valid host"),
        ("ftp://me:secret@localhost:port/x", "no valid host"),
        ("ftp://me:secret@localhost/x%0D%0ADELE%20y", "line break"),
        ("ftp://me:secret\n@localhost/x", "line break"),
        ("ftp://me:secret@localhost/x/../y", r"`\.\.`"),
        ("https://me:secret@localhost/x", "login"),
        ("me:secret@localhost/x", "Start it with ftp"),
        ("https://localhost/x", "can only be read"),
    ],
)
def test_a_bad_address_is_named_but_not_repeated(no_network, kind, address, message):
    with pytest.raises(InputError, match=message) as caught:
        check_archive(kind(address))
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"public_url": "ftp://me:secret@localhost"}, "every reader"),
        ({"public_url": "localhost/data"}, "every reader"),
        ({"ca_file": "absent.pem"}, "absent.pem"),
    ],
)
def test_bad_options_are_found_without_connecting(no_network, options, message):
    with pytest.raises(InputError, match=message):
        check_archive("ftps://localhost/data", **options)


def test_swapped_arguments_show_no_password(no_network, archive, run):
    status, output = run("publish", "ftp://me:secret@localhost/x", archive)
    assert (status, "must be a folder" in output, "secret" in output) == (2, True, False)


def test_a_broken_login_is_named_but_not_repeated(no_network, private_home, monkeypatch, run):
    write_netrc(private_home, "machine localhost login me password my secret")
    status, output = run("verify", "ftp://localhost")
    assert (status, ".netrc" in output, "secret" in output) == (2, True, False)
    monkeypatch.setenv("PLATMAG_FTP_PASSWORD", "secret\r\nDELE x")
    assert "PLATMAG_FTP_USER" in run("verify", "ftp://localhost")[1]
    status, output = run("verify", "ftp://me@localhost")
    assert (status, "line break" in output, "secret" in output) == (2, True, False)


@pytest.mark.parametrize("origin", ["address", "environment", "netrc"])
def test_a_password_logs_in_and_is_kept_nowhere(
    passed_release, archive, ftps, authority, private_home, monkeypatch, run, origin
):
    address, trust = f"{ftps.url}/archive", ["--ca-file", authority.ca_file]
    if origin != "environment":
        monkeypatch.delenv("PLATMAG_FTP_USER")
        monkeypatch.delenv("PLATMAG_FTP_PASSWORD")
    if origin == "address":
        address = address.replace("//", f"//{USER}:{quote(PASSWORD)}@")
    if origin == "netrc":
        write_netrc(private_home, f'machine 127.0.0.1 login {USER} password "{PASSWORD}"')
    results = [
        run("publish", passed_release(), address, *trust),
        run("verify", address, *trust),
        run("withdraw", address, "goce", "0101", "--reason", "x", *trust),
        run("verify", f"{address}/absent", *trust),
    ]
    assert [status for status, _ in results] == [0, 0, 0, 2]
    assert "s3cr3t" not in f"{results} {contents(archive)}"


def test_a_wrong_password_is_tried_once(passed_release, ftps, authority, monkeypatch, run):
    monkeypatch.setenv("PLATMAG_FTP_PASSWORD", "mistyped")
    status, output = run("publish", passed_release(), ftps.url, "--ca-file", authority.ca_file)
    assert (status, "Cannot log in" in output, "mistyped" in output) == (2, True, False)
    assert sum(line.startswith("PASS") for line in ftps.commands) == 1


def test_only_a_trusted_certificate_for_this_host_gets_the_password(
    passed_release, ftps, authority, monkeypatch
):
    release, address = passed_release(), f"{ftps.url}/archive"
    with pytest.raises(RefusedError, match="not trusted"):
        platmag.publish(release, address)
    monkeypatch.setenv("SSL_CERT_FILE", str(authority.ca_file))
    with pytest.raises(RefusedError, match="Hostname mismatch"):
        platmag.publish(release, address.replace("127.0.0.1", "localhost"))
    assert set(ftps.commands) == {"AUTH TLS"}
    platmag.publish(release, address)
    assert platmag.open(address, "goce", good=False).sizes["Timestamp"] == 2


def test_a_server_without_tls_gets_no_password(ftp):
    with pytest.raises(RefusedError, match="no TLS"):
        platmag.verify(ftp.url.replace("ftp://", "ftps://me:secret@"))
    assert ftp.commands == ["AUTH TLS"]


def test_https_needs_a_trusted_certificate_too(passed_release, archive, authority):
    platmag.publish(passed_release(), archive)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(authority.server)
    with web_server(archive, tls) as web:
        with pytest.raises(RefusedError, match="not trusted"):
            platmag.verify(web.url)
        assert platmag.verify(web.url, ca_file=authority.ca_file).passed
