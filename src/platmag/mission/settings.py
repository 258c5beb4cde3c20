"""The mission file as a whole."""

from typing import Annotated, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    Tag,
    field_validator,
    model_validator,
)

from platmag.mission.calibration import AnalyticSettings, Groups, NeuralRecipe, TimeShifts
from platmag.mission.gate import Gate
from platmag.mission.inspection import Inspect
from platmag.mission.streams import (
    ElementSets,
    HeldAttitude,
    Housekeeping,
    Magnetometers,
    MeasuredAttitude,
    OrbitStream,
    StreamTable,
)
from platmag.mission.table import (
    CODE_PATTERN,
    ArchivePath,
    Files,
    MissionName,
    MissionTable,
    Text,
    UtcTime,
)


class ReferenceSettings(MissionTable):
    model: Text
    lithosphere: Text | None = None
    rc: Text | None = None
    kp: Files | None = None
    dst: Files | None = None
    f107: Files | None = None
    earth_orientation: Text | None = None

    @property
    def is_igrf(self) -> bool:
        return self.model.lower() == "igrf"


class Exclusion(MissionTable):
    """From `start` up to, but not including, `end`."""

    start: UtcTime
    end: UtcTime
    reason: Text = "no reason given"

    @model_validator(mode="after")
    def _start_precedes_end(self) -> Self:
        if self.start >= self.end:
            raise ValueError("`start` must come before `end`")
        return self


class RowSelection(MissionTable):
    max_kp: float = Field(default=2, ge=0, le=9)
    max_dst: PositiveFloat = 30
    exclude: list[Exclusion] = []
    outliers: Literal["residuals", "three-sigma"] = "residuals"
    split: Literal["blocks", "random"] = "blocks"


class ConjunctionSettings(MissionTable):
    name: Text
    files: Files


class Credit(MissionTable):
    """Who made the product, and on what terms. Nothing here has a default."""

    author: Text | None = None
    institution: Text | None = None
    contact: Text | None = None
    license: Text | None = None
    doi: Text | None = None
    citation: Text | None = None
    acknowledgement: Text | None = None


def _attitude_kind(table: object) -> str:
    held = isinstance(table, HeldAttitude) or table == {"frame": "lvlh"}
    return "<held>" if held else "<measured>"


def _orbit_kind(table: object) -> str:
    frame = table.get("frame") if isinstance(table, dict) else getattr(table, "frame", None)
    return "<elements>" if frame == "tle" else "<positions>"


class Settings(MissionTable):
    name: MissionName
    code: str = Field(pattern=CODE_PATTERN)
    description: Text | None = None
    archive_path: ArchivePath | None = None
    simulated: bool = False
    seed: NonNegativeInt = 0
    reference: ReferenceSettings
    magnetometers: Magnetometers
    orbit: Annotated[
        Annotated[OrbitStream, Tag("<positions>")] | Annotated[ElementSets, Tag("<elements>")],
        Discriminator(_orbit_kind),
    ]
    attitude: Annotated[
        Annotated[HeldAttitude, Tag("<held>")] | Annotated[MeasuredAttitude, Tag("<measured>")],
        Discriminator(_attitude_kind),
    ]
    housekeeping: list[Housekeeping] = []
    selection: RowSelection = RowSelection()
    groups: Groups = {}
    analytic: AnalyticSettings = AnalyticSettings()
    neural: NeuralRecipe = NeuralRecipe()
    time_shifts: TimeShifts = TimeShifts()
    conjunctions: ConjunctionSettings | None = None
    credit: Credit = Credit()
    inspect: Inspect = Inspect()
    gate: Gate = Gate()

    @field_validator("attitude", mode="before")
    @classmethod
    def _held_frame_stands_alone(cls, table: object) -> object:
        if isinstance(table, dict) and table.get("frame") == "lvlh":
            others = [key for key in table if key != "frame"]
            if others and not {"files", "time", "quaternion"} & set(others):
                keys = ", ".join(f"`{key}`" for key in others)
                raise ValueError(f'without `files`, frame = "lvlh" stands alone. Remove {keys}')
        return table

    @property
    def streams(self) -> dict[str, StreamTable]:
        """Every table that reads rows, by the name that messages and the manifest give it."""
        tables: dict[str, StreamTable] = {"magnetometers": self.magnetometers}
        if isinstance(self.orbit, OrbitStream):
            tables["orbit"] = self.orbit
        if isinstance(self.attitude, MeasuredAttitude):
            tables["attitude"] = self.attitude
        for number, table in enumerate(self.housekeeping, start=1):
            tables[f"housekeeping {number}"] = table
        return tables
