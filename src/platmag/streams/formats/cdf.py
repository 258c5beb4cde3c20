"""CDF files: the variables that have a record for each record of the time variable."""

from pathlib import Path
from typing import Any

import numpy as np
import pycdfpp

from platmag.streams.files import Counting, choose_column, naming_damage
from platmag.streams.formats.variables import Cells, VariableFile, equal_to_any

_YEAR_ZERO = np.datetime64("0000-01-01", "us")
_SECONDS_TO_1970 = 62_167_219_200
_COUNTINGS = {
    "CDF_EPOCH": Counting(_YEAR_ZERO, "ms"),
    "CDF_EPOCH16": Counting(np.datetime64("1970-01-01", "us"), "s"),
    "CDF_TIME_TT2000": Counting(np.datetime64("2000-01-01T12:00", "us"), "ns", "tt"),
}
_VERSION_3, _UNCOMPRESSED = bytes.fromhex("cdf30001"), bytes.fromhex("0000ffff")


class CdfFile(VariableFile):
    kind = "CDF"

    def __init__(self, path: Path, time_column: str, setting: str) -> None:
        with naming_damage(path, self.kind):
            variables = dict(_load(path).items())
            time = choose_column(path, time_column, list(variables), setting)
            rows = variables[time].shape[0]
            shapes = {
                name: _record_shape(variable)
                for name, variable in variables.items()
                if variable.shape[0] == rows
                and not variable.is_nrv
                and _clock_of(variable, variables) in (None, time)
            }
            types = {name: variables[name].type.name for name in shapes}
        super().__init__(path, shapes, rows)
        self.countings = {
            name: _COUNTINGS[kind] for name, kind in types.items() if kind in _COUNTINGS
        }

    def _records(self, variables: list[str], rows: slice) -> dict[str, Cells]:
        file = _load(self.path)
        return {name: _cells(file[name], rows) for name in variables}


def _load(path: Path) -> Any:
    if path.stat().st_size < _stated_size(path):
        raise ValueError("cut short")
    file = pycdfpp.load(str(path))
    if file is None:
        raise ValueError("not CDF")
    return file


def _stated_size(path: Path) -> int:
    """By the file's own header. The library would read past the end of a shorter one."""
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
        return record + number(record) if compressed else number(record + 4 * width + 4)


def _record_shape(variable: Any) -> tuple[int, ...]:
    is_text = variable.type.name in ("CDF_CHAR", "CDF_UCHAR")
    return tuple(variable.shape[1:-1] if is_text else variable.shape[1:])


def _attribute(variable: Any, name: str) -> Any:
    return variable.attributes[name].value if name in variable.attributes else None


def _clock_of(variable: Any, variables: dict[str, Any]) -> str | None:
    clock = _attribute(variable, "DEPEND_0")
    return clock if isinstance(clock, str) and clock in variables else None


def _cells(variable: Any, rows: slice) -> Cells:
    values = np.array(variable.values[rows])
    if fields := values.dtype.names:  # times; their fill values lie far outside any mission
        whole = values[fields[0]]
        values = whole - _SECONDS_TO_1970 + 1e-12 * values[fields[1]] if fields[1:] else whole
        return Cells(values, np.zeros(values.shape, bool))
    return Cells(values, equal_to_any(values, [_attribute(variable, "FILLVAL")]))
