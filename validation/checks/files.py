"""`files`: the files are those of the manifest, and CDF and netCDF hold the same numbers."""

from typing import get_args

import numpy as np

from platmag.errors import PlatmagError
from platmag.product.integrity import file_problems
from platmag.product.schema import TIME, VARIABLES, FileKind
from platmag.streams.cdf.reader import read_records
from platmag.streams.cdf.series import CDF_EPOCH_ZERO
from platmag.times import periods
from platmag.validation.judging.check import Check
from platmag.validation.reading.month import ReleaseMonth
from platmag.validation.reading.subject import Subject

_DOCUMENTS = {"README.txt", "feature_list.csv"}
_DATA_FOLDERS = ("calcorr/", "chaos/", "netcdf/")


class FilesCheck(Check):
    def __init__(self, subject: Subject) -> None:
        super().__init__(subject)
        self._manifest = subject.manifest
        self._listed = self.limit("wrong_files", "the number of wrong files")
        self._days = self.limit("wrong_days", "the number of days with other rows than declared")
        self._daily = self.limit("cdf_differences", "the number of CDF files unlike the netCDF")

    def observe(self, month: ReleaseMonth) -> None:
        days = dict(periods(month.time, "D"))
        found = {day: rows.stop - rows.start for day, rows in days.items()}
        declared = {day: n.written for day, n in self.subject.declared_days[month.start].items()}
        wrong_days = [
            f"{day} has {found.get(day, 0)} rows, not {declared.get(day, 0)}"
            for day in sorted(found | declared)
            if found.get(day, 0) != declared.get(day, 0)
        ]
        self._days.record_problems(month.name, wrong_days)
        differences = [
            difference
            for day, rows in days.items()
            for kind in get_args(FileKind)
            if (difference := self._difference(month, kind, day, rows))
        ]
        self._daily.record_problems(month.name, differences)

    def _difference(
        self, month: ReleaseMonth, kind: FileKind, day: np.datetime64, rows: slice
    ) -> str:
        name = self._manifest.cdf_path(kind, day)
        expected = {each.name: month[each.name][rows] for each in VARIABLES if kind in each.files}
        expected[TIME] = (month.time[rows] - CDF_EPOCH_ZERO).astype(np.float64)
        try:
            found = read_records(self.subject.release / name, list(expected))
        except PlatmagError:
            raise
        except Exception:  # a damaged file raises many kinds
            return f"{name} is missing, damaged or lacks a variable"
        differing = [
            key
            for key, values in expected.items()
            if not np.array_equal(found[key].values, values, equal_nan=True)
        ]
        return f"{name} differs in {', '.join(differing)}" if differing else ""

    def conclude(self) -> str:
        manifest = self._manifest
        needed = _DOCUMENTS | {manifest.netcdf_path(month) for month in self.subject.written_months}
        needed |= {
            manifest.cdf_path(kind, np.datetime64(day))
            for day, counts in manifest.days.items()
            for kind in get_args(FileKind)
            if counts.written
        }
        listed = set(manifest.files)
        problems = file_problems(self.subject.release, manifest)
        problems += [f"the manifest does not list {name}" for name in sorted(needed - listed)]
        problems += [
            f"{name} belongs to no day of the manifest"
            for name in sorted(listed - needed)
            if name.startswith(_DATA_FOLDERS)
        ]
        self._listed.record_problems("release", problems)
        self.values["files"] = len(listed)
        return f"{len(listed):,} files match the manifest; CDF and netCDF agree."
