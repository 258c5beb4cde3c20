"""The rows of `feature_list.csv`."""

from collections.abc import Mapping

import pandas as pd

from platmag.producer.features.added import ADDED
from platmag.producer.features.survey import FeatureVerdict

_NATURE = "not offered to this method: the natural field varies with it too"


def feature_table(
    findings: list[FeatureVerdict], roles: Mapping[str, str], otherwise: str
) -> pd.DataFrame:
    """`roles` says what each used feature does, and `otherwise` why a sound one is not used."""
    rows = [
        (
            each.source.name,
            not each.dropped and each.source.name in roles,
            each.dropped
            or roles.get(each.source.name, _NATURE if each.source.stream == ADDED else otherwise),
            each.source.stream,
            each.source.column,
            each.missing_share,
        )
        for each in findings
    ]
    columns = ["name", "used", "reason", "stream", "column", "missing_share"]
    return pd.DataFrame(rows, columns=columns).round({"missing_share": 4})
