"""`catalog.yaml`: an Intake version 2 catalog, which readers open without platmag."""

import re
from collections.abc import Iterable
from typing import Any

import yaml
from pydantic import ValidationError

from platmag.catalog.listing import Listing
from platmag.errors import RefusedError
from platmag.product.schema import TIME

CATALOG_NAME = "catalog.yaml"

_FORMAT_KEY, _FORMAT = "platmag_archive_format", 1
_HEADER = "# Written by platmag. Open it with intake.open_catalog, and do not edit it.\n"
_JOIN_MONTHS = {
    "combine": "nested",
    "concat_dim": TIME,
    "data_vars": "minimal",
    "coords": "minimal",
    "compat": "override",
    "join": "exact",
    "combine_attrs": "drop_conflicts",  # The first month's time span is not the whole's.
}


def catalog_bytes(listings: Iterable[Listing]) -> bytes:
    text = yaml.safe_dump(_document(listings), sort_keys=False, width=100)
    return (_HEADER + text).encode()


def read_listings(content: bytes, where: str) -> list[Listing]:
    """The versions in a catalog. One that could not be rewritten without loss is refused."""
    try:
        document = yaml.safe_load(content)
        found_format = document["metadata"][_FORMAT_KEY]
    except (yaml.YAMLError, LookupError, TypeError, ValueError):
        raise RefusedError(
            f"{where} is not a catalog that platmag wrote, so it is left as it is. "
            "Publish to another folder, or move that file away."
        ) from None
    if found_format != _FORMAT:
        raise RefusedError(f"{where} was written by a newer platmag. Upgrade platmag.")
    edited = RefusedError(
        f"{where} was edited, or written by a newer platmag, so it is left as it is. Upgrade "
        "platmag, undo the edit, or move the file away and publish each version again."
    )
    try:
        listings = [Listing.model_validate(e["metadata"]) for e in document["entries"].values()]
    except (ValidationError, LookupError, TypeError, AttributeError):
        raise edited from None
    if _names(document) != _names(_document(listings)):
        raise edited
    return listings


def _names(document: dict[str, Any]) -> dict[str, Any]:
    """What is compared to find edits. Reader arguments may differ between platmag versions."""
    return {key: set(part) if isinstance(part, dict) else part for key, part in document.items()}


def _document(listings: Iterable[Listing]) -> dict[str, Any]:
    ordered = sorted(listings, key=lambda listing: (listing.name, listing.version))
    newest = {listing.name: listing.entry for listing in ordered}
    pinned = {listing.entry: listing.entry for listing in ordered}
    return {
        "version": 2,
        "metadata": {_FORMAT_KEY: _FORMAT},
        "aliases": dict(sorted((newest | pinned).items())),
        "entries": {listing.entry: _reader(listing) for listing in ordered},
        "data": {_data_key(listing): _data(listing) for listing in ordered},
        "user_parameters": {},
    }


def _data_key(listing: Listing) -> str:
    return f"{listing.entry}-files"  # No mission's name has a hyphen.


def _reader(listing: Listing) -> dict[str, Any]:
    return {
        "reader": "intake.readers.readers:XArrayDatasetReader",
        "output_instance": "xarray:Dataset",
        "kwargs": {
            "data": f"{{data({_data_key(listing)})}}",
            "engine": "h5netcdf",
            "open_local": True,
            "chunks": {},
            **(_JOIN_MONTHS if len(listing.files) > 1 else {}),
        },
        "metadata": _inert(listing.model_dump()),
        "user_parameters": {},
    }


def _data(listing: Listing) -> dict[str, Any]:
    """Named files, fetched whole: a server needs neither listings nor range requests."""
    urls = [f"simplecache::{{CATALOG_DIR}}/{listing.folder}/{name}" for name in listing.files]
    return {
        "datatype": "intake.readers.datatypes:HDF5",
        "kwargs": {
            # Intake does not fetch a list of one.
            "url": urls if len(urls) > 1 else urls[0],
            # fsspec keeps a cache for each set of options. With the hash among them, an archive
            # that was made anew at the same address is not answered from the old one's files.
            "storage_options": {"simplecache": {"manifest_sha256": listing.manifest_sha256}},
        },
        "metadata": {},
        "user_parameters": {},
    }


def _inert(value: Any) -> Any:
    """Intake fills no templates in metadata, but does follow text that starts with `data(`."""
    if isinstance(value, dict):
        return {key: _inert(item) for key, item in value.items()}
    return f" {value}" if isinstance(value, str) and re.match(r"\{?data\(", value) else value
