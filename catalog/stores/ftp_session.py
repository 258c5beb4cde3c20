"""A login to an FTP server that is made anew whenever it breaks."""

import ftplib
import os
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from platmag.catalog.stores import retrying
from platmag.catalog.stores.access import Login
from platmag.catalog.stores.address import Url
from platmag.catalog.stores.retrying import PassingError, Retries, broken_connection
from platmag.catalog.stores.store import Result, TooLargeError
from platmag.errors import InputError, RefusedError

_BYTES = "latin-1"  # One character for each byte.


class _Ftp(ftplib.FTP):
    """Sends UTF-8, but does not stop at a greeting in another encoding."""

    def putline(self, line: str) -> None:
        super().putline(os.fsencode(line).decode(_BYTES))

    def getline(self) -> str:
        return super().getline().encode(_BYTES).decode(errors="replace")


class _SecureFtp(ftplib.FTP_TLS, _Ftp):
    """Resumes the login's TLS session on each data channel, as vsftpd demands."""

    def ntransfercmd(
        self, cmd: str, rest: int | str | None = None
    ) -> tuple[socket.socket, int | None]:
        channel, size = ftplib.FTP.ntransfercmd(self, cmd, rest)
        assert isinstance(self.sock, ssl.SSLSocket)
        session = self.sock.session
        channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self.context.wrap_socket(channel, server_hostname=self.host, session=session), size


class FtpSession:
    def __init__(self, url: Url, login: Login, tls: ssl.SSLContext | None) -> None:
        self._url, self._login, self._tls = url, login, tls
        self._ftp: ftplib.FTP | None = None
        self._retry = Retries()

    def twin(self) -> "FtpSession":
        return FtpSession(self._url, self._login, self._tls)

    def run(self, action: Callable[[ftplib.FTP], Result]) -> Result:
        """Repeat an action after each break. The server's refusal is a PermissionError."""

        def attempt() -> Result:
            try:
                return action(self._ftp or self._log_in())
            except ftplib.error_perm as reply:
                raise PermissionError(self._quoted(reply)) from None
            except BaseException as error:
                self.close()  # A reply may be outstanding.
                if isinstance(error, ftplib.Error):
                    raise PassingError(self._quoted(error)) from None
                if isinstance(error, OSError | EOFError) and not isinstance(error, TooLargeError):
                    raise broken_connection(self._url, error) from None
                raise

        return self._retry(attempt)

    def close(self) -> None:
        if self._ftp:
            self._ftp.close()
        self._ftp = None

    def _log_in(self) -> ftplib.FTP:
        ftp = self._ftp = _SecureFtp(context=self._tls) if self._tls else _Ftp()
        ftp.encoding = _BYTES
        try:
            ftp.connect(self._url.host, self._url.port or ftplib.FTP_PORT, retrying.TIMEOUT_S)
            if isinstance(ftp, _SecureFtp):
                ftp.auth()
        except ftplib.error_perm as reply:
            raise RefusedError(
                f"{self._url} refused the connection or offers no TLS: {self._quoted(reply)}. "
                "No password was sent. Check the address with the server's owner."
            ) from None
        try:
            ftp.login(self._login.user, self._login.password)
            if isinstance(ftp, _SecureFtp):
                ftp.prot_p()
        except ftplib.error_perm as reply:
            raise InputError(
                f"Cannot log in to {self._url} as {self._login.user}: {self._quoted(reply)}. "
                "Check PLATMAG_FTP_USER and PLATMAG_FTP_PASSWORD, or ~/.netrc."
            ) from None
        ftp.voidcmd("TYPE I")
        return ftp

    def _quoted(self, reply: Exception) -> str:
        text = str(reply)
        if self._login.password:
            text = text.replace(self._login.password, "***")
        return f"the server said {text.rstrip('.')!r}"


def transfer(ftp: ftplib.FTP, command: str, use: Callable[[socket.socket], Result]) -> Result:
    """Run a command that has a data channel."""
    with ftp.transfercmd(command) as channel:
        # When the server drops the channel, its reply says why, such as a full disk.
        try:
            result = use(channel)
        except (ConnectionError, ssl.SSLEOFError):
            channel.close()
            ftp.voidresp()
            raise
        if isinstance(channel, ssl.SSLSocket):
            with suppress(OSError):
                channel.unwrap()
    ftp.voidresp()
    return result
