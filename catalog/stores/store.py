"""The few operations that an archive's folder or server must offer.

Paths are relative to the archive, with forward slashes. A failure is an OSError: FileNotFoundError
only for what is known to be absent, and ConnectionError for a server that cannot be reached.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from io import BufferedIOBase
from typing import TypeVar

Result = TypeVar("Result")

_MAX_TEXT_BYTES = 2**25


class ArchiveSource(ABC):
    """An archive that can be read."""

    @property
    @abstractmethod
    def location(self) -> str:
        """The folder or address, without any login."""

    @abstractmethod
    def read(self, path: str, consume: Callable[[BufferedIOBase], Result]) -> Result:
        """Pass a file to `consume`, which reads to the end and is called anew after a break."""

    @abstractmethod
    def close(self) -> None: ...

    def place(self, path: str) -> str:
        return f"{self.location.removesuffix('/')}/{path}"

    def content(self, path: str) -> bytes | None:
        """A small file, or None if it is absent."""

        def whole(file: BufferedIOBase) -> bytes:
            content = file.read(_MAX_TEXT_BYTES + 1)
            if len(content) > _MAX_TEXT_BYTES:
                raise TooLargeError(f"{path} is larger than {_MAX_TEXT_BYTES // 2**20} MiB")
            return content

        try:
            return self.read(path, whole)
        except FileNotFoundError:
            return None

    def sha256(self, path: str) -> str:
        return self.read(path, lambda file: hashlib.file_digest(file, "sha256").hexdigest())


class TooLargeError(OSError):
    """A file that is read into memory is larger than any that platmag writes."""


class Store(ArchiveSource):
    """An archive that can also be listed and changed."""

    @abstractmethod
    def names(self, folder: str) -> list[str] | None:
        """What a folder holds, or None if there is no such folder."""

    @abstractmethod
    def write(self, path: str, file: BufferedIOBase) -> None: ...

    @abstractmethod
    def rename(self, old: str, new: str) -> None:
        """In one step, replacing a file but never a folder that holds something."""

    @abstractmethod
    def remove_file(self, path: str) -> None: ...

    @abstractmethod
    def make_root(self) -> None:
        """Make the archive's folder and those above it, where they are absent."""

    @abstractmethod
    def make_folder(self, path: str) -> None:
        """Unless it exists. Its parent must exist."""

    @abstractmethod
    def remove_folder(self, path: str) -> None:
        """Only if it is empty."""

    @abstractmethod
    def twin(self) -> "Store":
        """The same archive, for use by another thread."""
