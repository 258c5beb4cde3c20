"""`catalog.yaml`: an Intake version 2 catalog, which readers open without platmag."""

import re
from typing import Any

import yaml
from pydantic import ValidationError

from platmag.catalog.listing import Contents, Listing
from platmag.errors import RefusedError
from platmag.product.schema import TIME

JOIN_MONTHS: dict[str, Any] = {
    "data_vars": "minimal",
    "coords": "minimal",
    "compat": "override",
    "join": "exact",
    "combine_attrs": "drop_conflicts",  # The first month's time span is not the whole's.
}

_FORMAT_KEY, _FORMAT = "platmag_archive_format", 1
_HEADER = "# Written by platmag. Open it with intake.open_catalog, and do not edit it.\n"


def catalog_bytes(contents: Contents) -> bytes:
    text = yaml.safe_dump(_document(contents), sort_keys=False, width=100)
    return (_HEADER + text).encode()


def parse_catalog(content: bytes, where: str) -> Contents:
    """A catalog that could not be rewritten without loss is refused."""
    try:
        document = yaml.safe_load(content)
        about = dict(document["metadata"])
        found_format = about.pop(_FORMAT_KEY)
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise RefusedError(
            f"{where} is damaged, or not a catalog that platmag wrote, so it is left as it is. "
            "Restore it, move it away, or use another folder."
        ) from None
    if found_format != _FORMAT:
        raise RefusedError(f"{where} was written by a newer platmag. Upgrade platmag.")
    try:
        pinned = [entry for name, entry in document["entries"].items() if "-" not in name]
        contents = Contents.model_validate(about | {"listings": [e["metadata"] for e in pinned]})
        if _outline(document) == _outline(_document(contents)):
            return contents
    except (ValidationError, LookupError, TypeError, AttributeError):
        pass
    raise RefusedError(
        f"{where} was edited, or written by a newer platmag, so it is left as it is. Upgrade "
        "platmag, undo the edit, or move the file away and publish each version again."
    )


def _outline(document: dict[str, Any]) -> dict[str, Any]:
    """Which name leads to which files. Reader arguments may differ between platmag versions."""
    return document | {
        "entries": {name: entry["kwargs"]["data"] for name, entry in document["entries"].items()},
        "data": {
            name: (data["kwargs"]["storage_options"]["dir"], data["kwargs"]["url"])
            for name, data in document["data"].items()
        },
    }


def _document(contents: Contents) -> dict[str, Any]:
    """Only aliases are listed to readers. A hyphen marks the other names: no mission's has one."""
    names = {listing.entry: listing for listing in contents.listings} | contents.newest
    entries, data = {}, {}
    for name, listing in sorted(names.items()):
        if name == listing.entry:
            files, key = list(listing.months.values()), f"{name}-files"
            data[key] = _data(listing, files)
            entries[name] = _reader(key, listing.model_dump())
        about = listing.model_dump(include={"name", "version", "simulated", "withdrawn"})
        for month, file in listing.months.items():
            key = f"{listing.entry}_{month}-file"
            data[key] = _data(listing, [file])
            entries[f"{name}_{month}"] = _reader(key, about)
    return {
        "version": 2,
        "metadata": {
            _FORMAT_KEY: _FORMAT,
            **contents.model_dump(exclude={"listings"}, exclude_none=True),
        },
        "aliases": {name: listing.entry for name, listing in sorted(names.items())},
        "entries": entries,
        "data": data,
        "user_parameters": {},
    }


def _reader(data_key: str, metadata: dict[str, Any]) -> dict[str, Any]:
    return {
        "reader": "intake.readers.readers:XArrayDatasetReader",
        "output_instance": "xarray:Dataset",
        "kwargs": {
            "data": f"{{data({data_key})}}",
            "engine": "h5netcdf",
            "open_local": True,
            "chunks": {},
            "combine": "nested",
            "concat_dim": TIME,
            **JOIN_MONTHS,
        },
        "metadata": _inert(metadata),
        "user_parameters": {},
    }


def _data(listing: Listing, files: list[str]) -> dict[str, Any]:
    """Named files, fetched whole: a server needs neither listings nor range requests.

    Intake's CATALOG_DIR lacks the host of an FTP server. So the server comes from CATALOG_PATH,
    whose own path fsspec ignores at the end of a chain, and `dir` leads to the release's folder.
    """
    urls = [f"simplecache::dir://{name}::{{CATALOG_PATH}}" for name in files]
    return {
        "datatype": "intake.readers.datatypes:HDF5",
        "kwargs": {
            # Intake does not fetch a list of one. With a star, it treats one file as it does many.
            "url": urls if len(urls) > 1 else f"{urls[0]}*",
            "storage_options": {
                # fsspec keeps a cache for each set of options. With the hash among them, an
                # archive made anew at the same address is not answered from the old one's files.
                "simplecache": {"manifest_sha256": listing.manifest_sha256},
                "dir": {"path": f"{{CATALOG_DIR}}/{listing.folder}"},
            },
        },
        "metadata": {},
        "user_parameters": {},
    }


def _inert(value: Any) -> Any:
    """Intake fills no templates in metadata, but does follow text that starts with `data(`."""
    if isinstance(value, dict):
        return {key: _inert(item) for key, item in value.items()}
    return f" {value}" if isinstance(value, str) and re.match(r"\{?data\(", value) else value
