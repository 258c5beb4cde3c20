"""The data dictionary, as a table that reads both as Markdown and as plain text."""

from platmag.product.schema import TIME, TIME_DESCRIPTION, VARIABLES, Variable


def dictionary_table() -> str:
    rows = [
        ["Variable", "Components", "Unit", "Type", "CDF files", "Meaning"],
        [TIME, "", "", "time", "calcorr, chaos", TIME_DESCRIPTION],
        *(_row(variable) for variable in VARIABLES),
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(5)] + [len("Meaning")]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _row(variable: Variable) -> list[str]:
    return [
        variable.name,
        ", ".join(variable.axis.labels) if variable.axis else "",
        "" if variable.unit == "1" else variable.unit,
        variable.dtype,
        ", ".join(variable.files),
        variable.description.replace("|Dst|", "abs(Dst)"),  # A bar would end the cell.
    ]
