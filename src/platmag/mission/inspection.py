"""The `[inspect]` table: findings that do not stop a build."""

from typing import Literal

from platmag.mission.table import MissionTable

FindingName = Literal["unit", "orbit", "attitude", "clock", "step", "residual"]


class Inspect(MissionTable):
    overrule: list[FindingName] = []
