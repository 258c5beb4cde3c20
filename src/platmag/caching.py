"""Work that is kept between runs, under a key made of everything that it depends on."""

import hashlib
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from importlib.resources import files
from pathlib import Path

import numpy as np
import platformdirs
from pydantic_core import to_json

from platmag.atomic import aside
from platmag.errors import InputError

LIBRARIES = (
    "numpy",
    "scipy",
    "numba",
    "pyarrow",
    "pyerfa",
    "chaosmagpy",
    "cdflib",
    "pycdfpp",
    "netCDF4",
    "cftime",
    "xarray",
    "torch",
)
"""Those whose version can change a release."""
MAX_BYTES = 20 * 10**9
_PASSED_OVER = {
    "__pycache__",
    "api",
    "catalog",
    "cli",
    "producer",
    "science",
    "simulator",
    "validation",
}
_ENTRIES = "[0-9a-f]" * 32


@dataclass(frozen=True)
class Cache:
    folder: Path

    @staticmethod
    def default() -> "Cache":
        named = os.environ.get("PLATMAG_CACHE")
        return Cache(
            Path(named).expanduser().absolute()
            if named
            else platformdirs.user_cache_path("platmag")
        )

    def place(self, *key: object) -> Path:
        """The folder for a key of JSON values and arrays. It may not exist."""
        text = to_json([code_fingerprint(), key], fallback=_array_hash, inf_nan_mode="strings")
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)  # housekeeping may be private
        except OSError as error:
            raise InputError(
                f"Cannot keep a cache in {self.folder}: {error.strerror}. "
                "Set PLATMAG_CACHE to a folder that you can write to."
            ) from error
        return self.folder / hashlib.sha256(text).hexdigest()[:32]

    def for_download(self, sha256: str) -> Path:
        """The folder for a published file, which no version of platmag outdates."""
        return self.folder / sha256[:32]

    def entry(self, key: object, make: Callable[[Path], None]) -> Path:
        """The folder that `make` fills, now or in an earlier run. It is whole or absent."""
        path = self.place(key)
        if not path.is_dir():
            with aside(path) as folder:
                make(folder)
                try:
                    folder.rename(path)
                except OSError:
                    if not path.is_dir():  # otherwise another process was quicker
                        raise
        os.utime(path)
        return path

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(map(_size, self._entries()))

    def clear(self) -> None:
        for entry in self._entries():
            self._remove(entry)

    def trim(self) -> None:
        """Drop the entries that were used longest ago, down to the size limit."""
        total = 0
        with suppress(FileNotFoundError):  # another process is trimming too
            for entry in sorted(self._entries(), key=lambda each: -each.stat().st_mtime):
                if (total := total + _size(entry)) > MAX_BYTES:
                    self._remove(entry)

    def _entries(self) -> list[Path]:
        """Only what platmag made, whatever else the folder holds."""
        return [*self.folder.glob(_ENTRIES), *self.folder.glob(f".{_ENTRIES}.partial-*")]

    def _remove(self, entry: Path) -> None:
        doomed = entry.with_name(f".{entry.name.strip('.')[:32]}.partial-removed")
        shutil.rmtree(doomed if entry == doomed else entry.replace(doomed), ignore_errors=True)


def library_versions() -> dict[str, str]:
    versions = {}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):  # an extra that is not installed
            versions[name] = version(name)
    return versions


@cache
def code_fingerprint() -> str:
    """Changes with the code and data files that prepare and calibrate, and with the libraries."""
    digest = hashlib.sha256(to_json(library_versions()))
    # In an editable install the producer lies outside the package's own folder.
    for package in ("platmag", "platmag.producer"):
        for folder, folders, names in os.walk(str(files(package))):
            folders[:] = sorted(set(folders) - _PASSED_OVER)
            for name in sorted(names):
                digest.update((Path(folder) / name).read_bytes())
    return digest.hexdigest()


def _array_hash(array: np.ndarray) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(array).view(np.uint8).data)
    return f"{array.dtype} {array.shape} {digest.hexdigest()}"


def _size(entry: Path) -> int:
    return sum(path.stat().st_size for path in entry.rglob("*") if path.is_file())
