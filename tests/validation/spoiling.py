"""Change a copy of a release, and write it back with files and manifest that agree."""

import shutil
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import xarray as xr
from scipy.spatial.transform import Rotation

from platmag.producer.release.files import write_month
from platmag.producer.release.finish import finish_release
from platmag.product.manifest import RowCounts, read_manifest
from platmag.product.schema import TIME, VARIABLES
from platmag.times import periods
from platmag.validation import validate
from platmag.validation.checks import CHECKS


class Rows(dict):
    """Every variable of a release, by name, over all months."""

    @classmethod
    def of(cls, release):
        months = [xr.load_dataset(path, engine="h5netcdf") for path in netcdf_files(release)]
        names = [TIME, *(variable.name for variable in VARIABLES)]
        return cls({name: np.concatenate([each[name] for each in months]) for name in names})

    @property
    def reference(self):
        return self["B_COR_NEC"] + self["B_LIT_NEC"] + self["B_EXT_NEC"]

    @property
    def residual(self):
        return self["B_NEC"] - self.reference

    @property
    def last_month(self):
        return self[TIME].astype("M8[M]") == self[TIME][-1].astype("M8[M]")

    @property
    def day(self):
        return self[TIME].astype("M8[D]")

    def set_residual(self, residual):
        self["B_NEC"] = self.reference + residual
        self["B_MAG"] = Rotation.from_quat(self["q_FGM_NEC"]).apply(self["B_NEC"], inverse=True)

    def flag(self, rows, bit):
        self["B_FLAG"][rows] |= bit
        self["SPLIT"][rows] = 0

    def keep(self, rows):
        self.update({name: values[rows] for name, values in self.items()})


def netcdf_files(release):
    return sorted((release / "netcdf").iterdir())


def rewrite(release, rows):
    """Replace the data files. The manifest then accounts for the rows as if they were the input."""
    manifest = read_manifest(release)
    for folder in ("netcdf", "calcorr", "chaos"):
        shutil.rmtree(release / folder)
    time = rows[TIME].astype("M8[ms]")
    for _, month in periods(time, "M"):
        write_month(release, manifest, time[month], {name: rows[name][month] for name in rows})
    days = {}
    for day, part in periods(time, "D"):
        left_out = manifest.days[day.item()].left_out if day.item() in manifest.days else {}
        days[day.item()] = _counts(part.stop - part.start, left_out)
    total = _counts(len(time), manifest.rows.left_out)
    finish_release(release, manifest.model_copy(update={"days": days, "rows": total}))


def rehash(release):
    finish_release(release, read_manifest(release))


def _counts(written, left_out):
    return RowCounts(input=written + sum(left_out.values()), written=written, left_out=left_out)


def run_only(names, mission, release):
    """The gate with only these checks, and no page: far quicker."""
    with patch.dict(CHECKS, {name: CHECKS[name] for name in names}, clear=True):
        return validate(mission, release, page=False)


def with_table(mission, table, **changes):
    """The mission, with other keys in one of its tables."""
    old = getattr(mission.settings, table)
    new = type(old).model_validate(dict(old) | changes)
    return replace(mission, settings=mission.settings.model_copy(update={table: new}))
