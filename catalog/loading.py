"""Load a time range of a published version, fetching only the months that it touches."""

import warnings
from datetime import date
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from platmag.catalog.cache import checked_copy
from platmag.catalog.catalog_file import JOIN_MONTHS
from platmag.catalog.checksums import listed_checksums
from platmag.catalog.front import read_contents
from platmag.catalog.listing import Listing
from platmag.catalog.stores import source_at, using
from platmag.catalog.stores.access import Access
from platmag.errors import InputError
from platmag.product.monthly import MonthlyFile
from platmag.product.schema import TIME
from platmag.progress import steps

Moment: TypeAlias = str | date | np.datetime64

_EARLIEST, _LATEST = np.array(["1900", "2200"], "M8[us]")
_EXTENT_ATTRIBUTES = ("time_coverage_", "geospatial_", "id")  # Of a file, not of a selection.


def load(
    archive: str | Path,
    name: str,
    version: str | None,
    span: tuple[Moment | None, Moment | None],
    zero_flags: list[str],
    access: Access,
) -> xr.Dataset:
    """The rows from the span's start up to its end in which each of `zero_flags` is 0."""
    start, end = _utc(span[0], "start", _EARLIEST), _utc(span[1], "end", _LATEST)
    if start >= end:
        raise InputError("`start` must come before `end`, which is not itself included.")
    source = source_at(archive, access)
    with using(source, "read"):
        listing = read_contents(source).pick(name, version, source.location)
        if listing.withdrawn:
            warnings.warn(f"{listing.entry} was withdrawn: {listing.withdrawn}", stacklevel=3)
        names, hashes = _files_within(listing, start, end), listed_checksums(source, listing)
        months = [
            _rows(checked_copy(source, f"{listing.folder}/{n}", hashes[n]), start, end, zero_flags)
            for n in steps(names, f"Loading {listing.entry}")
        ]
    data: xr.Dataset = xr.concat(months, TIME, **JOIN_MONTHS)
    data.attrs = {k: v for k, v in data.attrs.items() if not k.startswith(_EXTENT_ATTRIBUTES)}
    return data


def _utc(moment: Moment | None, role: str, default: np.datetime64) -> np.datetime64:
    if moment is None:
        return default
    if isinstance(moment, str | date | np.datetime64):  # pandas reads a number as nanoseconds.
        time = pd.to_datetime(moment, format="ISO8601", utc=True, errors="coerce")
        if not pd.isna(time):
            return np.datetime64(time.tz_localize(None).to_pydatetime(), "us")
    raise InputError(f"`{role}` is {moment!r}. Write a time such as '2010-04-05T08:30'.")


def _files_within(listing: Listing, start: np.datetime64, end: np.datetime64) -> list[str]:
    first, last = (np.datetime64(time.removesuffix("Z")) for time in (listing.start, listing.end))
    names = [
        name
        for month, name in listing.months.items()
        if np.datetime64(month) < end and start < np.datetime64(month) + 1
    ]
    if not names or end <= first or last < start:
        raise InputError(
            f"{listing.entry} has no data in that time range. It spans {listing.start} to "
            f"{listing.end}, with data in {len(listing.months)} months."
        )
    return names


def _rows(
    path: Path, start: np.datetime64, end: np.datetime64, zero_flags: list[str]
) -> xr.Dataset:
    month = MonthlyFile(path).between(start, end)
    keep = np.ones(month.sizes[TIME], bool)
    for flag in zero_flags:
        keep &= month[flag].values == 0
    return month.isel({TIME: keep})
