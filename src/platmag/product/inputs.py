"""The manifest's record of every file that a release was made from."""

from pathlib import Path

from platmag.hashing import sha256_of
from platmag.mission import Mission
from platmag.product.manifest import InputRecord
from platmag.threads import in_threads

_SERIES_KEYS = ("kp", "dst", "f107", "earth_orientation")


def input_records(mission: Mission, reference_files: dict[str, Path]) -> list[InputRecord]:
    """Hash the mission's streams and indices, and the reference model's files, as they are now."""
    tables = {**mission.settings.streams, "orbit": mission.settings.orbit}
    found = [
        (role, path, _relative(path, mission.data_dir))
        for role, table in tables.items()
        for path in mission.data_files(role, table.files)
    ]
    # By name alone, so that it does not matter where a model or a library is kept.
    found += [
        (key, path, path.name) for key in _SERIES_KEYS for path in mission.reference_files(key)
    ]
    found += [(role, path, path.name) for role, path in reference_files.items()]
    paths = list({path for _, path, _ in found})
    hashes = dict(zip(paths, in_threads(sha256_of, paths), strict=True))
    return [
        InputRecord(role=role, path=name, sha256=hashes[path], size=path.stat().st_size)
        for role, path, name in found
    ]


def _relative(path: Path, folder: Path) -> str:
    path, folder = path.absolute(), folder.absolute()
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else path.name
