"""netCDF files, classic or 4: the variables of any group that run along the time's dimension."""

import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import netCDF4
import numpy as np
import pyarrow as pa
from scipy.io import netcdf_file

from platmag.errors import InputError
from platmag.streams.files import choose_column, naming_damage, plain_name
from platmag.streams.formats.blocks import ColumnBlocks
from platmag.streams.formats.cf import CALENDARS, cf_cells, cf_counting
from platmag.streams.formats.variables import Cells, VariableFile
from platmag.threads import NETCDF_LOCK

_Variable: TypeAlias = "netCDF4.Variable[Any]"

_CLASSIC, _CDF_5 = (b"CDF\x01", b"CDF\x02"), b"CDF\x05"


class NetcdfFile(VariableFile):
    kind = "netCDF"

    def __init__(self, path: Path, time_column: str, setting: str) -> None:
        with naming_damage(path, self.kind):
            self._is_classic = _is_whole_classic(path)
            with _opened(path, self._is_classic) as file:
                variables = _by_name(file)
                self._paths = {name: _path_of(variable) for name, variable in variables.items()}
                _refuse_ambiguous(path, time_column, list(variables), setting)
                self._time = choose_column(path, time_column, list(variables), setting)
                clock = variables[self._time].get_dims()[0]
                rows, calendar = len(clock), _calendar(variables[self._time])
                self._axes = {
                    name: variable.get_dims().index(clock)
                    for name, variable in variables.items()
                    if clock in variable.get_dims()
                }
                along = {name: variables[name] for name in self._axes}
                shapes = {name: _record_shape(along[name], self._axes[name]) for name in along}
                texts = {name for name, variable in along.items() if _is_text(variable)}
                countings = {
                    name: cf_counting(str(getattr(variable, "units", "")), _calendar(variable))
                    for name, variable in along.items()
                }
        if calendar not in CALENDARS:
            raise InputError(
                f"{path}: '{self._time}' uses the calendar '{calendar}'. Save the times in the "
                "standard calendar."
            )
        super().__init__(path, shapes, rows)
        self.countings = {name: counting for name, counting in countings.items() if counting}
        numeric = [column for column, (name, _) in self._places.items() if name not in texts]
        self._blocks = ColumnBlocks(numeric, rows)

    def require(self, name: str, setting: str) -> str:
        if self.find(name) is None:
            _refuse_ambiguous(self.path, name, self.columns, setting)
            variable = plain_name(name.partition("[")[0])
            if variable in map(plain_name, self._paths.keys() - self._axes.keys()):
                raise InputError(
                    f"{self.path}: '{name}' does not run along the dimension of '{self._time}'. "
                    f"Correct {setting}, or name that variable's own time."
                )
        return super().require(name, setting)

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        return self._blocks.read(super().read, columns, rows)

    def _records(self, variables: list[str], rows: slice) -> dict[str, Cells]:
        with _opened(self.path, self._is_classic) as file:
            return {
                name: _cells(file[self._paths[name]], self._axes[name], rows) for name in variables
            }


def _is_whole_classic(path: Path) -> bool:
    """False for netCDF-4. A classic file that is cut short raises: netCDF-C would read zeros."""
    with path.open("rb") as file:
        signature = file.read(4)
    if signature == _CDF_5:
        raise InputError(f"{path}: cannot read CDF-5 files. Convert it with `nccopy -k nc4`.")
    if signature in _CLASSIC:
        netcdf_file(str(path), mmap=True).close()
    return signature in _CLASSIC


@contextmanager
def _opened(path: Path, is_classic: bool) -> Iterator[netCDF4.Dataset]:
    # As a mapped image HDF5 asks for no file lock, which some network drives refuse.
    image = None if is_classic else np.memmap(path, mode="r").data
    with NETCDF_LOCK, warnings.catch_warnings():
        # Of types that make no column, and of attributes that `cf_cells` applies itself.
        warnings.filterwarnings("ignore", "WARNING: ", UserWarning)
        with netCDF4.Dataset(path.absolute(), memory=image) as file:
            file.set_auto_chartostring(False)
            yield file


def _by_name(file: netCDF4.Dataset) -> dict[str, _Variable]:
    """A variable is called `group/name` only if another has the same name."""
    variables = [variable for variable in _walk(file) if _holds_values(variable)]
    uses = Counter(plain_name(variable.name) for variable in variables)
    return {
        variable.name if uses[plain_name(variable.name)] == 1 else _path_of(variable): variable
        for variable in variables
    }


def _walk(group: netCDF4.Dataset) -> Iterator[_Variable]:
    yield from group.variables.values()
    for child in group.groups.values():
        yield from _walk(child)


def _path_of(variable: _Variable) -> str:
    return f"{variable.group().path}/{variable.name}".lstrip("/")


def _refuse_ambiguous(path: Path, name: str, names: list[str], setting: str) -> None:
    meant = [each for each in names if plain_name(each.rpartition("/")[2]) == plain_name(name)]
    if meant and all("/" in each for each in meant):
        raise InputError(
            f"{path}: several groups have a '{name}'. Write {' or '.join(meant[:8])} in {setting}."
        )


def _holds_values(variable: _Variable) -> bool:
    is_plain = isinstance(variable.datatype, np.dtype | netCDF4.EnumType)
    return variable.ndim > 0 and (is_plain or _is_text(variable))


def _calendar(variable: _Variable) -> str:
    return str(getattr(variable, "calendar", "")).strip().lower() or "standard"


def _is_text(variable: _Variable) -> bool:
    return variable.dtype in (str, "S1")


def _is_letters(variable: _Variable, axis: int) -> bool:
    """Text as single characters, along a last dimension that is not the time's."""
    return bool(variable.dtype == "S1") and axis < variable.ndim - 1


def _record_shape(variable: _Variable, axis: int) -> tuple[int, ...]:
    # Not by `shape`, for which netCDF-C measures an unlimited dimension in every variable.
    dimensions = variable.get_dims()[: -1 if _is_letters(variable, axis) else None]
    return tuple(len(dimension) for place, dimension in enumerate(dimensions) if place != axis)


def _cells(variable: _Variable, axis: int, rows: slice) -> Cells:
    index = (slice(None),) * axis + (rows,)
    if not _is_text(variable):
        cells = cf_cells(variable, index)
        return Cells(np.moveaxis(cells.values, axis, 0), np.moveaxis(cells.missing, axis, 0))
    variable.set_auto_mask(False)
    text = np.moveaxis(variable[index], axis, 0)
    if _is_letters(variable, axis):
        text = np.ascontiguousarray(text).view(f"S{text.shape[-1]}")
    return Cells(text, np.zeros(text.shape, bool))
