"""Time limits and repeats for calls over a network."""

import ssl
import time
from collections.abc import Callable

from platmag.catalog.stores.address import Url
from platmag.catalog.stores.store import Result
from platmag.errors import RefusedError

TIMEOUT_S = 20.0
PAUSES_S = (0.2, 1.0, 4.0)


class PassingError(Exception):
    """A failure that may not happen a second time."""


def broken_connection(url: Url, error: BaseException) -> Exception:
    """What to raise for an error of the socket."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return RefusedError(
            f"The certificate of {url.host} is not trusted: {error.verify_message.rstrip('.')}. "
            "Check the host's name. For a private authority, pass --ca-file or set SSL_CERT_FILE."
        )
    return PassingError(getattr(error, "strerror", None) or str(error) or "the server hung up")


class Retries:
    """Repeats a call that failed in passing. Once it has given up, later calls get one try."""

    def __init__(self) -> None:
        self._pauses_s = list(PAUSES_S)

    def __call__(self, attempt: Callable[[], Result]) -> Result:
        for pause_s in self._pauses_s:
            try:
                return attempt()
            except PassingError:
                time.sleep(pause_s)
        try:
            return attempt()
        except PassingError as error:
            tries, self._pauses_s = len(self._pauses_s) + 1, []
            raise ConnectionError(f"{str(error).rstrip('.')} (tried {tries} times)") from None
