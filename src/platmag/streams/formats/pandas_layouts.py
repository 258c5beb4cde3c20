"""Where pandas puts a table's columns in an HDF5 file, in its fixed and its table layout."""

from dataclasses import dataclass

import h5py
import numpy as np

from platmag.streams.formats.pickled import listed_values, value_after

_PICKLED_NONE = "N."


@dataclass(frozen=True)
class ColumnBlock:
    """Columns of one type that are stored together."""

    dataset: str
    field: str | None
    """Of the table layout's records."""
    names: list[str]
    kind: str
    """As pandas names the type, such as datetime64[us]."""
    no_text: str = "nan"
    categories: tuple[str, ...] | None = None


def blocks_of(group: h5py.Group) -> tuple[list[ColumnBlock], int]:
    """The index and the columns, and the number of rows."""
    if "table" in group:
        return _table_blocks(group), len(group["table"])
    blocks = []
    for number in range(group.attrs["nblocks"]):
        values, names = group[f"block{number}_values"], _texts(group[f"block{number}_items"][:])
        blocks.append(ColumnBlock(values.name, None, names, text_attribute(values, "value_type")))
    index = group.get("axis1")
    if index is None:  # an index of several levels
        return blocks, len(group["axis1_label0"])
    is_empty = "shape" in index.attrs  # pandas stores a stand-in for an array with no rows
    return [_index(index), *blocks], 0 if is_empty else len(index)


def text_attribute(node: h5py.HLObject, name: str) -> str:
    value = node.attrs.get(name)
    text = value.decode(errors="replace") if isinstance(value, bytes) else ""
    return "" if text == _PICKLED_NONE else text


def _index(index: h5py.Dataset) -> ColumnBlock:
    name = text_attribute(index, "name") or "index"
    return ColumnBlock(index.name, None, [name], text_attribute(index, "kind"))


def _table_blocks(group: h5py.Group) -> list[ColumnBlock]:
    table = group["table"]
    index_name = value_after(bytes(group.attrs["info"]), "index_name") or "index"
    blocks = [ColumnBlock(table.name, "index", [index_name], text_attribute(table, "index_kind"))]
    no_text = text_attribute(group, "nan_rep") or "nan"
    for field in table.dtype.names[1:]:
        names = [str(name) for name in listed_values(bytes(table.attrs[f"{field}_kind"])) or []]
        categories = None
        if text_attribute(table, f"{field}_meta") == "category":
            categories = tuple(_texts(group[f"meta/{field}/meta/table"]["values"]))
        kind = text_attribute(table, f"{field}_dtype")
        blocks.append(ColumnBlock(table.name, field, names, kind, no_text, categories))
    return blocks


def _texts(values: np.ndarray) -> list[str]:
    if values.dtype == object:
        return [str(value) for value in listed_values(values[0].tobytes()) or []]
    return [each.decode() if isinstance(each, bytes) else str(each) for each in values.tolist()]
