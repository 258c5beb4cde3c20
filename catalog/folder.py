"""An archive in a folder: the steps of a publication that depend on where the archive is."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from platmag.catalog.approval import ApprovedRelease, in_brief
from platmag.catalog.catalog_file import CATALOG_NAME
from platmag.errors import RefusedError
from platmag.hashing import sha256_of
from platmag.product.integrity import differences, file_problems, files_in, record_of
from platmag.product.manifest import MANIFEST_NAME
from platmag.progress import say, steps

_LOCK_NAME = ".platmag.lock"


@dataclass(frozen=True)
class FolderArchive:
    root: Path

    @property
    def catalog(self) -> Path:
        return self.root / CATALOG_NAME

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other publishers out. The system frees the lock when its holder dies."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / _LOCK_NAME)
        try:
            held = lock.acquire(blocking=False)
        except Timeout:
            say(f"Waiting for another publication to {self.root}")
            held = lock.acquire()
        with held:
            yield

    def read_catalog(self) -> bytes | None:
        return self.catalog.read_bytes() if self.catalog.exists() else None

    def replace_catalog(self, content: bytes) -> None:
        aside = _aside(self.catalog)
        aside.write_bytes(content)
        _flush(aside)
        aside.replace(self.catalog)

    def holds(self, folder: str) -> bool:
        return (self.root / folder).exists()

    def manifest_sha256(self, folder: str) -> str | None:
        path = self.root / folder / MANIFEST_NAME
        return sha256_of(path) if path.is_file() else None

    def damage(self, folder: str, release: ApprovedRelease) -> list[str]:
        return file_problems(self.root / folder, release.manifest)

    def store(self, folder: str, release: ApprovedRelease) -> None:
        """Copy aside, check what arrived, and rename."""
        aside = _aside(self.root / folder)
        aside.mkdir(parents=True, exist_ok=True)
        _keep_finished_files(aside, release)
        for name in steps(release.files, "Copying the files"):
            copy = aside / name
            if not copy.exists():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(release.folder / name, copy)  # Not its mode: the umask decides.
        for name in release.files:
            _flush(aside / name)
        if problems := differences(aside, set(files_in(aside)), release.files):
            raise RefusedError(
                f"The copy in {aside} differs from {release.folder}. {in_brief(problems)} "
                "Nothing was published. Run the command again."
            )
        aside.rename(self.root / folder)


def _aside(path: Path) -> Path:
    """Beside the path, so on the same file system, under a name that no release can have."""
    return path.with_name(f".{path.name}.partial")


def _keep_finished_files(aside: Path, release: ApprovedRelease) -> None:
    """Remove what an interrupted publication left, except whole files of this release."""
    for name in list(files_in(aside)):
        path = aside / name
        if path.is_symlink() or record_of(path) != release.files.get(name):
            path.unlink()


def _flush(path: Path) -> None:
    """Put a file on the disk, so that a power cut cannot leave its new name without its bytes."""
    with path.open("ab") as file:
        os.fsync(file.fileno())
