"""Split a text file's lines into cells of trimmed text, null where empty."""

import string
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from platmag.errors import InputError

DELIMITERS = ",;\t|"
BLANKS = " "
BLOCK_BYTES = 2**22
_DATE_AND_TIME = r"(\d[-/.]\w+[-/.]\d+) +(\d\d?:\d\d)"
_UNUSED = "\x1f"
# A quote stays in its cell if a blank stands before it.
_PADDING = f'{string.whitespace}\u00a0\u202f\u3000"'


def read_cells(path: Path, skipped: int, delimiter: str, names: list[str], width: int) -> pa.Table:
    """Without empty rows, repeated headers and unnamed columns. `width` is the cells in a row.

    Raises ArrowInvalid for a line that does not fit.
    """
    split = _split_at_blanks(path, skipped, width) if delimiter == BLANKS else None
    split = split or _split(path, skipped, delimiter, width)
    texts = [pc.utf8_trim(column, _PADDING) for column in split]
    if any(pc.any(pc.not_equal(text, "")).as_py() for text in texts[len(names) :]):
        raise pa.ArrowInvalid("a row has more values than the header has names")
    columns, filled, header = [], pa.scalar(False), pa.scalar(True)
    for name, text in zip(names, texts, strict=False):
        if name:
            has_text = pc.not_equal(text, "")
            columns.append(pc.if_else(has_text, text, None))
            filled = pc.or_(filled, has_text)
            header = pc.and_(header, pc.ends_with(text, name))  # after any # or byte order mark
    table = pa.table(columns, names=[name for name in names if name])
    return table.filter(pc.and_not(filled, header))


def _split(path: Path, skipped: int, delimiter: str, count: int) -> list[pa.ChunkedArray]:
    slots = [str(position) for position in range(count)]
    table = pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=slots, block_size=BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            quote_char=False if delimiter == _UNUSED else '"',
            invalid_row_handler=_skip_if_not_data,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(slots, pa.string())),
    )
    for column in table.columns if delimiter != _UNUSED else []:
        _refuse_open_quote(path, column, delimiter, count)
    return list(table.columns)


def _refuse_open_quote(path: Path, column: pa.ChunkedArray, delimiter: str, count: int) -> None:
    """A note may have several lines, but not a whole row's delimiters as well."""
    if (pc.max(pc.binary_length(column)).as_py() or 0) < count:
        return
    holds_a_row = pc.and_(
        pc.match_substring_regex(column, r"[\r\n]."),
        pc.greater_equal(pc.count_substring(column, delimiter), count - 1),
    )
    if (row := pc.index(holds_a_row, True).as_py()) >= 0:
        raise InputError(
            f"{path}: in row {row + 1:,} of the data, the quote before "
            f"{column[row].as_py()[:40]!r} takes in the rows below. Close or remove it."
        )


def _skip_if_not_data(row: pyarrow.csv.InvalidRow) -> str:
    text = row.text.strip(f"{DELIMITERS} \r\n\x1a")
    is_comment = text.startswith("#") and len(text.splitlines()) == 1  # more with an open quote
    return "skip" if not text or is_comment else "error"


def _split_at_blanks(path: Path, skipped: int, count: int) -> list[pa.ChunkedArray] | None:
    """At runs of blanks. None for a file with quotes, which is CSV with single blanks."""
    lines = pc.utf8_trim(_split(path, skipped, _UNUSED, 1)[0], " \t\x1a")
    lines = lines.filter(pc.and_not(pc.not_equal(lines, ""), pc.starts_with(lines, "#")))
    if pc.any(pc.match_substring(lines, '"')).as_py():
        return None
    too_long = len(lines) and len(lines[0].as_py().split()) > count
    if too_long:
        lines = pc.replace_substring_regex(lines, _DATE_AND_TIME, rf"\1{_UNUSED}\2")
    fields = pc.ascii_split_whitespace(lines)
    sizes = pc.list_value_length(fields).to_numpy()
    if (sizes != count).any():
        row = int(np.argmax(sizes != count))
        raise pa.ArrowInvalid(f"expected {count} values, got {sizes[row]}: {lines[row].as_py()}")
    columns = [pc.list_element(fields, position) for position in range(count)]
    return [pc.replace_substring(each, _UNUSED, " ") for each in columns] if too_long else columns
