"""Who logs in to a server, and which servers are trusted."""

import netrc
import os
import ssl
from dataclasses import dataclass, field
from pathlib import Path

from platmag.catalog.stores.address import Url, has_control_characters
from platmag.errors import InputError, RefusedError

_ANONYMOUS = "anonymous"


@dataclass(frozen=True)
class Access:
    ca_file: str | Path | None = None
    """The PEM file of a private authority, trusted beside the system's."""
    allow_plain_password: bool = False


@dataclass(frozen=True)
class Login:
    user: str
    password: str = field(repr=False)


def tls_context(access: Access) -> ssl.SSLContext:
    context = ssl.create_default_context()  # This honours SSL_CERT_FILE.
    if access.ca_file is not None:
        try:
            context.load_verify_locations(Path(access.ca_file).expanduser())
        except OSError as error:
            raise InputError(
                f"Cannot load a certificate from {access.ca_file}: {error.strerror}. "
                "Name the authority's PEM file."
            ) from None
    return context


def ftp_login(url: Url, access: Access) -> Login:
    """From the address, the environment or .netrc, in that order; else anonymous."""
    login = _find_login(url)
    if has_control_characters(login.user + login.password):
        raise InputError("The FTP user name or password holds a line break or a tab. Remove it.")
    exposed = login.password and url.scheme == "ftp" and not url.is_this_machine
    if exposed and not access.allow_plain_password:
        raise RefusedError(
            f"Plain FTP would send the password to {url.host} unencrypted. Use ftps://, log in "
            "without a password, or pass --allow-plain-password."
        )
    return login


def _find_login(url: Url) -> Login:
    named = os.environ.get("PLATMAG_FTP_USER")
    user, password = url.user or named, url.password
    if not password and (not named or named == user):
        password = os.environ.get("PLATMAG_FTP_PASSWORD")
    if password and not user:
        raise InputError("An FTP password is set, but no user. Set PLATMAG_FTP_USER too.")
    if not password and (entry := _netrc_entry(url.host)) and user in (None, "", entry[0]):
        user = entry[0]
        password = None if user == _ANONYMOUS else entry[2]
    return Login(user or _ANONYMOUS, password or "")


def _netrc_entry(host: str) -> tuple[str, str, str] | None:
    try:
        return netrc.netrc().authenticators(host)
    except (FileNotFoundError, PermissionError):
        return None
    except netrc.NetrcParseError:  # Its message may quote a password.
        raise InputError(
            "~/.netrc is malformed, or others may read it. Give it lines such as "
            "`machine HOST login USER password PASSWORD`, and run `chmod 600 ~/.netrc`."
        ) from None
