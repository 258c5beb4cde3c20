"""The filter's inputs, a month at a time: releases, and the files of science satellites."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from platmag.arrays import Bools, Times
from platmag.errors import InputError
from platmag.product.manifest import MANIFEST_NAME, Manifest
from platmag.product.schema import QUIET_MAX_DST_NT
from platmag.progress import steps
from platmag.reference.rc_index import RcIndex, load_rc
from platmag.science.assimilate.observations import Platform, Values, values_of
from platmag.science.assimilate.priors import Priors
from platmag.science.products import Product, cdf_files, open_product
from platmag.streams.cdf.series import CdfSeries
from platmag.validation.reading.companion import CompanionFile, CompanionRows

_REMEDY = "Give releases, and CHAMP or Swarm CDF files or folders of them."
_QUIET_RC_CHANGE_NT = 3
_HALF_HOUR = np.timedelta64(30, "m")


class Satellites:
    def __init__(self, paths: list[Path], rc: Path | None) -> None:
        self.releases: dict[str, list[Product]] = {}
        """By mission, since a mission's releases share their calibration errors."""
        files: set[Path] = set()
        manifests: dict[Path, Manifest] = {}
        for path in dict.fromkeys(path.resolve() for path in paths):
            if (path / MANIFEST_NAME).exists():
                product = open_product(path)
                assert product.manifest
                manifests[path] = product.manifest
                self.releases.setdefault(product.manifest.name, []).append(product)
            elif found := cdf_files(path) if path.is_dir() else [path] * path.is_file():
                files.update(found)
            else:
                cause = "holds no release and no CDF file" if path.exists() else "does not exist"
                raise InputError(f"{path}: {cause}. {_REMEDY}")
        _refuse_overlap(manifests)
        self._files = [_science_file(path) for path in steps(sorted(files), "Listing files")]
        self._rc = load_rc(rc)
        products = [product for each in self.releases.values() for product in each]
        self.names = [each.name for each in products] + [each.path.name for each in self._files]
        self.simulated = any(each.simulated for each in products)
        self.simulated |= any(each.is_simulated for each in self._files)
        months = {month for each in products for month in each.months}
        ends = [np.datetime64(each.end, "ms") for each in manifests.values()]
        for file in self._files:
            if file.span is not None:
                ends.append(file.span[1])
                first, last = file.span.astype("M8[M]")
                months.update(np.arange(first, last + 1))
        self.months, self.end = sorted(months), max(ends, default=None)

    def read(
        self, month: np.datetime64, priors: Priors, step_s: float, platforms: list[str]
    ) -> Values | None:
        parts = list(self._parts(month, priors, step_s, platforms))
        if not parts:
            return None
        values = Values.merged(parts)
        _refuse_repeats(values)
        return values

    def _parts(
        self, month: np.datetime64, priors: Priors, step_s: float, platforms: list[str]
    ) -> Iterator[Values]:
        for mission, products in self.releases.items():
            for rows in (each.read(month) for each in products if month in each.months):
                platform = Platform(platforms.index(mission), rows.error_nec, rows.quaternion)
                known = np.isfinite(np.c_[rows.error_nec, rows.quaternion]).all(axis=1)
                seen = CompanionRows(rows.time, *rows.position, rows.b_nec)
                quiet = rows.good & (rows.disturbed == 0) & known
                yield values_of(seen, quiet, priors, step_s, platform)
        for file in self._files:
            if file.overlaps(month, month + 1):
                seen = file.read()
                quiet = _is_quiet(self._rc, seen.time) & (seen.time.astype("M8[M]") == month)
                yield values_of(seen, quiet, priors, step_s, None)


def _science_file(path: Path) -> CompanionFile:
    if {"B_FLAG", "B_COR_NEC"} & CdfSeries(path, _REMEDY).names:
        raise InputError(
            f"{path}: belongs to a platform's product, not to a science satellite. "
            "Name the folder of one release, such as products/goce/v0101."
        )
    return CompanionFile(path, _REMEDY)


def _is_quiet(rc: RcIndex, time: Times) -> Bools:
    """Science files carry no flag for activity, so the ring current's index decides."""
    if not (rc.covers(time - _HALF_HOUR) & rc.covers(time + _HALF_HOUR)).all():
        raise InputError(
            f"{rc.path}: does not cover {time[0]} to {time[-1]}, and quiet times are chosen by "
            "it. Give a newer RC index with --rc."
        )
    before, after = (np.add(*rc.at(time + side * _HALF_HOUR)) for side in (-1, 1))
    steady = np.abs(after - before) <= _QUIET_RC_CHANGE_NT
    quiet: Bools = steady & (np.abs(before + after) / 2 <= QUIET_MAX_DST_NT)
    return quiet


def _refuse_overlap(manifests: dict[Path, Manifest]) -> None:
    """Two versions hold the same readings, even where their rows' times differ."""
    ordered = sorted(manifests.items(), key=lambda item: (item[1].name, item[1].start))
    for (path, earlier), (other, later) in pairwise(ordered):
        if earlier.name == later.name and later.start < earlier.end:
            raise InputError(
                f"{path} and {other} both hold {later.name} on {later.start:%Y-%m-%d}. "
                "Give one version of each mission."
            )


def _refuse_repeats(values: Values) -> None:
    """The same rows twice would shrink the uncertainty for nothing."""
    keys = np.c_[values.time.astype(np.int64), values.position[:, :2], values.direction].round(3)
    _, first, counts = np.unique(keys, axis=0, return_index=True, return_counts=True)
    if (counts > 1).sum() > 0.01 * len(counts):
        raise InputError(
            f"Two inputs hold the same satellite's rows from {values.time[first[counts > 1][0]]}. "
            "Give one version of each."
        )
