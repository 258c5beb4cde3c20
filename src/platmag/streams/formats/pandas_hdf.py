"""Tables that pandas saved as HDF5. pandas and PyTables would unpickle parts, so h5py reads."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from platmag.errors import InputError
from platmag.streams.files import DataFile, naming_damage
from platmag.streams.formats.pandas_compression import load_compressions
from platmag.streams.formats.pandas_layouts import ColumnBlock, blocks_of, text_attribute
from platmag.streams.formats.parquet import ParquetFile
from platmag.streams.formats.pickled import listed_values
from platmag.streams.formats.spill import spill
from platmag.streams.formats.variables import to_arrow

_KIND = "pandas HDF5"
_BYTES_AT_ONCE = 2**28
# Rows are stored whole, so each read of a few columns passes over all. Past this many passes
# over a wide table, a copy that is stored by column is cheaper.
_PASSES_BEFORE_SPILLING, _WIDE = 6, 64
_PICKLED_OBJECTS = pa.struct([("pickled Python objects, which are never loaded", pa.null())])


class PandasFile(DataFile):
    def __init__(self, path: Path, key: str | None, key_setting: str) -> None:
        with naming_damage(path, _KIND), h5py.File(path, "r", locking=False) as file:
            frame = _frame(path, file, key, key_setting)
            load_compressions(path, frame)
            self._blocks, rows = blocks_of(frame)
        index, *others = self._blocks
        row_numbers = index.names == ["index"] and index.kind == "integer"
        if row_numbers or any(index.names[0] in block.names for block in others):
            self._blocks = others
        super().__init__(path, [name for block in self._blocks for name in block.names], rows)
        self._rows_read = 0
        self._by_column: ParquetFile | None = None

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        self._rows_read += rows.stop - rows.start
        costly = len(self.columns) > _WIDE and self._rows_read > _PASSES_BEFORE_SPILLING * self.rows
        if costly and self._by_column is None:
            whole = self._pieces(slice(0, self.rows))
            self._by_column = spill(self._read(self.columns, piece) for piece in whole)
        if self._by_column:
            return self._by_column.read(columns, rows)
        return pa.concat_tables(self._read(columns, piece) for piece in self._pieces(rows))

    def _pieces(self, rows: slice) -> list[slice]:
        size = _BYTES_AT_ONCE // (8 * len(self.columns))
        return [slice(i, min(i + size, rows.stop)) for i in range(rows.start, rows.stop, size)]

    def _read(self, columns: list[str], rows: slice) -> pa.Table:
        arrays: dict[str, pa.Array] = {}
        wanted, records = set(columns), None
        with naming_damage(self.path, _KIND), h5py.File(self.path, "r", locking=False) as file:
            for block in self._blocks:
                positions = [i for i, name in enumerate(block.names) if name in wanted]
                if not positions:
                    continue
                dataset = file[block.dataset]
                if dataset.dtype == object:
                    found = _objects(dataset, block, self.rows)
                    arrays |= {block.names[i]: found[i][rows] for i in positions}
                    continue
                if block.field is None or records is None:
                    records = _raw(dataset, rows)
                values = (records[block.field] if block.field else records).reshape(
                    len(records), len(block.names)
                )
                arrays |= {block.names[i]: _column(values[:, i], block) for i in positions}
        return pa.table([arrays[name] for name in columns], names=columns)


def _frame(path: Path, file: h5py.File, key: str | None, setting: str) -> h5py.Group:
    keys: list[str] = []

    def note(name: str, node: h5py.HLObject) -> None:
        if text_attribute(node, "pandas_type") in ("frame", "frame_table"):
            keys.append(name)

    file.visititems(note)
    if not keys:
        raise InputError(
            f"{path}: holds no table that pandas saved. If it is netCDF, set "
            f'{setting.replace("key", "format", 1)} to "netcdf".'
        )
    chosen = key.strip("/") if key else keys[0] if len(keys) == 1 else "df"
    if chosen not in keys:
        raise InputError(f"{path}: holds the tables {', '.join(keys)}. Name one as {setting}.")
    return file[chosen]


def _raw(dataset: h5py.Dataset, rows: slice) -> NDArray[Any]:
    """In the file's own type: h5py cannot convert the bit fields that hold true and false."""
    values = np.empty((rows.stop - rows.start, *dataset.shape[1:]), dataset.dtype)
    stored = dataset.id.get_type()
    if stored.get_size() != values.itemsize:
        raise ValueError("an unknown type")
    space = dataset.id.get_space()
    space.select_hyperslab((rows.start, *[0] * (values.ndim - 1)), values.shape)
    dataset.id.read(h5py.h5s.create_simple(values.shape), space, values, stored)
    return values


def _column(values: NDArray[Any], block: ColumnBlock) -> pa.Array:
    if block.categories is not None:
        return pa.array(block.categories, pa.string()).take(to_arrow(values, values < 0))
    if block.kind.startswith(("datetime64", "timedelta64")):
        name, _, unit = block.kind.partition("[")
        return to_arrow(values.astype(f"{name}[{unit[:2].strip('],') or 'ns'}]"))
    return to_arrow(values, values == block.no_text.encode() if values.dtype.kind == "S" else None)


def _objects(dataset: h5py.Dataset, block: ColumnBlock, rows: int) -> list[pa.Array]:
    """The fixed layout pickles text. Other objects become columns that nothing can use."""
    values, count = listed_values(dataset[0].tobytes()), len(block.names)
    if values is None or len(values) != rows * count:
        return [pa.nulls(rows, _PICKLED_OBJECTS)] * count
    cells = [None if value is None or value != value else str(value) for value in values]
    return [pa.array(cells[position::count], pa.string()) for position in range(count)]
