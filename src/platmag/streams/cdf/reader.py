"""A CDF file's layout and records. A damaged file raises, with errors of many kinds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from platmag.streams.cdf.isolation import in_isolation
from platmag.streams.files import Counting
from platmag.streams.formats.variables import Cells, equal_to_any

COUNTINGS = {
    "CDF_EPOCH": Counting(np.datetime64("0000-01-01", "us"), "ms"),
    "CDF_EPOCH16": Counting(np.datetime64("1970-01-01", "us"), "s"),
    "CDF_TIME_TT2000": Counting(np.datetime64("2000-01-01T12:00", "us"), "ns", "tt"),
}
"""What the numbers count that `read_records` gives for each type of time."""
_VERSION_3, _UNCOMPRESSED = bytes.fromhex("cdf30001"), bytes.fromhex("0000ffff")


@dataclass(frozen=True)
class CdfVariable:
    type: str
    shape: tuple[int, ...]
    """Records first. Text has its length last."""
    varies: bool
    """From record to record."""
    attributes: dict[str, Any]

    @property
    def record_shape(self) -> tuple[int, ...]:
        return self.shape[1:-1] if self.type in ("CDF_CHAR", "CDF_UCHAR") else self.shape[1:]


@dataclass(frozen=True)
class CdfLayout:
    attributes: dict[str, Any]
    variables: dict[str, CdfVariable]


def read_layout(path: Path, attributes: list[str]) -> CdfLayout:
    """With only these attributes, named in capitals. The file's own match in any letter case."""
    _require_whole(path)
    own, variables = in_isolation("describe", path, attributes)
    return CdfLayout(own, {name: CdfVariable(*fields) for name, fields in variables.items()})


def read_records(path: Path, names: list[str], rows: slice = slice(None)) -> dict[str, Cells]:
    """Missing where a value is the variable's FILLVAL."""
    _require_whole(path)
    return {
        name: Cells(values, equal_to_any(values, [fill]))
        for name, (values, fill) in in_isolation("records", path, names, rows).items()
    }


def _require_whole(path: Path) -> None:
    """By the size in the file's own header. The library would read past the end."""
    with path.open("rb") as file:
        width = 8 if file.read(4) == _VERSION_3 else 4
        compressed = file.read(4) != _UNCOMPRESSED

        def number(offset: int) -> int:
            file.seek(offset)
            digits = file.read(width)
            if len(digits) < width:
                raise ValueError("cut short")
            return int.from_bytes(digits)

        record = number(12 + width)
        size = record + number(record) if compressed else number(record + 4 * width + 4)
    if path.stat().st_size < size:
        raise ValueError("cut short")
