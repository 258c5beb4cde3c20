"""A release's monthly netCDF file, for the gate, the studies and `platmag.open`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from platmag.arrays import Times
from platmag.errors import InputError
from platmag.product.schema import TIME
from platmag.threads import NETCDF_LOCK

REFERENCE_PARTS = ("B_COR_NEC", "B_LIT_NEC", "B_EXT_NEC")


class MonthlyFile:
    def __init__(self, path: Path, name: str | None = None) -> None:
        """Messages call it `name`, or else by its path."""
        self._path, self.file = path, name or str(path)

    @cached_property
    def dataset(self) -> xr.Dataset:
        with self._opened() as file:
            return file.load()

    def between(self, start: np.datetime64, end: np.datetime64) -> xr.Dataset:
        """Reads only the rows from start up to end."""
        with self._opened() as file:
            first, last = np.searchsorted(file[TIME].values.astype("M8[us]"), [start, end])
            return file.isel({TIME: slice(first, last)}).load()

    def __getitem__(self, variable: str) -> NDArray[Any]:
        if variable not in self.dataset.variables:
            raise self._error(f"has no variable {variable}")
        return self.dataset.variables[variable].values

    @cached_property
    def time(self) -> Times:
        if self[TIME].dtype.kind != "M" or not len(self[TIME]):
            raise self._error(f"holds no times in {TIME}")
        return self[TIME].astype("M8[ms]")

    @contextmanager
    def _opened(self) -> Iterator[xr.Dataset]:
        """With the engine that catalogs name, which is not the one that wrote the file."""
        try:
            with NETCDF_LOCK, xr.open_dataset(self._path, engine="h5netcdf") as file:
                yield file
        except MemoryError:
            raise
        except Exception as error:  # a damaged file raises many kinds
            cause = "cannot be read as netCDF" if self._path.exists() else "is missing"
            raise self._error(cause) from error

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.file} {cause}. Restore the file, or build the release again.")
