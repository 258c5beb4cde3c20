"""CDF files: the variables that have a record for each record of the time variable."""

from pathlib import Path

from platmag.streams.cdf.reader import COUNTINGS, CdfVariable, read_layout, read_records
from platmag.streams.files import choose_column, naming_damage
from platmag.streams.formats.variables import Cells, VariableFile


class CdfFile(VariableFile):
    kind = "CDF"

    def __init__(self, path: Path, time_column: str, setting: str) -> None:
        with naming_damage(path, self.kind):
            variables = read_layout(path, ["DEPEND_0"]).variables
            time = choose_column(path, time_column, list(variables), setting)
            rows = variables[time].shape[0]
            along = {
                name: variable
                for name, variable in variables.items()
                if variable.shape[0] == rows
                and variable.varies
                and _clock_of(variable, variables) in (None, time)
            }
        super().__init__(path, {name: each.record_shape for name, each in along.items()}, rows)
        self.countings = {
            name: COUNTINGS[each.type] for name, each in along.items() if each.type in COUNTINGS
        }

    def _records(self, variables: list[str], rows: slice) -> dict[str, Cells]:
        return read_records(self.path, variables, rows)


def _clock_of(variable: CdfVariable, variables: dict[str, CdfVariable]) -> str | None:
    clock = variable.attributes.get("DEPEND_0")
    return clock if isinstance(clock, str) and clock in variables else None
