"""Parquet files, read by column and row group."""

import io
from pathlib import Path
from threading import Lock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from platmag.streams.files import DataFile, naming_damage

_KIND = "Parquet"


class ParquetFile(DataFile):
    def __init__(self, path: Path) -> None:
        with naming_damage(path, _KIND):
            self._file = pq.ParquetFile(_Reopening(path), pre_buffer=False)
            columns, metadata = self._file.schema_arrow.names, self._file.metadata
        super().__init__(path, columns, metadata.num_rows)
        groups = range(metadata.num_row_groups)
        self._group_starts = np.cumsum([0, *(metadata.row_group(g).num_rows for g in groups)])
        self._lock = Lock()

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        first = int(np.searchsorted(self._group_starts, rows.start, side="right")) - 1
        end = int(np.searchsorted(self._group_starts, rows.stop))
        with naming_damage(self.path, _KIND), self._lock:
            table = self._file.read_row_groups(range(first, end), columns, use_threads=False)
        return table.slice(rows.start - self._group_starts[first], rows.stop - rows.start)


class _Reopening(io.RawIOBase):
    """A file that is open only during a read.

    Setting up the reader of a wide table costs far more than reading a column, so readers are
    kept; but a mission may have more files than a process can hold open.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._position, self._size = path.absolute(), 0, path.stat().st_size

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        with self._path.open("rb") as file:
            file.seek(self._position)
            data = file.read(size)
        self._position += len(data)
        return data
