"""`manifest.json`: what a release holds, and what it was made from."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import BaseModel

from platmag.product.identity import Identity

MANIFEST_NAME = "manifest.json"
VALIDATION_FOLDER = "validation"
"""The one part of a release that the manifest does not cover."""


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


class Manifest(Identity):
    format_version: Literal[1] = 1
    start: datetime
    end: datetime
    seed: int
    settings: dict[str, Any]
    libraries: dict[str, str]
    rows: RowCounts
    """The sum over `days`, plus rows with no time, which belong to no day."""
    flagged: dict[str, int]
    days: dict[date, RowCounts]
    inputs: list[InputRecord]
    files: dict[str, FileRecord]
    """By path within the release, with forward slashes."""
