"""The tables of the mission file that describe data streams."""

from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PositiveFloat,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from platmag.mission.table import Files, MissionTable, Patterns, Text, UtcTime

TimeUnit = Literal["d", "h", "min", "s", "ms", "us", "ns"]
TimeScale = Literal["utc", "gps", "tai", "tt"]
AttitudeFrame = Literal["itrf", "gcrs", "nec", "lvlh"]
Axes = tuple[Literal["+x", "-x", "+y", "-y", "+z", "-z"], ...]
ThreeColumns = Annotated[list[Text], Field(min_length=3, max_length=3)]

NANOTESLA_PER_UNIT = {"nT": 1.0, "uT": 1e3, "mG": 1e2, "G": 1e5, "T": 1e9}
KM_PER_UNIT = {"km": 1.0, "m": 1e-3}


class Fraction(MissionTable):
    column: Text
    unit: TimeUnit


class Clock(MissionTable):
    """A column of dates or, with an epoch, of counted time."""

    column: Text
    format: Text | None = None
    epoch: UtcTime | None = None
    unit: TimeUnit | None = None
    scale: TimeScale | None = None
    fraction: Fraction | None = None
    offset: float = Field(default=0, ge=-1e9, le=1e9)
    """Seconds to add."""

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


class FilesTable(MissionTable):
    files: Files
    max_gap: PositiveFloat | None = None
    start: UtcTime | None = None
    end: UtcTime | None = None

    @model_validator(mode="after")
    def _start_precedes_end(self) -> Self:
        if self.start and self.end and self.start >= self.end:
            raise ValueError("`start` must come before `end`")
        return self


class StreamTable(FilesTable):
    time: ClockOrColumn
    format: Literal["text", "parquet", "cdf", "netcdf", "hdf5", "grace-l1b"] | None = None
    key: Text | None = None
    fill_values: list[float] = []
    decimal: Literal[".", ","] | None = None

    @model_validator(mode="after")
    def _columns_differ(self) -> Self:
        if repeated := [name for name, uses in Counter(self.claimed_columns).items() if uses > 1]:
            raise ValueError(f"it names a column twice, '{repeated[0]}': give each role its own")
        return self

    @property
    def text_columns(self) -> list[str]:
        """The columns that are not numbers, even if they look like them."""
        return [] if self.time.epoch else [self.time.column]

    @property
    def claimed_columns(self) -> list[str]:
        """The columns that this table names, and that are therefore never features."""
        return self.time.columns


def _as_list_of_lists(value: object) -> object:
    return [value] if isinstance(value, list) and value and isinstance(value[0], str) else value


class Magnetometers(StreamTable):
    sensors: Annotated[
        list[ThreeColumns], Field(min_length=1, max_length=8), BeforeValidator(_as_list_of_lists)
    ]
    unit: Literal["nT", "uT", "mG", "G", "T"]
    scale: PositiveFloat = 1.0
    breaks: list[UtcTime] = Field(default=[], max_length=24)
    mounting: Annotated[list[Axes], BeforeValidator(_as_list_of_lists)] = []
    """Where each sensor's axes point in the satellite. A single entry serves all sensors."""

    @model_validator(mode="after")
    def _mounting_fits(self) -> Self:
        if len(self.mounting) not in (0, 1, len(self.sensors)):
            raise ValueError("`mounting` needs a list for each sensor, or one for all")
        if any(sorted(axis[1] for axis in axes) != ["x", "y", "z"] for axes in self.mounting):
            raise ValueError('`mounting` must name x, y and z once each, as in ["+z", "+x", "+y"]')
        return self

    @property
    def sensor_columns(self) -> list[str]:
        return [column for sensor in self.sensors for column in sensor]

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + self.sensor_columns


class OrbitStream(StreamTable):
    frame: Literal["itrf", "gcrs", "geocentric", "geodetic"]
    columns: ThreeColumns
    unit: Literal["km", "m"]

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + self.columns


class ElementSets(FilesTable):
    """An orbit as two-line elements."""

    frame: Literal["tle"]
    max_age: PositiveFloat = 3.0  # days


class Quaternion(MissionTable):
    x: Text
    y: Text
    z: Text
    w: Text

    @property
    def columns(self) -> list[str]:
        return [self.x, self.y, self.z, self.w]


class MeasuredAttitude(StreamTable):
    frame: AttitudeFrame
    quaternion: Quaternion
    direction: Literal["satellite_to_frame", "frame_to_satellite"]

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + self.quaternion.columns


class HeldAttitude(MissionTable):
    """No attitude files: the satellite holds the frame."""

    frame: Literal["lvlh"]


class Pivot(MissionTable):
    name: Text
    value: Text


class Housekeeping(StreamTable):
    pivot: Pivot | None = None
    columns: Patterns | None = None
    exclude: Patterns = []
    force: Patterns = []
    """Columns that are used even if they look like a leak or a duplicate."""
    states: Patterns = []
    continuous: Patterns = []

    @model_serializer(mode="wrap")
    def _without_empty_force(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that the settings equal those recorded in releases that lack the key."""
        return {key: value for key, value in dump(self).items() if key != "force" or value}

    @property
    def text_columns(self) -> list[str]:
        return super().text_columns + ([self.pivot.name] if self.pivot else [])

    @property
    def claimed_columns(self) -> list[str]:
        return self.time.columns + ([self.pivot.name, self.pivot.value] if self.pivot else [])
