"""Get one piece of a file, through pooch."""

import re
from pathlib import Path
from urllib.parse import urljoin

import pooch
import requests

from platmag.downloads.makers import Link, Part

_TIMEOUT_S = 60
_NOT_FOUND = 404


def download(part: Part, folder: Path) -> tuple[str, bytes]:
    """The first address that has the piece, and its content. Raises OSError if none has."""
    for place in part[:-1]:
        try:
            return _get(place, folder)
        except requests.HTTPError as error:
            # Only absence moves on: a busy server must not turn final values into provisional.
            if error.response is None or error.response.status_code != _NOT_FOUND:
                raise
    return _get(part[-1], folder)


def _get(place: str | Link, folder: Path) -> tuple[str, bytes]:
    address = _follow(place, folder) if isinstance(place, Link) else place
    path = folder / "piece"
    pooch.HTTPDownloader(timeout=_TIMEOUT_S, chunk_size=2**16)(address, str(path), None)
    return address, path.read_bytes()


def _follow(link: Link, folder: Path) -> str:
    page = _get(link.page, folder)[1].decode(errors="replace")
    for target in re.findall(r"""href=["']([^"']+)""", page):
        if re.search(link.pattern, target):
            return urljoin(link.page, str(target))
    raise OSError(f"{link.page} has no link to it")
