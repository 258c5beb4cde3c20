"""The rows of `feature_list.csv`."""

from collections.abc import Mapping

import pandas as pd

from platmag.producer.features.added import ADDED
from platmag.producer.features.survey import FeatureSurvey, FeatureVerdict

_NATURE = "not offered to this method: the natural field varies with it too"


def feature_table(survey: FeatureSurvey, roles: Mapping[str, str], otherwise: str) -> pd.DataFrame:
    """`roles` says what each used feature does, and `otherwise` why a sound one is not used."""
    memories = [
        survey.features[name].source for name in roles if survey.features[name].source.memory
    ]
    remembered = {(each.stream, each.column, each.state) for each in memories}
    rows = []
    for each in [*survey.findings, *(FeatureVerdict(source, None) for source in memories)]:
        source = each.source
        role = roles.get(source.name)
        if not role and (source.stream, source.column, source.state) in remembered:
            role = "selected: through its memory"
        reason = each.dropped or role or (_NATURE if source.stream == ADDED else otherwise)
        used = bool(role) and not each.dropped
        rows.append((source.name, used, reason, source.stream, source.column, each.missing_share))
    columns = ["name", "used", "reason", "stream", "column", "missing_share"]
    return pd.DataFrame(rows, columns=columns).round({"missing_share": 4})
