"""Read ahead in a wide file that is costly to open, so that a pass over it opens it seldom."""

from collections.abc import Callable
from threading import Lock

import pyarrow as pa

from platmag.streams.formats.parquet import ParquetFile
from platmag.streams.formats.spill import spill

_BYTES_AT_ONCE = 2**28
# A file of which this many columns have been asked for is taken to be wanted whole.
_COLUMNS_BEFORE_SPILLING = 64
_WIDE = 256


class ColumnBlocks:
    """Temporary copies of a file's columns, each of as many as fit into memory together."""

    def __init__(self, columns: list[str], rows: int) -> None:
        self._rows, self._asked, self._lock = rows, set[str](), Lock()
        size = _BYTES_AT_ONCE // (8 * max(rows, 1))
        # Where few columns fill a block, reading them takes longer than opening the file.
        worthwhile = len(columns) > _WIDE and size > _COLUMNS_BEFORE_SPILLING
        starts = range(0, len(columns), size) if worthwhile else []
        self._blocks = [columns[start : start + size] for start in starts]
        self._block_of = {name: n for n, block in enumerate(self._blocks) for name in block}
        self._copies: dict[int, ParquetFile] = {}

    def read(
        self, read: Callable[[list[str], slice], pa.Table], columns: list[str], rows: slice
    ) -> pa.Table:
        """As `read`, which reads the file itself."""
        with self._lock:
            is_pass = len(self._asked) >= _COLUMNS_BEFORE_SPILLING
            if not is_pass:
                self._asked.update(columns[:_COLUMNS_BEFORE_SPILLING])
        if not (is_pass and self._blocks and columns):
            return read(columns, rows)
        by_block: dict[int | None, list[str]] = {}
        for name in columns:
            by_block.setdefault(self._block_of.get(name), []).append(name)
        arrays: dict[str, pa.ChunkedArray] = {}
        for block, names in by_block.items():
            source = read if block is None else self._copy(read, block).read
            arrays |= zip(names, source(names, rows).columns, strict=True)
        return pa.table([arrays[name] for name in columns], names=columns)

    def _copy(self, read: Callable[[list[str], slice], pa.Table], block: int) -> ParquetFile:
        with self._lock:
            if block not in self._copies:
                self._copies[block] = spill([read(self._blocks[block], slice(0, self._rows))])
            return self._copies[block]
