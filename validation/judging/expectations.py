"""Hold tables of statistics to their limits, through Great Expectations."""

from dataclasses import asdict, dataclass
from typing import Any

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.expectations.core.expect_column_pair_values_a_to_be_greater_than_b import (
    ExpectColumnPairValuesAToBeGreaterThanB,
)
from great_expectations.expectations.core.expect_column_values_to_be_between import (
    ExpectColumnValuesToBeBetween,
)
from great_expectations.expectations.core.expect_column_values_to_not_be_null import (
    ExpectColumnValuesToNotBeNull,
)
from great_expectations.expectations.core.expect_table_row_count_to_be_between import (
    ExpectTableRowCountToBeBetween,
)
from great_expectations.expectations.expectation import Expectation

from platmag.validation.judging.limits import Limit


@dataclass(frozen=True)
class Ruling:
    breaches: list[str]
    """A sentence for each way in which the limit is not met."""
    evidence: dict[str, Any]
    """The table, the expectation suite and its results."""


class ExpectationRunner:
    """A Great Expectations context that lives in memory and reaches no network."""

    def __init__(self) -> None:
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
            analytics_enabled=False,
            progress_bars=ProgressBarsConfig(globally=False),
        )
        context = gx.get_context(mode="ephemeral", project_config=config)
        asset = context.data_sources.add_pandas("gate").add_dataframe_asset("statistics")
        self._tables = asset.add_batch_definition_whole_dataframe("table")

    def rule_on(self, limit: Limit) -> Ruling:
        rows = [asdict(measure) for measure in limit.measures]
        table = pd.DataFrame(rows, columns=["place", "value", "limit", "detail"])
        suite = gx.ExpectationSuite(name=limit.name, expectations=_expectations(limit))
        outcome = self._tables.get_batch({"dataframe": table}).validate(
            suite, result_format="COMPLETE"
        )
        unexpected = {
            row for each in outcome.results for row in each.result.get("unexpected_index_list", [])
        }
        breaches = [limit.breach(limit.measures[row]) for row in sorted(unexpected)]
        if not outcome.success and not breaches:
            breaches = [f"Could not measure {limit.quantity} anywhere."]
        evidence = {
            "success": not breaches,
            "table": rows,
            "suite": suite.to_json_dict(),
            "results": [each.to_json_dict() for each in outcome.results],
        }
        return Ruling(breaches, evidence)


def _expectations(limit: Limit) -> list[Expectation]:
    bound: Expectation
    if any(measure.limit != limit.bound for measure in limit.measures):
        larger, smaller = ("value", "limit") if limit.at_least else ("limit", "value")
        bound = ExpectColumnPairValuesAToBeGreaterThanB(
            column_A=larger, column_B=smaller, or_equal=True
        )
    elif limit.at_least:
        bound = ExpectColumnValuesToBeBetween(column="value", min_value=limit.bound)
    else:
        bound = ExpectColumnValuesToBeBetween(column="value", max_value=limit.bound)
    # A bound alone is met by NaN and by an empty table.
    return [
        ExpectTableRowCountToBeBetween(min_value=1),
        ExpectColumnValuesToNotBeNull(column="value"),
        bound,
    ]
