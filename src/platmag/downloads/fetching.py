"""Put the missing files of `[reference]` in place, checked, and record where they came from."""

import glob
import json
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import h5py

from platmag.downloads.makers import PINNED_SHA256, Part, parts_of
from platmag.downloads.transfer import download
from platmag.errors import InputError
from platmag.hashing import sha256_of
from platmag.indices import read_dst, read_f107, read_kp
from platmag.mission import Mission
from platmag.progress import steps
from platmag.reference.chaos_file import read_chaos
from platmag.reference.rc_index import load_rc
from platmag.streams.stream import Stream
from platmag.streams.track import months_of

RECORD_NAME = "fetched.jsonl"

_READERS: dict[str, Callable[[Path], object]] = {
    "model": read_chaos,
    "rc": load_rc,
    "kp": lambda path: read_kp([path]),
    "f107": lambda path: read_f107([path]),
    "dst": lambda path: read_dst([path]),
}


@dataclass(frozen=True)
class Fetched:
    path: Path
    addresses: list[str]
    sha256: str
    pinned: bool
    """Whether the hash was known beforehand, and so was checked."""


def fetch(mission: Mission) -> list[Fetched]:
    """A file that is there is never replaced. One failure does not hold up the other files."""
    fetched, failures = [], []
    for path, key in _missing(mission).items():
        try:
            fetched.append(_fetch_file(mission, key, path))
        except InputError as error:
            failures.append(str(error))
    if failures:
        raise InputError("\n".join(failures))
    return fetched


def _missing(mission: Mission) -> dict[Path, str]:
    missing: dict[Path, str] = {}
    reference, folder = mission.settings.reference, mission.reference_dir
    for key, named in reference:
        if not (named is None or (key == "model" and reference.is_igrf)):
            for name in [named] if isinstance(named, str) else named:
                if not ((folder / name).is_file() or glob.glob(name, root_dir=folder)):  # noqa: PTH207
                    missing.setdefault(folder / name, key)
    return missing


def _fetch_file(mission: Mission, key: str, path: Path) -> Fetched:
    table = mission.settings.magnetometers
    parts = parts_of(key, path.name, lambda: months_of(Stream(mission, "magnetometers", table)))
    if not parts or glob.has_magic(path.name):
        raise InputError(
            f"{path}: missing, and no maker is known for that name. Put the file there yourself, "
            f"or change `{key}` in [reference] to a name that can be fetched."
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".fetching-", dir=path.parent) as folder:
        aside = Path(folder) / path.name
        addresses = _join(parts, aside, path)
        _check(key, aside, path, addresses[0])
        if key == "rc" and path.suffix.lower() in (".h5", ".hdf5"):
            _rewrite_as_hdf5(aside)
        aside.rename(path)
    fetched = Fetched(path, addresses, sha256_of(path), path.name in PINNED_SHA256)
    _record(fetched)
    return fetched


def _join(parts: list[Part], aside: Path, path: Path) -> list[str]:
    try:
        pieces = [download(part, aside.parent) for part in steps(parts, f"Fetching {path.name}")]
    except OSError as error:
        raise InputError(
            f"{path}: could not be downloaded ({str(error)[:300]}). "
            "Try again later, or put the file there yourself."
        ) from error
    aside.write_bytes(b"\n".join(content for _, content in pieces))
    return [address for address, _ in pieces]


def _check(key: str, aside: Path, path: Path, address: str) -> None:
    remedy = "It was not kept. Try again later, or put the file there yourself."
    pinned, found = PINNED_SHA256.get(path.name), sha256_of(aside)
    if pinned not in (None, found):
        raise InputError(f"{path}: {address} gave SHA-256 {found}, not {pinned}. {remedy}")
    try:
        _READERS[key](aside)
    except InputError as error:
        raise InputError(f"{path}: {address} gave no readable `{key}` file. {remedy}") from error


def _rewrite_as_hdf5(path: Path) -> None:
    """DTU publishes RC as text, and chaosmagpy keeps it like this."""
    rc = load_rc(path)
    with h5py.File(path, "w") as file:
        file.update(
            time=rc.days_mjd2000, RC=rc.external + rc.induced, RC_e=rc.external, RC_i=rc.induced
        )


def _record(fetched: Fetched) -> None:
    entry = {
        **vars(fetched),
        "path": fetched.path.name,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    with fetched.path.with_name(RECORD_NAME).open("a", encoding="utf-8") as record:
        record.write(json.dumps(entry) + "\n")
