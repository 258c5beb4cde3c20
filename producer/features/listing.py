"""The rows of `feature_list.csv`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from platmag.arrays import Floats
from platmag.producer.features.survey import Finding

_NOT_SELECTED = "not selected: it does not improve the validation days"
_NATURE = "not offered to this method: the natural field varies with it too"


def feature_table(
    findings: list[Finding], added: Mapping[str, Floats], roles: Mapping[str, str]
) -> pd.DataFrame:
    """`roles` says what each used feature does in the calibration."""
    rows = [
        (
            finding.source.name,
            finding.source.name in roles,
            finding.dropped or roles.get(finding.source.name, _NOT_SELECTED),
            finding.source.stream,
            finding.source.column,
            finding.missing_share,
        )
        for finding in findings
    ]
    rows += [
        (name, False, _NATURE, "added by platmag", "", float(np.isnan(values).mean()))
        for name, values in added.items()
    ]
    columns = ["name", "used", "reason", "stream", "column", "missing_share"]
    return pd.DataFrame(rows, columns=columns).round({"missing_share": 4})
