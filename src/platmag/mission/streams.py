"""The tables of the mission file that describe data streams."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from platmag.mission.table import Files, Patterns, Table, Text, UtcTime

TimeUnit = Literal["d", "h", "min", "s", "ms", "us", "ns"]
ThreeColumns = Annotated[list[Text], Field(min_length=3, max_length=3)]

NANOTESLA_PER_UNIT = {"nT": 1.0, "uT": 1e3, "mG": 1e2, "G": 1e5, "T": 1e9}
KM_PER_UNIT = {"km": 1.0, "m": 1e-3}


class Fraction(Table):
    column: Text
    unit: TimeUnit


class Clock(Table):
    """A column of dates or, with an epoch, of counted time."""

    column: Text
    format: Text | None = None
    epoch: UtcTime | None = None
    unit: TimeUnit | None = None
    scale: Literal["utc", "gps", "tai", "tt"] | None = None
    fraction: Fraction | None = None

    @model_validator(mode="after")
    def _counted_time_is_complete(self) -> Self:
        if (self.epoch or self.unit) and not (self.epoch and self.unit and self.scale):
            raise ValueError("counted time needs all of `epoch`, `unit` and `scale`")
        if self.epoch and self.format:
            raise ValueError("`format` is for dates and `epoch` for counted time: remove one")
        return self

    @property
    def columns(self) -> list[str]:
        return [self.column, *([self.fraction.column] if self.fraction else [])]


def _as_clock(value: object) -> object:
    return {"column": value} if isinstance(value, str) else value


ClockOrColumn = Annotated[Clock, BeforeValidator(_as_clock)]


class StreamTable(Table):
    files: Files
    time: ClockOrColumn
    max_gap: PositiveFloat | None = None
    start: UtcTime | None = None
    end: UtcTime | None = None
    fill_values: list[float] = []
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="after")
    def _start_precedes_end(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError("`start` must come before `end`")
        return self

    @property
    def claimed_columns(self) -> list[str]:
        """The columns that this table names, and that are therefore never features."""
        return self.time.columns


class Magnetometers(StreamTable):
    sensors: list[ThreeColumns] = Field(min_length=1, max_length=8)
    unit: Literal["nT", "uT", "mG", "G", "T"]
    scale: PositiveFloat = 1.0
    breaks: list[UtcTime] = Field(default=[], max_length=24)

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if len(set(self.sensor_columns)) < len(self.sensor_columns):
            raise ValueError("`sensors` names a column twice: give each axis its own column")
        return self

    @property
    def sensor_columns(self) -> list[str]:
        return [column for sensor in self.sensors for column in sensor]

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + self.sensor_columns


class Orbit(StreamTable):
    frame: Literal["itrf"]
    columns: ThreeColumns
    unit: Literal["km", "m"]

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + self.columns


class Quaternion(Table):
    x: Text
    y: Text
    z: Text
    w: Text

    @property
    def columns(self) -> list[str]:
        return [self.x, self.y, self.z, self.w]


class MeasuredAttitude(StreamTable):
    frame: Literal["itrf", "nec", "lvlh"]
    quaternion: Quaternion
    direction: Literal["satellite_to_frame", "frame_to_satellite"]

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + self.quaternion.columns


class HeldAttitude(Table):
    """No attitude files: the satellite holds the frame."""

    frame: Literal["lvlh"]


class Housekeeping(StreamTable):
    columns: Patterns | None = None
    exclude: Patterns = []
    states: Patterns = []
    continuous: Patterns = []
