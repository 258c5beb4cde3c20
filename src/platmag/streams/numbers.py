"""Numbers that were written as text."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from platmag.arrays import Bools, Floats, Ints
from platmag.errors import InputError

NO_VALUE = r"(?i)^(|-+|\?|na[nt]|n/?a|<na>|#n/a|#[a-z/0]+[!?]|null|none|missing)$"

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|nan|inf|infinity)$"
_FILL_MAGNITUDE = 1e30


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
    word = pc.invert(pc.or_(number, pc.match_substring_regex(text, NO_VALUE)))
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


def without_fill(values: Floats, fill_values: Collection[float]) -> Floats:
    fill = (values >= _FILL_MAGNITUDE) | (values <= -_FILL_MAGNITUDE)
    for value in fill_values:
        fill |= (values == value) | (values == float(np.float32(value)))
    return np.where(fill, np.nan, values) if fill.any() else values
