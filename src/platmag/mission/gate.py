"""The `[gate]` table: the limits that a release must meet."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from platmag.mission.table import Table

CheckName = Literal[
    "files",
    "inputs",
    "structure",
    "reference",
    "coverage",
    "residuals",
    "train_test_gap",
    "conjunctions",
    "dst",
    "signal_response",
    "polar_signal",
    "uncertainty",
]


class Gate(Table):
    required: list[CheckName] = []
    max_position_error: PositiveFloat = 10.0  # m
    max_reference_error: PositiveFloat = 0.01  # nT
    min_coverage: float = Field(default=0.8, ge=0, le=1)
    min_test_rows: PositiveInt = 100
    max_residual_mae: PositiveFloat = 10.0  # nT
    max_residual_mean: PositiveFloat = 3.0  # nT
    max_train_test_gap: PositiveFloat = 1.15
    max_monthly_train_test_gap: PositiveFloat = 1.3
