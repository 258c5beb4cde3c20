"""Checked copies of an archive's files on this machine."""

import shutil
import tempfile
from io import BufferedIOBase
from pathlib import Path

from platmag.caching import Cache
from platmag.catalog.stores.folder import FolderStore
from platmag.catalog.stores.store import ArchiveSource
from platmag.errors import RefusedError
from platmag.hashing import sha256_of


def checked_copy(source: ArchiveSource, path: str, sha256: str) -> Path:
    """A local file with this hash. A folder's own file is used in place."""
    try:
        if isinstance(source, FolderStore):
            return _checked(source.root / path, sha256, source.place(path))
        cached = Cache.default().for_download(sha256) / Path(path).name
        if not (cached.is_file() and sha256_of(cached) == sha256):
            _download(source, path, sha256, cached)
        return cached
    except FileNotFoundError:
        raise _damaged(source.place(path), "is missing") from None


def _download(source: ArchiveSource, path: str, sha256: str, cached: Path) -> None:
    cached.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=cached.parent) as folder:
        aside = Path(folder) / cached.name

        def save(file: BufferedIOBase) -> None:
            with aside.open("wb") as copy:
                shutil.copyfileobj(file, copy)

        source.read(path, save)
        _checked(aside, sha256, source.place(path)).replace(cached)


def _checked(file: Path, sha256: str, place: str) -> Path:
    if sha256_of(file) != sha256:
        raise _damaged(place, "does not have the SHA-256 that was published")
    return file


def _damaged(place: str, fault: str) -> RefusedError:
    return RefusedError(f"{place} {fault}. Ask the archive's keeper to run `platmag verify`.")
