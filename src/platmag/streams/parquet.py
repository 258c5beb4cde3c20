"""Parquet files, read by column and row group."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from platmag.errors import InputError
from platmag.streams.files import DataFile


class ParquetFile(DataFile):
    def __init__(self, path: Path) -> None:
        with _naming_damage(path), pq.ParquetFile(path) as file:
            self._metadata = file.metadata
            columns = file.schema_arrow.names
        super().__init__(path, columns, self._metadata.num_rows)
        groups = range(self._metadata.num_row_groups)
        self._group_starts = np.cumsum([0, *(self._metadata.row_group(g).num_rows for g in groups)])

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        first = int(np.searchsorted(self._group_starts, rows.start, side="right")) - 1
        end = int(np.searchsorted(self._group_starts, rows.stop))
        with _naming_damage(self.path), pq.ParquetFile(self.path, metadata=self._metadata) as file:
            table = file.read_row_groups(range(first, end), columns)
        return table.slice(rows.start - self._group_starts[first], rows.stop - rows.start)


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"{path}: not a whole Parquet file; it may be cut short or damaged. "
            "Copy it again, or leave it out of `files`."
        ) from error
