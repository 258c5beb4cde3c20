"""Folders that appear whole or not at all."""

import glob
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from platmag.errors import InputError


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `path` on success. `path` must be absent or empty."""
    _refuse_occupied(path)
    target = path.resolve()
    with aside(target) as folder:
        yield folder
        _refuse_occupied(path)
        if target == Path.cwd():  # replacing it would strand the user's shell
            for entry in folder.iterdir():
                entry.rename(target / entry.name)
        else:
            folder.rename(target)


@contextmanager
def aside(target: Path) -> Iterator[Path]:
    """An empty folder that can be renamed to `target`. Its parent is free for scratch files.

    What a killed process left beside the same target is cleared away first.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{target.name}.partial-"
    for lock in target.parent.glob(f"{glob.escape(prefix)}*/.in-use"):
        with suppress(OSError), FileLock(lock.with_name(".lock"), blocking=False):
            shutil.rmtree(lock.parent)
    with (
        tempfile.TemporaryDirectory(prefix=prefix, dir=target.parent) as name,
        FileLock(Path(name) / ".lock"),
    ):
        (Path(name) / ".in-use").touch()
        # The temporary folder is private; one made inside it has the usual permissions.
        folder = Path(name) / "content"
        folder.mkdir()
        yield folder


def _refuse_occupied(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists, and is never overwritten. Choose a new folder.")
