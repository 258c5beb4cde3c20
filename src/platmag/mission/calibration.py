"""The mission file's tables for the calibration methods."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from platmag.mission.table import MissionTable, Patterns

Activation = Literal["elu", "relu", "gelu", "tanh"]
GroupName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,31}$")]


class NeuralRecipe(MissionTable):
    """The defaults are those of Styp-Rekowski et al. (2022)."""

    layers: list[Annotated[int, Field(ge=1, le=8192)]] = Field(default=[384, 128], max_length=8)
    activation: Activation = "elu"
    batch_size: PositiveInt = 1500
    epochs: PositiveInt = 1200
    learning_rate: PositiveFloat = 0.01
    decay: float = Field(default=0.5, gt=0, le=1)
    decay_epochs: PositiveInt = 90
    latitude_edges: tuple[PositiveFloat, PositiveFloat] = (50, 60)
    latitude_weights: tuple[PositiveFloat, NonNegativeFloat, NonNegativeFloat] = (1, 1 / 4, 1 / 160)
    max_rows: PositiveInt | None = None
    monthly_epochs: NonNegativeInt = 200
    monthly_learning_rate: PositiveFloat = 1e-5


class AnalyticSettings(MissionTable):
    temperatures: Patterns = []


class TimeShifts(MissionTable):
    apply: bool = True


Groups = dict[GroupName, Patterns]
