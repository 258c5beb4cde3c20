"""An archive in a folder of this machine."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

from platmag.catalog.stores.store import Result, Store


@dataclass(frozen=True)
class FolderStore(Store):
    root: Path

    @property
    def location(self) -> str:
        return str(self.root)

    def read(self, path: str, consume: Callable[[BufferedIOBase], Result]) -> Result:
        with (self.root / path).open("rb") as file:
            return consume(file)

    def names(self, folder: str) -> list[str] | None:
        try:
            return [path.name for path in (self.root / folder).iterdir()]
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, path: str, file: BufferedIOBase) -> None:
        with (self.root / path).open("wb") as copy:
            shutil.copyfileobj(file, copy)
            copy.flush()
            os.fsync(copy.fileno())  # Or a power cut could leave the name without the bytes.

    def rename(self, old: str, new: str) -> None:
        (self.root / old).replace(self.root / new)

    def remove_file(self, path: str) -> None:
        (self.root / path).unlink()

    def make_root(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)

    def make_folder(self, path: str) -> None:
        (self.root / path).mkdir(exist_ok=True)

    def remove_folder(self, path: str) -> None:
        (self.root / path).rmdir()

    def twin(self) -> Store:
        return self

    def close(self) -> None:
        """A folder holds nothing open."""
