"""Folders that appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platmag.errors import InputError


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder that becomes `path` on success. `path` must be absent or empty."""
    _refuse_occupied(path)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.partial-", dir=target.parent) as aside:
        # The temporary folder is private; one made inside it has the usual permissions.
        folder = Path(aside) / target.name
        folder.mkdir()
        yield folder
        _refuse_occupied(path)
        if target == Path.cwd():  # replacing it would strand the user's shell
            for entry in folder.iterdir():
                entry.rename(target / entry.name)
        else:
            folder.rename(target)


def _refuse_occupied(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists, and is never overwritten. Choose a new folder.")
