"""`feature_list.csv`: which input features the calibration uses, and why."""

from pathlib import Path

import pandas as pd

FEATURE_LIST_NAME = "feature_list.csv"
# The apostrophe is here so that taking one off the front always gives the text back.
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def write_feature_list(folder: Path, features: pd.DataFrame) -> None:
    """`features` has the columns `name`, `used` (bool) and `reason`, and any more."""
    write_table(folder / FEATURE_LIST_NAME, features)


def write_table(path: Path, table: pd.DataFrame) -> None:
    """As a CSV file in which text stays text when a spreadsheet opens it."""
    table = table.astype(object).map(_cell).rename(columns=_cell)
    table.to_csv(path, index=False, encoding="utf-8", lineterminator="\r\n")


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
