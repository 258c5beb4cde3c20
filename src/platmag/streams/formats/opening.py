"""Open a stream's file in its format. Each format's library is loaded only if it is needed."""

from pathlib import Path

from platmag.errors import InputError
from platmag.mission.streams import Housekeeping, StreamTable
from platmag.streams.files import DataFile
from platmag.streams.formats.parquet import ParquetFile
from platmag.streams.formats.pivot import PivotedFile
from platmag.streams.formats.text import TextFile

_SUFFIXES = {
    "parquet": (".parquet", ".parq", ".pq"),
    "cdf": (".cdf",),
    "netcdf": (".nc", ".nc4", ".netcdf"),
    "hdf5": (".h5", ".hdf", ".hdf5"),
}
_UNREAD_SUFFIXES = {".xls", ".xlsx", ".pkl", ".pickle", ".zip", ".tar", ".tgz"}


def open_file(path: Path, table: StreamTable, role: str) -> DataFile:
    file = _open(path, table, f"[{role}]")
    if isinstance(table, Housekeeping) and table.pivot:
        return PivotedFile(file, table.pivot, table.time, f"[{role}]")
    return file


def _open(path: Path, table: StreamTable, place: str) -> DataFile:
    suffix, time_setting = path.suffix.lower(), f"`time` in {place}"
    by_suffix = next((name for name, ends in _SUFFIXES.items() if suffix in ends), None)
    match table.format or by_suffix:
        case "parquet":
            return ParquetFile(path)
        case "cdf":
            from platmag.streams.formats.cdf import CdfFile

            return CdfFile(path, table.time.column, time_setting)
        case "netcdf":
            from platmag.streams.formats.netcdf import NetcdfFile

            return NetcdfFile(path, table.time.column, time_setting)
        case "hdf5":
            from platmag.streams.formats.pandas_hdf import PandasFile

            return PandasFile(path, table.key, f"`key` in {place}")
        case None if suffix in _UNREAD_SUFFIXES:
            raise InputError(f"{path}: cannot read {suffix} files. Save it as Parquet or CSV.")
    return TextFile(path, table, time_setting)
