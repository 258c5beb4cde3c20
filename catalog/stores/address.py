"""Where an archive is. No message here repeats an address, since it may hold a password."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from platmag.errors import InputError

CATALOG_NAME = "catalog.yaml"

_SCHEMES = ("ftp", "ftps", "http", "https")
# One slash is enough, since Path makes ftp:/ of ftp://. One letter is a Windows drive.
_URL = re.compile(r"\s*((?:\w+::)*[A-Za-z][\w+.-]+):[/\\]/?(.*)", re.DOTALL)
_LOGIN_WITHOUT_SCHEME = re.compile(r"[^/]*:/*[^/]*@|(?i:ftps?|https?)//")


@dataclass(frozen=True)
class Url:
    scheme: str
    host: str
    port: int | None
    path: str
    """Decoded, with a slash before each name; empty for the top folder."""
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        port = f":{self.port}" if self.port else ""
        return f"{self.scheme}://{host}{port}{quote(self.path)}"

    @property
    def is_this_machine(self) -> bool:
        """Decided from the text alone, without a name look-up."""
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def parse_address(address: str | Path, role: str = "archive") -> Path | Url:
    """A folder or a URL, without any `catalog.yaml` at its end."""
    text = str(address)
    if not text.strip():
        raise InputError(f"The {role} is an empty text. Name a folder or an address.")
    if match := _URL.fullmatch(text):
        scheme, rest = match[1].lower(), match[2].strip()
        if scheme != "file":
            return _parse_url(scheme, rest, role)
        text = "/" + unquote(rest).removeprefix("localhost/").lstrip("/")
    elif _LOGIN_WITHOUT_SCHEME.match(text):
        raise InputError(f"The {role} looks like an address. Start it with ftp:// or ftps://.")
    folder = Path(text).expanduser()
    return folder.parent if folder.name == CATALOG_NAME else folder


def parse_public_url(address: str) -> str:
    url = parse_address(address, "public URL")
    if not isinstance(url, Url) or url.user is not None:
        raise InputError(
            "The public URL is shown to every reader. "
            "Give one such as https://example.org/platmag, with no user name or password."
        )
    return str(url)


def has_control_characters(text: str) -> bool:
    """A line break would end an FTP command and start another."""
    return re.search(r"[\x00-\x1f\x7f]", text) is not None


def _parse_url(scheme: str, rest: str, role: str) -> Url:
    def unusable(cause: str) -> InputError:
        return InputError(f"The {role}'s address {cause}.")

    if scheme not in _SCHEMES:
        raise unusable(f"starts with {scheme}://. Use a folder, ftp://, ftps:// or, to read, HTTP")
    if has_control_characters(unquote(rest)):
        raise unusable("holds a line break or another control character. Remove it")
    login, at, place = rest.rpartition("@")
    if "/" in login:
        raise unusable("is ambiguous. Write / in a password as %2F, and @ in a path as %40")
    if at and scheme.startswith("http"):
        raise unusable("holds a login, which only FTP takes. Remove it")
    try:
        parts = urlsplit(f"//{place}")
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w.:-]+", host):
        raise unusable(f"has no valid host and port. Write it as {scheme}://HOST:PORT/FOLDER")
    names = [name for name in unquote(parts.path).split("/") if name not in ("", ".")]
    if ".." in names or parts.query or parts.fragment:
        raise unusable("holds `..`, `?` or `#`. Give the folder's plain path")
    path = "".join(f"/{name}" for name in names).removesuffix(f"/{CATALOG_NAME}")
    user, _, password = map(unquote, login.partition(":"))
    return Url(scheme, host, port, path, user if at else None, password or None)
