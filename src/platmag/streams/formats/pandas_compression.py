"""The compressions of pandas HDF5. h5py has zlib, and hdf5plugin all the others but LZO."""

from importlib import import_module
from pathlib import Path

import h5py

from platmag.errors import InputError
from platmag.extras import require_extra

# By their registered filter numbers.
_LZO = 305
_IN_PLUGIN = {307: "bzip2", 32001: "blosc", 32026: "blosc2"}


def load_compressions(path: Path, table: h5py.Group) -> None:
    """Make the table's compressions known to h5py, or say why it cannot be read."""
    filters: set[int] = set()

    def note(_: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset):
            storage = node.id.get_create_plist()
            filters.update(storage.get_filter(i)[0] for i in range(storage.get_nfilters()))

    table.visititems(note)
    if _LZO in filters:
        raise InputError(f'{path}: cannot read LZO compression. Save it with complib="zlib".')
    if names := [name for number, name in _IN_PLUGIN.items() if number in filters]:
        require_extra("hdf5", f"{path}: its {names[0]} compression")
        import_module("hdf5plugin")  # which registers them
