"""The places that an archive can be: a folder, an FTP server or, for reading, a web server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from platmag.catalog.stores.access import Access, ftp_login, tls_context
from platmag.catalog.stores.address import parse_address
from platmag.catalog.stores.folder import FolderStore
from platmag.catalog.stores.ftp import FtpStore
from platmag.catalog.stores.ftp_session import FtpSession
from platmag.catalog.stores.http import HttpSource
from platmag.catalog.stores.store import ArchiveSource, Store
from platmag.errors import InputError


def source_at(archive: str | Path, access: Access) -> ArchiveSource:
    """This checks the address and the login, but connects nowhere until it is used."""
    address = parse_address(archive)
    if isinstance(address, Path):
        return FolderStore(address)
    if address.scheme.startswith("http"):
        return HttpSource(address, access)
    tls = tls_context(access) if address.scheme == "ftps" else None
    return FtpStore(address, FtpSession(address, ftp_login(address, access), tls))


def store_at(archive: str | Path, access: Access) -> Store:
    source = source_at(archive, access)
    if not isinstance(source, Store):
        raise InputError(
            f"{source.location} can only be read. Name the folder or the FTP address behind it."
        )
    return source


@contextmanager
def using(source: ArchiveSource, verb: str) -> Iterator[None]:
    """Close an archive after use, and turn its failures into messages."""
    try:
        with closing(source):
            yield
    except OSError as error:
        raise InputError(
            f"Cannot {verb} {source.location}: {error}. Mend that, and run the command again."
        ) from None
