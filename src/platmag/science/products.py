"""A release, or a folder of CDF files in GFZ's layout, read a month at a time."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from platmag.arrays import Floats, Times
from platmag.errors import InputError
from platmag.product.manifest import MANIFEST_NAME, Manifest, read_manifest
from platmag.product.monthly import REFERENCE_PARTS, MonthlyFile
from platmag.progress import steps
from platmag.science.rows import ProductRows
from platmag.streams.cdf.series import CdfSeries
from platmag.streams.neighbours import first_usable
from platmag.validation.reading.companion import is_plausible

Columns = Mapping[str, NDArray[Any]]

_NEEDED = {"Latitude": 1, "Longitude": 1, "Radius": 1, "B_NEC": 3}
_FLAGS = ("B_FLAG", "NaN_FLAG")
_WIDTHS = _NEEDED | dict.fromkeys((*_FLAGS, "KP_DST_FLAG", "QDLatitude"), 1)
_WIDTHS |= {"B_ERR": 3, "q_FGM_NEC": 4}
_MODEL_WIDTHS = dict.fromkeys(REFERENCE_PARTS, 3)
_OTHER_SPELLINGS = {"q_mag_nec": "q_fgm_nec", "magnetic_activity_flag": "kp_dst_flag"}
_STRONGEST_FIELD_NT = 99_000
_REMEDY = "Give a release, or a folder of CDF files in GFZ's layout, and no other CDF files."


class Product:
    name: str
    simulated: bool
    months: list[np.datetime64]
    manifest: Manifest | None = None

    def read(self, month: np.datetime64) -> ProductRows:
        """In order of time, with no time twice and no row that lacks a position or a field."""
        raise NotImplementedError


def open_product(path: Path) -> Product:
    if not path.is_dir():
        raise InputError(f"{path}: no such folder. {_REMEDY}")
    return _Release(path) if (path / MANIFEST_NAME).exists() else _CdfFolder(path)


def cdf_files(folder: Path) -> list[Path]:
    """At any depth, without the hidden companions that some systems add to a copy."""
    return sorted(path for path in folder.rglob("[!.]*.[cC][dD][fF]") if path.is_file())


class _Release(Product):
    def __init__(self, path: Path) -> None:
        self.manifest = manifest = read_manifest(path)
        self.name, self.simulated = f"{manifest.name} v{manifest.version}", manifest.simulated
        days = [day for day, counts in manifest.days.items() if counts.written]
        self.months = list(np.unique(np.array(days, "M8[M]")))
        self._paths = {month: path / manifest.netcdf_path(month) for month in self.months}

    def read(self, month: np.datetime64) -> ProductRows:
        file = MonthlyFile(self._paths[month])
        return _rows(file.time, {name: file[name] for name in _WIDTHS | _MODEL_WIDTHS})


class _CdfFolder(Product):
    """Files are known by their variables, not by their names."""

    def __init__(self, path: Path) -> None:
        self.name, self.simulated = path.resolve().name, False
        self._data: dict[np.datetime64, list[Path]] = defaultdict(list)
        self._models: dict[np.datetime64, list[Path]] = defaultdict(list)
        combined: dict[np.datetime64, list[Path]] = defaultdict(list)
        for file in steps(cdf_files(path), f"Listing {self.name}"):
            cdf = CdfSeries(file, _REMEDY)
            names, time = _spellings(cdf), cdf.time()
            self.simulated |= cdf.is_simulated
            has_model = names.keys() >= _MODEL_WIDTHS.keys()
            for month in np.unique(time[~np.isnat(time)].astype("M8[M]")):
                if "B_NEC" in names:
                    (combined if has_model else self._data)[month].append(file)
                if has_model:
                    self._models[month].append(file)
        # GFZ's model files have a B_NEC too, which is the reference and no measurement.
        self._data = self._data or combined
        self.months = sorted(self._data)
        if not self.months:
            raise InputError(f"{path}: has no {MANIFEST_NAME}, and no CDF with B_NEC. {_REMEDY}")

    def read(self, month: np.datetime64) -> ProductRows:
        time, columns = _joined(self._data[month], month, _WIDTHS)
        columns |= {name: np.full((len(time), 3), np.nan) for name in _MODEL_WIDTHS}
        if self._models[month]:
            model_time, parts = _joined(self._models[month], month, _MODEL_WIDTHS)
            _, ours, theirs = np.intersect1d(time, model_time, return_indices=True)
            for name, values in parts.items():
                known = np.abs(values[theirs]) < _STRONGEST_FIELD_NT
                columns[name][ours] = np.where(known, values[theirs], np.nan)
        return _rows(time, columns)


def _spellings(cdf: CdfSeries) -> dict[str, str]:
    """The file's own name for each variable that it has."""
    own = {_OTHER_SPELLINGS.get(name.lower(), name.lower()): name for name in sorted(cdf.names)}
    return {name: own[name.lower()] for name in _WIDTHS | _MODEL_WIDTHS if name.lower() in own}


def _joined(
    paths: list[Path], month: np.datetime64, widths: dict[str, int]
) -> tuple[Times, dict[str, Floats]]:
    times, parts = [], defaultdict(list)
    for path in paths:
        cdf = CdfSeries(path, _REMEDY)
        time, names = cdf.time(), _spellings(cdf)
        inside = time.astype("M8[M]") == month
        times.append(time[inside])
        for name, width in widths.items():
            values: Floats = np.full(len(time) * width, 0.0 if name in _FLAGS else np.nan)
            if name in names or name in _NEEDED:
                values = cdf.numbers(names.get(name, name))
            if values.size != len(time) * width:
                raise cdf.error(f"{names[name]} does not have {width} values in a row")
            parts[name].append((values.reshape(-1, width) if width > 1 else values.ravel())[inside])
    _refuse_rivals(paths, times)
    return np.concatenate(times), {name: np.concatenate(each) for name, each in parts.items()}


def _refuse_rivals(paths: list[Path], times: list[Times]) -> None:
    """Two versions or two satellites in one folder would be mixed. Files may share an edge."""
    order = sorted(range(len(paths)), key=lambda index: times[index].min())
    for earlier, later in pairwise(order):
        if np.mean(times[later] <= times[earlier].max()) > 0.5:
            raise InputError(
                f"{paths[earlier]} and {paths[later]} cover the same time. "
                "Give a folder with one version of one satellite's product."
            )


def _rows(time: Times, columns: Columns) -> ProductRows:
    core, lithosphere, external = (columns[name] for name in REFERENCE_PARTS)
    activity = columns["KP_DST_FLAG"]
    rows = ProductRows(
        time,
        columns["Latitude"],
        (columns["Longitude"] + 180) % 360 - 180,
        columns["Radius"] / 1000,
        columns["QDLatitude"],
        columns["B_NEC"],
        columns["B_ERR"],
        columns["q_FGM_NEC"],
        core + external,
        lithosphere,
        good=(columns["B_FLAG"] == 0) & (columns["NaN_FLAG"] == 0),
        disturbed=np.where(np.isnan(activity), np.nan, activity != 0),
    )
    usable = is_plausible(rows.latitude, columns["Longitude"], rows.radius_km, rows.b_nec)
    order = np.argsort(time, kind="stable")
    return rows[order[first_usable(time[order].astype(np.int64), usable[order])]]
