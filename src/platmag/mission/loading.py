"""Load a mission file, and find the files that it names."""

import glob
import tomllib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from platmag.errors import InputError
from platmag.mission.messages import explain
from platmag.mission.settings import Settings

MAX_MISSION_BYTES = 1_000_000


@dataclass(frozen=True)
class Mission:
    """Checked settings, with the folders where their relative paths start."""

    path: Path
    settings: Settings
    data_dir: Path
    reference_dir: Path

    def data_files(self, table: str, patterns: list[str]) -> list[Path]:
        """The files that a table's `files` match, in order of pattern and then of name."""
        return self._match(patterns, self.data_dir, f"`files` in [{table}]", "--data")

    def reference_files(self, key: str) -> list[Path]:
        """The files that a key of `[reference]` names; none if it is unset, or is "igrf"."""
        reference = self.settings.reference
        named = getattr(reference, key)
        if named is None or (key == "model" and reference.is_igrf):
            return []
        setting = f"`{key}` in [reference]"
        patterns = [glob.escape(named)] if isinstance(named, str) else named
        return self._match(patterns, self.reference_dir, setting, "--reference")

    def _match(self, patterns: list[str], folder: Path, setting: str, option: str) -> list[Path]:
        found: list[Path] = []
        for pattern in patterns:
            literal = [pattern] if (folder / pattern).is_file() else []
            names = literal or glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
            files = [folder / name for name in sorted(names) if (folder / name).is_file()]
            if not files:
                fetch = ", or run `platmag fetch`" if option == "--reference" else ""
                raise InputError(
                    f"{self.path}: no file matches '{pattern}' in {folder}. "
                    f"Correct {setting}, or give the right folder with {option}{fetch}."
                )
            found += files
        return list(dict.fromkeys(found))


def load_mission(
    path: str | Path, data: str | Path | None = None, reference: str | Path | None = None
) -> Mission:
    """Read and check a mission file. Both folders default to the file's own."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such mission file. Give the path of a TOML file.")
    if path.stat().st_size > MAX_MISSION_BYTES:
        raise InputError(f"{path}: too large for a mission file (1 MB). Give the TOML file.")
    try:
        settings = Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text. Save the mission file as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}. Correct that line.") from error
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {line}" for line in explain(error))) from error
    return Mission(path, settings, Path(data or path.parent), Path(reference or path.parent))
