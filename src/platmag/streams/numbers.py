"""Numbers that were written as text."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from platmag.arrays import Bools, Floats, Ints
from platmag.errors import InputError

DecimalMark = Literal[".", ","]

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)$"
_NO_VALUE = r"(?i)^(|-+|\?|n/?a|#n/a|#[a-z/0]+[!?]|null|none|missing)$"
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}([{separators}]\d{{3}})+({mark}\d*)?$"
_GROUPED_BY_POINTS = _GROUPED.format(separators=". '\u00a0\u202f", mark=",")
_GROUPED_BY_COMMAS = _GROUPED.format(separators=", '\u00a0\u202f", mark=r"\.")
_DECIMAL_COMMA = r"^[-+]?\d*,\d+([eE][-+]?\d+)?$"


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def is_numeric(column: pa.ChunkedArray) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)
    return pa.types.is_null(column.type) or any(kind(column.type) for kind in kinds)


def spellings(column: pa.ChunkedArray) -> tuple[pa.Array, Ints]:
    """A text column's distinct cells, trimmed and with "" last, and each row's place among them."""
    if not len(column):
        return pa.array([""]), np.empty(0, int)
    encoded = column.dictionary_encode().unify_dictionaries()
    distinct = pc.utf8_trim_whitespace(encoded.chunk(0).dictionary).cast(pa.string())
    places = pa.chunked_array([chunk.indices for chunk in encoded.chunks]).fill_null(len(distinct))
    return pa.concat_arrays([distinct, pa.array([""])]), places.to_numpy()


def read_numbers(text: pa.Array) -> tuple[Floats, Bools]:
    """The numbers in trimmed cells, NaN elsewhere, and which cells hold some other text."""
    number = pc.match_substring_regex(text, _NUMBER)
    word = pc.invert(pc.or_(number, pc.match_substring_regex(text, _NO_VALUE)))
    values = pc.if_else(number, text, None).cast(pa.float64())
    return values.to_numpy(zero_copy_only=False), word.to_numpy(zero_copy_only=False)


def as_floats(column: pa.ChunkedArray) -> Floats:
    """Of a numeric column; NaN where it has none."""
    return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(), float)


def required_floats(column: pa.ChunkedArray, path: Path, name: str) -> Floats:
    """The numbers of a column that may hold nothing else."""
    if not (is_numeric(column) or is_text(column)):
        raise InputError(f"{path}: '{name}' holds {column.type}. Name a column of numbers.")
    if is_numeric(column):
        return as_floats(column)
    distinct, places = spellings(column)
    values, is_word = read_numbers(distinct)
    if len(words := distinct.filter(is_word)):
        raise InputError(
            f"{path}: '{name}' holds '{words[0].as_py()[:40]}', which is not a number. "
            "Correct or empty that cell, or name a column of numbers."
        )
    return values[places]


def with_decimal_points(
    cells: pa.Table, path: Path, mark: DecimalMark | None, keep: Collection[str]
) -> pa.Table:
    """Turn a text table's columns into numbers where they hold nothing else, `keep` aside."""
    names, columns = cells.column_names, cells.columns
    positions = [position for position, name in enumerate(names) if name not in keep]
    plain = {position: _cast_if_numbers(columns[position]) for position in positions}
    mark = mark or _decimal_mark([column for column in plain.values() if is_text(column)], path)
    for position in positions:
        if mark == "," or is_text(plain[position]):
            plain[position] = _cast_if_numbers(_respell(columns[position], mark))
        columns[position] = plain[position]
    return pa.table(columns, names=names)


def _cast_if_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    with suppress(pa.ArrowInvalid):
        return column.cast(pa.float64())
    return column


def _decimal_mark(columns: list[pa.ChunkedArray], path: Path) -> DecimalMark:
    """The mark that some cell proves. "1,234" alone proves neither."""
    unclear = None
    for column in columns:
        cells = column.filter(pc.match_substring(column, ","))
        as_groups = pc.match_substring_regex(cells, _GROUPED_BY_COMMAS)
        as_decimal = pc.match_substring_regex(cells, f"{_DECIMAL_COMMA}|{_GROUPED_BY_POINTS}")
        if pc.any(pc.and_not(as_decimal, as_groups)).as_py():
            return ","
        if pc.any(pc.and_not(as_groups, as_decimal)).as_py():
            return "."
        unclear = unclear or next(iter(cells.filter(as_groups)[:1].to_pylist()), None)
    if unclear:
        raise InputError(
            f"{path}: the comma in '{unclear}' may mark decimals or thousands. "
            'Add decimal = "," or decimal = "." to this stream\'s table in the mission file.'
        )
    return "."


def _respell(column: pa.ChunkedArray, mark: DecimalMark) -> pa.ChunkedArray:
    text = pc.replace_substring(column, "\u2212", "-")
    grouped = pc.match_substring_regex(
        text, _GROUPED_BY_POINTS if mark == "," else _GROUPED_BY_COMMAS
    )
    if pc.any(grouped).as_py():
        text = pc.if_else(grouped, pc.replace_substring_regex(text, rf"[^-+\d{mark}]", ""), text)
    if mark == ",":
        decimal = pc.match_substring_regex(text, _DECIMAL_COMMA)
        text = pc.if_else(decimal, pc.replace_substring(text, ",", "."), text)
    return text
