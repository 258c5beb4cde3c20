"""Whether a release's files are the ones that its manifest lists."""

from collections.abc import Iterator
from pathlib import Path

from platmag.hashing import sha256_of
from platmag.product.manifest import FileRecord, Manifest, is_covered

CHECKSUMS_NAME = "SHA256SUMS"
"""What an archive adds to its copy of a release."""


def file_problems(release: Path, manifest: Manifest) -> list[str]:
    """A sentence for each missing, extra or changed file, and for each symbolic link.

    `validation/`, an archive's checksums and the manifest itself are not looked at.
    """
    found = {name for name in files_in(release) if is_covered(name)} - {CHECKSUMS_NAME}
    expected = manifest.files
    problems = []
    for name in sorted(found | set(expected)):
        if name not in found:
            problems.append(f"{name} is missing.")
        elif (release / name).is_symlink():
            problems.append(f"{name} is a symbolic link.")
        elif name not in expected:
            problems.append(f"{name} is not in the manifest.")
        elif change := _change(release / name, expected[name]):
            problems.append(f"{name} {change}.")
    return problems


def files_in(folder: Path) -> Iterator[str]:
    """The path of all but folders, relative and with forward slashes. No link is followed."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from (f"{path.name}/{name}" for name in files_in(path))
        else:
            yield path.name


def record_of(path: Path) -> FileRecord:
    return FileRecord(sha256=sha256_of(path), size=path.stat().st_size)


def _change(path: Path, record: FileRecord) -> str | None:
    if not path.is_file():
        return "is not an ordinary file"
    if (size := path.stat().st_size) != record.size:
        return f"has changed: it has {size} bytes, not {record.size}"
    try:
        return None if sha256_of(path) == record.sha256 else "has changed: its SHA-256 differs"
    except OSError as error:
        return f"cannot be read: {error.strerror}"
