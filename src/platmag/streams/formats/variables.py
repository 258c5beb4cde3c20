"""What the formats that hold arrays share: a vector's components are columns, B[0] to B[2]."""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from platmag.arrays import Bools
from platmag.streams.files import DataFile, naming_damage

_MAX_COMPONENTS = 64


@dataclass(frozen=True)
class Cells:
    """Some records of a variable, along the first axis."""

    values: NDArray[Any]
    missing: Bools


class VariableFile(DataFile):
    kind: str

    def __init__(self, path: Path, shapes: dict[str, tuple[int, ...]], rows: int) -> None:
        """`shapes` holds the shape of one record of each variable."""
        self._places: dict[str, tuple[str, int]] = {}
        for name, shape in shapes.items():
            size = int(np.prod(shape))
            if size == 1:
                self._places[name] = name, 0
            elif size <= _MAX_COMPONENTS:
                self._places |= {f"{name}[{index}]": (name, index) for index in range(size)}
        super().__init__(path, list(self._places), rows)

    @abstractmethod
    def _records(self, variables: list[str], rows: slice) -> dict[str, Cells]: ...

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        places = [self._places[column] for column in columns]
        with naming_damage(self.path, self.kind):
            records = self._records(list(dict.fromkeys(name for name, _ in places)), rows)
            arrays = []
            for name, index in places:
                cells = records[name]
                values, missing = (
                    each.reshape(len(each), -1)[:, index] for each in (cells.values, cells.missing)
                )
                arrays.append(to_arrow(values, missing))
        return pa.table(arrays, names=columns)


def equal_to_any(values: NDArray[Any], fills: list[Any]) -> Bools:
    """Fill values are compared in the variable's own precision."""
    missing = np.zeros(values.shape, bool)
    if values.dtype.kind in "fiu":
        for fill in (each for group in fills for each in np.ravel(group)):
            if isinstance(fill, np.number):
                missing |= values == (values.dtype.type(fill) if values.dtype.kind == "f" else fill)
    return missing


def to_arrow(values: NDArray[Any], missing: Bools | None = None) -> pa.Array:
    if values.dtype.kind in "SO":
        return pa.array(values, pa.binary(), mask=missing).cast(pa.string())
    return pa.array(np.ascontiguousarray(values, values.dtype.newbyteorder("=")), mask=missing)
