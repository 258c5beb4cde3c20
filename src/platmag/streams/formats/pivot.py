"""A file with one parameter a line, seen as a table with a column for each parameter."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from platmag.mission.streams import Clock, Pivot
from platmag.streams.files import DataFile


class PivotedFile(DataFile):
    def __init__(self, file: DataFile, pivot: Pivot, clock: Clock, place: str) -> None:
        self._file = file
        self._clock = [file.require(name, f"`time` in {place}") for name in clock.columns]
        name, self._value = (
            file.require(column, f"`pivot` in {place}") for column in (pivot.name, pivot.value)
        )
        if not file.rows:
            super().__init__(file.path, self._clock, 0)
            return
        lines = file.read([*self._clock, name], slice(0, file.rows))
        times = pd.DataFrame({key: lines[key].to_numpy() for key in self._clock})
        self._row_of_line = times.groupby(self._clock, dropna=False).ngroup().to_numpy(np.int32)
        self._line_of_row = np.unique(self._row_of_line, return_index=True)[1]
        names = pc.utf8_trim_whitespace(lines[name].cast(pa.string()))
        parameters = pc.unique(names).drop_null()
        codes = pc.index_in(names, parameters).fill_null(len(parameters)).to_numpy()
        order = np.argsort(codes, kind="stable").astype(np.int32)
        groups = np.split(order, np.searchsorted(codes[order], range(1, len(parameters) + 1)))
        self._lines = dict(zip(parameters.to_pylist(), groups[:-1], strict=True))
        super().__init__(file.path, [*self._clock, *self._lines], len(self._line_of_row))
        self.countings = file.countings

    def read(self, columns: list[str], rows: slice) -> pa.Table:
        sources = [name if name in self._clock else self._value for name in columns]
        table = self._file.read(list(dict.fromkeys(sources)), slice(0, self._file.rows))
        arrays = []
        for name, source in zip(columns, sources, strict=True):
            lines = self._line_of_row
            if name not in self._clock:
                lines = np.full(self.rows, -1)
                lines[self._row_of_line[self._lines[name]]] = self._lines[name]
            arrays.append(table[source].take(pa.array(lines[rows], mask=lines[rows] < 0)))
        return pa.table(arrays, names=columns)
