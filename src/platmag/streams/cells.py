"""Split a text file's lines into cells of trimmed text, null where empty."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

DELIMITERS = ",;\t|"
BLANKS = " "
BLOCK_BYTES = 2**22
_DATE_AND_TIME = r"(\d[-/.]\w+[-/.]\d+) +(\d\d?:\d\d)"
_UNUSED = "\x1f"


def read_cells(path: Path, skipped: int, delimiter: str, names: list[str]) -> pa.Table:
    """Without empty rows and unnamed columns. Raises ArrowInvalid for a line that does not fit."""
    split = _split_at_blanks(path, skipped, len(names)) if delimiter == BLANKS else None
    columns, filled = [], pa.scalar(False)
    for name, column in zip(
        names, split or _split(path, skipped, delimiter, len(names)), strict=True
    ):
        if name:
            text = pc.utf8_trim_whitespace(column)
            has_text = pc.not_equal(text, "")
            columns.append(pc.if_else(has_text, text, None))
            filled = pc.or_(filled, has_text)
    return pa.table(columns, names=[name for name in names if name]).filter(filled)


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
    return list(table.columns)


def _skip_if_not_data(row: pyarrow.csv.InvalidRow) -> str:
    text = row.text.strip(f"{DELIMITERS} \r\n\x1a")
    return "skip" if not text or text.startswith("#") else "error"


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
