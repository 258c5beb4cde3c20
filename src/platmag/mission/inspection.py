"""The `[inspect]` table: findings that do not stop a build."""

from typing import Literal

from platmag.mission.table import Table

FindingName = Literal["unit", "orbit", "attitude", "clock", "step", "residual"]


class Inspect(Table):
    overrule: list[FindingName] = []
