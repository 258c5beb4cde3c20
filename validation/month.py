"""One month of a release, read once from its netCDF file and shared by all checks."""

from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from platmag.arrays import Bools, Floats, Times
from platmag.errors import InputError
from platmag.product.schema import LOW_LATITUDE, TIME, Split
from platmag.validation.subject import Subject

REFERENCE_PARTS = ("B_COR_NEC", "B_LIT_NEC", "B_EXT_NEC")


class Month:
    def __init__(self, subject: Subject, start: np.datetime64) -> None:
        self.start = start
        self.name = str(start)
        self.file = subject.manifest.netcdf_path(start)
        self._path = subject.release / self.file

    @cached_property
    def dataset(self) -> xr.Dataset:
        """The file as a user of the catalog gets it."""
        try:
            return xr.load_dataset(self._path, engine="h5netcdf")
        except (OSError, ValueError) as error:
            cause = "cannot be read as netCDF" if self._path.exists() else "is missing"
            raise InputError(f"{self.file} {cause}.") from error

    def __getitem__(self, variable: str) -> NDArray[Any]:
        if variable not in self.dataset.variables:
            raise InputError(f"{self.file} has no variable {variable}.")
        return self.dataset.variables[variable].values

    @cached_property
    def time(self) -> Times:
        if self[TIME].dtype.kind != "M" or not len(self[TIME]):
            raise InputError(f"{self.file} holds no times in {TIME}.")
        return self[TIME].astype("M8[ms]")

    @cached_property
    def residual_nec(self) -> Floats:
        """The calibrated field minus the reference field, in nT."""
        residual: Floats = self["B_NEC"] - sum(self[part] for part in REFERENCE_PARTS)
        return residual

    @cached_property
    def is_good(self) -> Bools:
        good: Bools = (self["B_FLAG"] == 0) & (self["NaN_FLAG"] == 0)
        return good

    @cached_property
    def is_low_latitude(self) -> Bools:
        """Also true where the latitude is NaN, which must not hide a row from a limit."""
        low: Bools = ~(np.abs(self["QDLatitude"]) >= LOW_LATITUDE)
        return low

    def good_rows(self, split: Split) -> Bools:
        rows: Bools = self.is_good & (self["SPLIT"] == split)
        return rows

    def judged_rows(self, split: Split) -> Bools:
        """The rows of a split to which limits apply: good, and at low latitude."""
        return self.good_rows(split) & self.is_low_latitude
