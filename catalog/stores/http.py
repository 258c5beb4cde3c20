"""An archive on a web server, which needs neither listings nor range requests."""

from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException
from io import BufferedIOBase
from urllib.error import HTTPError, URLError
from urllib.request import HTTPSHandler, build_opener

from platmag.catalog.stores import retrying
from platmag.catalog.stores.access import Access, tls_context
from platmag.catalog.stores.address import Url
from platmag.catalog.stores.retrying import PassingError, Retries, broken_connection
from platmag.catalog.stores.store import ArchiveSource, Result, TooLargeError


class HttpSource(ArchiveSource):
    def __init__(self, url: Url, access: Access) -> None:
        self._url = url
        self._opener = build_opener(HTTPSHandler(context=tls_context(access)))
        self._retry = Retries()

    @property
    def location(self) -> str:
        return str(self._url)

    def read(self, path: str, consume: Callable[[BufferedIOBase], Result]) -> Result:
        def attempt() -> Result:
            try:
                with self._opener.open(self.place(path), timeout=retrying.TIMEOUT_S) as response:
                    result = consume(response)
                    if response.length:  # What the server promised and did not send.
                        raise PassingError(f"{path} arrived in part")
                    return result
            except TooLargeError:
                raise
            except HTTPError as error:
                raise _refusal(error) from None
            except (OSError, HTTPException) as error:
                cause = error.reason if isinstance(error, URLError) else error
                cause = cause if isinstance(cause, BaseException) else error
                raise broken_connection(self._url, cause) from None

        return self._retry(attempt)

    def close(self) -> None:
        """Each request closes its own connection."""


def _refusal(error: HTTPError) -> Exception:
    error.close()
    if error.code in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        return FileNotFoundError(str(error))
    busy = error.code == HTTPStatus.TOO_MANY_REQUESTS or error.code >= 500
    return PassingError(str(error)) if busy else PermissionError(str(error))
