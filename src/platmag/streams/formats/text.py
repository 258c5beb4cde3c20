"""Text tables, plain or compressed: parsed once, and then read from a temporary copy."""

import csv
from collections.abc import Hashable
from pathlib import Path
from weakref import WeakValueDictionary

import pyarrow as pa

from platmag.errors import InputError
from platmag.mission.streams import StreamTable
from platmag.streams.files import DataFile, missing_column, plain_name
from platmag.streams.formats.cells import BLANKS, BLOCK_BYTES, DELIMITERS, read_cells
from platmag.streams.formats.decimals import with_decimal_points
from platmag.streams.formats.grace import grace_header
from platmag.streams.formats.parquet import ParquetFile
from platmag.streams.formats.spill import spill

MAX_TEXT_BYTES = 2_000_000_000
_MAX_TITLE_LINES = 1000

# Streams often share their files.
_in_use: WeakValueDictionary[Hashable, ParquetFile] = WeakValueDictionary()


class TextFile(DataFile):
    def __init__(self, path: Path, table: StreamTable, time_setting: str) -> None:
        status = path.stat()
        if status.st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: over 2 GB, the limit for text. Split it, or use Parquet.")
        try:
            with pa.input_stream(path) as stream:
                head = stream.read(BLOCK_BYTES).splitlines()
                # A compressed file cannot be sought in, and is refused if it is cut short.
                end = stream.read_at(1, status.st_size - 1) if head and stream.seekable() else b""
            self.may_be_cut = end.isdigit() or end == b"."
            if table.format == "grace-l1b":
                skipped, names = grace_header(path, head)
                delimiter = BLANKS
            else:
                skipped, delimiter, names = _find_header(path, head, table, time_setting)
            super().__init__(path, [name for name in names if name], rows=0)
            keep = tuple(filter(None, map(self.find, table.text_columns)))
            key = (path.resolve(), status.st_ctime_ns, status.st_size, skipped, keep, table.decimal)
            copy = _in_use.get(key)
            if copy is None:
                width = _row_width(head[skipped:], delimiter, names)
                cells = read_cells(path, skipped, delimiter, names, width)
                values = with_decimal_points(cells, path, table.decimal, keep)
                copy = _in_use[key] = spill([values])
        except (pa.ArrowInvalid, UnicodeDecodeError, csv.Error) as error:
            raise InputError(
                f"{path}: not a whole table of UTF-8 text ({str(error)[:160]}). "
                "Mend or remove that line, or save the file as CSV in UTF-8."
            ) from error
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error}). Copy it again.") from error
        self._copy, self.rows = copy, copy.rows

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        return self._copy.read(columns, rows)


def _split(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _row_width(lines: list[bytes], delimiter: str, names: list[str]) -> int:
    """The header's width, unless it or the rows alone end in a delimiter."""
    first = next((line for line in lines if line.strip() and not line.startswith(b"#")), b"")
    cells = _split(first.decode(), delimiter)
    surplus = names[len(cells) :] + cells[len(names) :]
    return len(cells) if surplus == [""] and delimiter != BLANKS else len(names)


def _find_header(
    path: Path, head: list[bytes], table: StreamTable, setting: str
) -> tuple[int, str, list[str]]:
    """The header is the line that names the time column; above it may stand a title."""
    wanted = set(map(plain_name, table.claimed_columns))
    candidates: list[tuple[tuple[int, int], tuple[int, str, list[str]]]] = []
    widest: list[str] = []
    for number, raw in enumerate(head[:_MAX_TITLE_LINES]):
        line = raw.decode("utf-8-sig").lstrip("# ").rstrip(" ")
        if candidates and line.lstrip('"-')[:1].isdigit():
            break
        splits = {each: _split(line, each) for each in DELIMITERS if each in line}
        splits = splits or {BLANKS: _split(line, BLANKS)}
        delimiter, names = max(
            splits.items(),
            key=lambda split: (len(wanted.intersection(map(plain_name, split[1]))), len(split[1])),
        )
        named = [plain_name(name) for name in names if name]
        if plain_name(table.time.column) in named and len(named) > 1:
            # A title may mention the time too. The header names most, and comes last.
            rank = len(wanted.intersection(named)), number
            candidates.append((rank, (number + 1, delimiter, names)))
        if len(named) > len(widest) and (delimiter != BLANKS or not widest):
            widest = [name for name in names if name]
    if candidates:
        return max(candidates)[1]
    if any(line.startswith(b"# End of YAML header") for line in head):
        raise InputError(f'{path}: has a YAML header. Add format = "grace-l1b" beside {setting}.')
    if widest:
        raise missing_column(path, table.time.column, widest, setting)
    raise InputError(
        f"{path}: no header that names its columns. "
        "Save it as CSV or Parquet, or leave it out of `files`."
    )
