"""mission.toml, and roles.json, which says what each housekeeping column really is."""

import json
from pathlib import Path

from platmag.simulator.columns import SimulatedColumn
from platmag.simulator.plan import LABEL, Plan
from platmag.simulator.sensors import SENSOR_COLUMNS

_CURRENTS = ("magnetorquer", "array", "battery")
_MISSION = """\
# {label}
# {arguments}
name = "goce"
code = "GO"
description = "A simulated GOCE-like mission. It holds no data from GOCE."
simulated = true

[reference]
{reference}

[magnetometers]
files = "mag_*.parquet"
time = "time"
sensors = {sensors}
unit = "nT"

[orbit]
files = "orbit_*.parquet"
time = "time"
frame = "itrf"
columns = ["x", "y", "z"]
unit = "km"

[attitude]
files = "attitude_*.parquet"
time = "time"
frame = "itrf"
quaternion = {{ x = "q1", y = "q2", z = "q3", w = "q4" }}
direction = "satellite_to_frame"

[[housekeeping]]
files = "hk_*.parquet"
time = "time"
exclude = ["str*"]

[[housekeeping]]
files = "thermal_*.parquet"
time = "time"

[[housekeeping]]  # logged only on change
files = "states_*.parquet"
time = "time"
states = ["*"]

[groups]
{groups}

[analytic]
temperatures = {temperatures}

[conjunctions]
name = "Simulated CHAMP"
files = "champ/*.cdf"
"""


def write_mission(
    path: Path, plan: Plan, reference: dict[str, str], columns: list[SimulatedColumn]
) -> None:
    def causes(group: str) -> str:
        return json.dumps(sorted(c.name for c in columns if (c.role, c.group) == ("cause", group)))

    keys = (f"{key} = {json.dumps(name, ensure_ascii=False)}" for key, name in reference.items())
    text = _MISSION.format(
        label=LABEL,
        arguments=plan.arguments,
        reference="\n".join(keys),
        groups="\n".join(f"{group} = {causes(group)}" for group in _CURRENTS),
        temperatures=causes("temperature"),
        sensors=json.dumps(SENSOR_COLUMNS),
    )
    path.write_text(text, encoding="utf-8")


def write_roles(path: Path, columns: list[SimulatedColumn]) -> None:
    roles = {
        column.name: {key: getattr(column, key) for key in ("stream", "role", "group", "source")}
        for column in sorted(columns, key=lambda column: (column.role, column.group, column.name))
    }
    path.write_text(json.dumps({"simulated": LABEL, "columns": roles}, indent=1), encoding="utf-8")
