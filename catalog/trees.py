"""Folders within a store, and the files that they should hold."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import PurePosixPath

from platmag.catalog.stores.store import ArchiveSource, Store
from platmag.errors import RefusedError
from platmag.progress import steps

_SENDS = 2
_PROBLEMS_SHOWN = 3


@dataclass(frozen=True)
class FolderContents:
    """Paths within a folder."""

    present: set[str]
    strays: list[str]


def survey(store: Store, folder: str, expected: Collection[str]) -> FolderContents:
    """Only expected folders are entered, since FTP's listings do not tell folders from files."""
    found, subfolders = FolderContents(set(), []), set(folders_of(expected))
    for prefix in ["", *(f"{name}/" for name in sorted(subfolders))]:
        for name in sorted(store.names(f"{folder}/{prefix}".rstrip("/")) or []):
            if prefix + name in expected:
                found.present.add(prefix + name)
            elif prefix + name not in subfolders:
                found.strays.append(prefix + name)
    return found


def folders_of(paths: Collection[str]) -> list[str]:
    """The folders that the paths need, each after its parent."""
    return sorted({str(folder) for path in paths for folder in PurePosixPath(path).parents[:-1]})


def remove_tree(store: Store, path: str) -> None:
    try:
        store.remove_file(path)  # First, so that a link is removed and never followed.
    except (IsADirectoryError, PermissionError):
        for name in store.names(path) or []:
            remove_tree(store, f"{path}/{name}")
        store.remove_folder(path)


def write_checked(store: Store, path: str, file: BufferedIOBase, sha256: str) -> None:
    """Write a file and read it back."""
    for _ in range(_SENDS):
        file.seek(0)
        store.write(path, file)
        if store.sha256(path) == sha256:
            return
    raise RefusedError(
        f"{store.place(path)} differs from what was sent, so the catalog is left as it is. "
        "Check the free space there, and run the command again."
    )


def damage(source: ArchiveSource, folder: str, hashes: Mapping[str, str]) -> list[str]:
    """A sentence for each file that is missing, unreadable or changed."""
    problems = []
    for name in steps(hashes, f"Checking {folder}"):
        path = f"{folder}/{name}"
        try:
            if source.sha256(path) != hashes[name]:
                problems.append(f"{path} has changed.")
        except FileNotFoundError:
            problems.append(f"{path} is missing.")
        except ConnectionError:
            raise  # It says nothing about the file.
        except OSError as error:
            problems.append(f"{path} cannot be read: {error.strerror or error}.")
    return problems


def in_brief(problems: list[str]) -> str:
    more = len(problems) - _PROBLEMS_SHOWN
    return " ".join(problems[:_PROBLEMS_SHOWN]) + (f" And {more} more." if more > 0 else "")
