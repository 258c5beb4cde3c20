"""Delimited text files, plain or compressed, held in memory once parsed."""

import csv
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from platmag.errors import InputError
from platmag.mission.streams import StreamTable
from platmag.streams.files import DataFile, missing_column, plain_name
from platmag.streams.numbers import with_decimal_points

MAX_TEXT_BYTES = 2_000_000_000
_HEAD_BYTES = 2**22
_MAX_TITLE_LINES = 1000
_DELIMITERS = ",;\t|"


class TextFile(DataFile):
    def __init__(self, path: Path, table: StreamTable, time_setting: str) -> None:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path}: over 2 GB, the limit for text. Split it, or use Parquet.")
        try:
            skipped, delimiter, names = _find_header(path, table.time.column, time_setting)
            super().__init__(path, [name for name in names if name], rows=0)
            cells = _parse(path, skipped, delimiter, names)
        except (pa.ArrowInvalid, UnicodeDecodeError, csv.Error) as error:
            raise InputError(
                f"{path}: not a whole table of UTF-8 text ({str(error)[:160]}). "
                "Mend or remove that line, or save the file as CSV in UTF-8."
            ) from error
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error}). Copy it again.") from error
        dates = [] if table.time.epoch else [self.require(table.time.column, time_setting)]
        self._table = with_decimal_points(cells, path, table.decimal, keep=dates)
        self.rows = self._table.num_rows

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        return self._table.select(columns).slice(rows.start, rows.stop - rows.start)


def _find_header(path: Path, time_column: str, setting: str) -> tuple[int, str, list[str]]:
    """The header is the first line that names the time column; above it may stand a title."""
    with pa.input_stream(path) as stream:
        head = stream.read(_HEAD_BYTES).splitlines()[:_MAX_TITLE_LINES]
    widest: list[str] = []
    for number, raw in enumerate(head):
        line = raw.decode("utf-8-sig").lstrip("# ")
        if not re.search(f"[{_DELIMITERS}]", line):
            continue
        delimiter = csv.Sniffer().sniff(line, _DELIMITERS).delimiter
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        names = [name.strip() for name in names]
        if plain_name(time_column) in map(plain_name, names) and sum(map(bool, names)) > 1:
            return number + 1, delimiter, names
        widest = max(widest, [name for name in names if name], key=len)
    if widest:
        raise missing_column(path, time_column, widest, setting)
    raise InputError(
        f"{path}: no header with commas, semicolons, tabs or bars between its column names. "
        "Save it as CSV or Parquet, or leave it out of `files`."
    )


def _parse(path: Path, skipped: int, delimiter: str, names: list[str]) -> pa.Table:
    """All cells as trimmed text, null where empty, without empty rows and unnamed columns."""
    slots = [str(position) for position in range(len(names))]
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=slots, block_size=_HEAD_BYTES),
        pyarrow.csv.ParseOptions(delimiter=delimiter, invalid_row_handler=_skip_if_not_data),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(slots, pa.string())),
    )
    columns, filled = [], pa.scalar(False)
    for name, column in zip(names, table.columns, strict=True):
        if name:
            text = pc.utf8_trim_whitespace(column)
            has_text = pc.not_equal(text, "")
            columns.append(pc.if_else(has_text, text, None))
            filled = pc.or_(filled, has_text)
    return pa.table(columns, names=[name for name in names if name]).filter(filled)


def _skip_if_not_data(row: pyarrow.csv.InvalidRow) -> str:
    text = row.text.strip(f"{_DELIMITERS} \r\n\x1a")
    return "skip" if not text or text.startswith("#") else "error"
