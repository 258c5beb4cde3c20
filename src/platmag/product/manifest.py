"""`manifest.json`: what a release holds, and what it was made from."""

import re
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ValidationError

from platmag.errors import InputError
from platmag.product.identity import Identity

MANIFEST_NAME = "manifest.json"
VALIDATION_FOLDER = "validation"
"""The one part of a release that the manifest does not cover."""

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]*")


def is_plain_path(path: str) -> bool:
    """Whether a path stays in its folder, and is safe in a URL, a template and an FTP command."""
    return all(_PLAIN_NAME.fullmatch(name) for name in path.split("/"))


def is_covered(path: str) -> bool:
    """Whether a path within a release is one that the manifest must list."""
    return path != MANIFEST_NAME and not path.startswith(f"{VALIDATION_FOLDER}/")


def _checked_entry(path: str) -> str:
    if not (is_plain_path(path) and is_covered(path)):
        raise ValueError("this is not a plain path to a file within the release")
    return path


class FileRecord(BaseModel):
    sha256: str
    size: int


class InputRecord(FileRecord):
    role: str
    """A stream, such as "orbit" or "housekeeping 1", or a key of `[reference]`, such as "kp"."""
    path: str
    """Relative to the data or reference folder; the bare name of a file outside them."""


class RowCounts(BaseModel):
    """The magnetometers' rows: `input` is `written` plus all of `left_out`."""

    input: int
    written: int
    left_out: dict[str, int]


class ReleaseRecord(BaseModel):
    name: str
    version: str
    manifest_sha256: str


class Manifest(Identity):
    format_version: Literal[1] = 1
    start: datetime
    end: datetime
    seed: int
    settings: dict[str, Any]
    calibration_from: ReleaseRecord | None = None
    """The release whose stored calibration was applied, if this one was not trained."""
    overruled: list[str] = []
    """The findings of `inspect` that the mission file overruled."""
    libraries: dict[str, str]
    rows: RowCounts
    """The sum over `days`, plus rows with no time, which belong to no day."""
    flagged: dict[str, int]
    days: dict[date, RowCounts]
    inputs: list[InputRecord]
    files: dict[Annotated[str, AfterValidator(_checked_entry)], FileRecord]
    """By path within the release, with forward slashes."""


def read_manifest(release: Path) -> Manifest:
    path = release / MANIFEST_NAME
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot read {path}: {error.strerror}. "
            "Name the folder of one release, such as products/goce/v0101."
        ) from None
    except ValidationError as error:
        raise InputError(f"{path} {_what_is_wrong(error)}") from None


def _what_is_wrong(error: ValidationError) -> str:
    findings = error.errors()
    for finding in findings:
        found = finding["input"]
        if finding["loc"] == ("format_version",) and isinstance(found, int) and found > 1:
            return f"has format {found}, which a newer platmag wrote. Upgrade platmag."
    keys = ", ".join(repr(key) for key in findings[0]["loc"] if key != "[key]")
    place = f" at {keys}" if keys else ""
    cause = findings[0]["msg"].removeprefix("Value error, ")
    return f"is broken{place}: {cause}. Restore the file, or build the release again."
