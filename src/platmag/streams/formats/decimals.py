"""Decimal commas and thousands separators in a text table."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from platmag.errors import InputError
from platmag.streams.numbers import NO_VALUE, is_text

DecimalMark = Literal[".", ","]

_SEPARATORS = " '\u00a0\u202f"
_SIGN, _EXPONENT = "^[-+\u2212]?", "([eE][-+\u2212]?\\d+)?$"
_LIKE_A_NUMBER = rf"{_SIGN}[\d.,{_SEPARATORS}]+{_EXPONENT}"
_DECIMAL = {mark: rf"{_SIGN}\d*[{mark}]\d+{_EXPONENT}" for mark in ".,"}
_GROUPED = {
    mark: rf"{_SIGN}[1-9]\d{{0,2}}([{other}{_SEPARATORS}]\d{{3}})+([{mark}]\d*)?$"
    for mark, other in ((".", ","), (",", "."))
}


def with_decimal_points(
    cells: pa.Table, path: Path, mark: DecimalMark | None, keep: Collection[str]
) -> pa.Table:
    """Turn a text table's columns into numbers where they hold nothing else, `keep` aside."""
    names, columns = cells.column_names, cells.columns
    positions = [position for position, name in enumerate(names) if name not in keep]
    plain = {position: _cast_if_numbers(columns[position]) for position in positions}
    texts = filter(is_text, plain.values())
    if mark or not any(_count(column, ",") and _is_numeric(column) for column in texts):
        marks = [mark or "."] * len(positions)
    else:
        marks = _decimal_marks(cells.select(positions), path)
    for position, own in zip(positions, marks, strict=True):
        if own == "," or is_text(plain[position]):
            plain[position] = _cast_if_numbers(_respell(columns[position], own))
        columns[position] = plain[position]
    return pa.table(columns, names=names)


def _cast_if_numbers(column: pa.ChunkedArray) -> pa.ChunkedArray:
    with suppress(pa.ArrowInvalid):
        return column.cast(pa.float64())
    return column


def _count(column: pa.ChunkedArray, pattern: str) -> int:
    return int(pc.sum(pc.match_substring_regex(column, pattern), min_count=0).as_py())


def _is_numeric(column: pa.ChunkedArray) -> bool:
    values = len(column) - column.null_count - _count(column, NO_VALUE)
    return bool(2 * _count(column, _LIKE_A_NUMBER) > values)


def _decimal_marks(cells: pa.Table, path: Path) -> list[DecimalMark]:
    """The mark that each column proves, or else the one that the other columns agree on."""
    evidence = [_evidence(column) if _is_numeric(column) else {} for column in cells.columns]
    # A column with the odd "1,2" may hold lists, so it speaks for itself alone.
    in_file = {
        mark
        for column, found in zip(cells.columns, evidence, strict=True)
        for mark in found
        if mark == "." or (mark == "," and 2 * _count(column, ",") > len(column))
    }
    marks: list[DecimalMark] = []
    for name, found in zip(cells.column_names, evidence, strict=True):
        possible = {mark for mark in found if mark} or in_file
        if found and len(possible) != 1:
            examples = " and ".join(f"'{cell}'" for cell in found.values())
            raise InputError(
                f"{path}: '{name}' holds {examples}, and the file leaves it open whether points "
                "and commas mark decimals or thousands. Correct that, or add "
                'decimal = "," or decimal = "." to this stream\'s table in the mission file.'
            )
        marks.append("," if possible == {","} else ".")
    return marks


def _evidence(column: pa.ChunkedArray) -> dict[DecimalMark | None, str]:
    """A cell that proves each mark. Under None is one such as 1,234, which proves neither."""
    cells = column.filter(pc.match_substring_regex(column, "[.,]"))
    point, comma = (pc.match_substring_regex(cells, f"{_DECIMAL[m]}|{_GROUPED[m]}") for m in ".,")
    kinds: dict[DecimalMark | None, pa.ChunkedArray] = {
        ".": pc.and_not(point, comma),
        ",": pc.and_not(comma, point),
        None: pc.and_(point, comma),
    }
    return {mark: cell.as_py() for mark, rows in kinds.items() for cell in cells.filter(rows)[:1]}


def _respell(column: pa.ChunkedArray, mark: DecimalMark) -> pa.ChunkedArray:
    text = pc.replace_substring(column, "\u2212", "-")
    grouped = pc.match_substring_regex(text, _GROUPED[mark])
    if pc.any(grouped).as_py():
        text = pc.if_else(grouped, pc.replace_substring_regex(text, rf"[^-+\d{mark}]", ""), text)
    if mark == ",":
        decimal = pc.match_substring_regex(text, _DECIMAL[mark])
        text = pc.if_else(decimal, pc.replace_substring(text, ",", "."), text)
    return text
