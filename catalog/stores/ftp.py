"""An archive on an FTP server. It asks for no command that RFC 959 lacks, such as MLSD."""

import ftplib
import posixpath
import socket
from collections.abc import Callable
from dataclasses import replace
from io import BufferedIOBase

from platmag.catalog.stores.address import Url
from platmag.catalog.stores.ftp_session import FtpSession, transfer
from platmag.catalog.stores.store import Result, Store

_BLOCK_BYTES = 2**18


class FtpStore(Store):
    def __init__(self, url: Url, session: FtpSession, root: str | None = None) -> None:
        self._url, self._session, self._root = url, session, root

    @property
    def location(self) -> str:
        return str(self._url if self._root is None else replace(self._url, path=self._root))

    def read(self, path: str, consume: Callable[[BufferedIOBase], Result]) -> Result:
        def receive(channel: socket.socket) -> Result:
            with channel.makefile("rb") as file:
                return consume(file)

        command = f"RETR {self._absolute(path)}"
        try:
            return self._session.run(lambda ftp: transfer(ftp, command, receive))
        except PermissionError:
            # The reply is the same for a file that is absent and one that may not be read.
            folder, name = posixpath.split(path)
            if name in (self.names(folder) or []):
                raise
            raise FileNotFoundError(f"{path} is missing") from None

    def names(self, folder: str) -> list[str] | None:
        path = self._absolute(folder)
        return self._session.run(lambda ftp: _names(ftp, path))

    def write(self, path: str, file: BufferedIOBase) -> None:
        def send(channel: socket.socket) -> None:
            file.seek(0)
            while block := file.read(_BLOCK_BYTES):
                channel.sendall(block)

        command = f"STOR {self._absolute(path)}"
        try:
            self._session.run(lambda ftp: transfer(ftp, command, send))
        except ConnectionError as error:  # Few servers name a full disk.
            raise ConnectionError(
                f"{posixpath.basename(path)} did not arrive: {error}. "
                "The connection broke, or no space is left on the server"
            ) from None

    def rename(self, old: str, new: str) -> None:
        target = self._absolute(new)
        self._take_away(old, lambda ftp, path: ftp.rename(path, target))

    def remove_file(self, path: str) -> None:
        self._take_away(path, ftplib.FTP.delete)

    def remove_folder(self, path: str) -> None:
        self._take_away(path, ftplib.FTP.rmd)

    def make_root(self) -> None:
        def make(ftp: ftplib.FTP, path: str) -> None:
            if path != "/" and not _enter(ftp, path):
                make(ftp, posixpath.dirname(path))
                _make_folder(ftp, path)

        root = self._absolute("")
        self._session.run(lambda ftp: make(ftp, root))

    def make_folder(self, path: str) -> None:
        absolute = self._absolute(path)
        self._session.run(lambda ftp: _make_folder(ftp, absolute))

    def twin(self) -> Store:
        return FtpStore(self._url, self._session.twin(), self._root)

    def close(self) -> None:
        self._session.close()

    def _absolute(self, path: str) -> str:
        if self._root is None:
            self._root = self._session.run(lambda ftp: _find_root(ftp, self._url.path))
        return f"{self._root}/{path}".rstrip("/") or "/"

    def _take_away(self, path: str, command: Callable[[ftplib.FTP, str], object]) -> None:
        """Rename or remove. If the reply was lost, see whether the server did it all the same."""
        absolute, sent = self._absolute(path), False
        folder, name = posixpath.split(absolute)

        def action(ftp: ftplib.FTP) -> None:
            nonlocal sent
            if sent and (names := _names(ftp, folder)) is not None and name not in names:
                return
            sent = True
            command(ftp, absolute)

        self._session.run(action)


def _find_root(ftp: ftplib.FTP, path: str) -> str:
    """A path starts at the login folder, unless only the server's root has its first folder."""
    home, first = ftp.pwd().rstrip("/"), "/".join(path.split("/")[:2])
    from_root = home and not _enter(ftp, home + first) and _enter(ftp, first)
    return path if from_root else home + path


def _enter(ftp: ftplib.FTP, folder: str) -> bool:
    try:
        ftp.cwd(folder)
    except ftplib.error_perm:
        return False
    return True


def _make_folder(ftp: ftplib.FTP, path: str) -> None:
    try:
        ftp.mkd(path)
    except ftplib.error_perm:
        if not _enter(ftp, path):
            raise


def _names(ftp: ftplib.FTP, folder: str) -> list[str] | None:
    def receive(channel: socket.socket) -> list[str]:
        with channel.makefile(encoding="utf-8", errors="replace") as lines:
            return [posixpath.basename(line.rstrip("\n")) for line in lines]

    if not _enter(ftp, folder):
        return None
    try:
        names = transfer(ftp, "NLST", receive)
    except (ftplib.error_perm, ftplib.error_temp) as reply:
        if not _enter(ftp, folder):  # Another publisher has just moved it.
            return None
        if "no files" in str(reply).lower():  # How some servers list an empty folder.
            return []
        raise
    return [name for name in names if name not in ("", ".", "..")]
