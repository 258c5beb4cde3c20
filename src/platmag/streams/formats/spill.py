"""Tables that are costly to read by column, kept as temporary Parquet files while in use."""

import os
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from platmag.streams.formats.parquet import ParquetFile

_ROWS_PER_GROUP = 2**18


def spill(parts: Iterable[pa.Table]) -> ParquetFile:
    """One or more parts of a table, end to end. The file goes when the result does."""
    handle, name = tempfile.mkstemp(prefix="platmag-", suffix=".parquet")
    os.close(handle)
    path, remaining = Path(name), iter(parts)
    try:
        first = next(remaining)
        with pq.ParquetWriter(
            path, first.schema, compression="lz4", use_dictionary=False, write_statistics=False
        ) as writer:
            writer.write_table(first, _ROWS_PER_GROUP)
            for part in remaining:
                writer.write_table(part, _ROWS_PER_GROUP)
        spilled = ParquetFile(path)
    except BaseException:
        path.unlink()
        raise
    weakref.finalize(spilled, path.unlink, missing_ok=True)
    return spilled
