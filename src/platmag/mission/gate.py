"""The `[gate]` table: the limits that a release must meet."""

from typing import Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from platmag.mission.table import MissionTable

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


class Gate(MissionTable):
    required: list[CheckName] = []
    max_position_error: PositiveFloat = 10.0  # m
    max_reference_error: PositiveFloat = 0.01  # nT
    min_coverage: float = Field(default=0.8, ge=0, le=1)
    min_test_rows: PositiveInt = 100
    max_residual_mae: PositiveFloat = 10.0  # nT
    max_residual_mean: PositiveFloat = 3.0  # nT
    max_train_test_gap: PositiveFloat = 1.15
    max_monthly_train_test_gap: PositiveFloat = 1.3
    min_conjunctions: PositiveInt = 100
    max_conjunction_difference: PositiveFloat = 10.0  # nT
    min_conjunction_share: float = Field(default=0.75, ge=0, le=1)
    max_conjunction_median: PositiveFloat = 5.0  # nT
    min_dst_correlation: float = Field(default=0.8, ge=0, le=1)
    min_dst_slope: PositiveFloat = 0.7
    max_dst_slope: PositiveFloat = 1.5
    max_response_error: PositiveFloat = 0.02
    max_departure: PositiveFloat = 50.0  # nT
    min_polar_slope: PositiveFloat = 0.95
    max_polar_slope: PositiveFloat = 1.05
    min_within_two_errors: float = Field(default=0.9, ge=0, le=1)
    max_within_two_errors: float = Field(default=0.99, ge=0, le=1)

    @model_validator(mode="after")
    def _ranges_are_not_empty(self) -> Self:
        for name in ("dst_slope", "polar_slope", "within_two_errors"):
            if getattr(self, f"min_{name}") >= getattr(self, f"max_{name}"):
                raise ValueError(f"`min_{name}` must be less than `max_{name}`")
        return self
