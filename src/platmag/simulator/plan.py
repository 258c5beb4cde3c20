"""The arguments of a simulation, checked, and the clock that they set."""

from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, ValidationError

from platmag.arrays import Bools, Floats, Ints, Times
from platmag.errors import InputError
from platmag.mission.table import MissionTable, UtcTime
from platmag.times import SECOND_US, tai_to_utc, utc_to_tai

LABEL = "Simulated by platmag. Not a measurement."
STEP_S = 16
SWITCH_LEAD_S = 5.0  # switches act, and are logged, this long before a tick
HOUR_S = 3600.0
DAY_S = 86_400.0

_BLOCK_TICKS = 21_600  # four days: what is held in memory at once
_WANTED = {
    "start": "a date from 1997 to 2029, such as 2011-07-20",
    "days": "a number from 1 to 1500",
    "features": "a whole number from 60 to 5000",
    "seed": "a whole number, 0 or more",
    "local_time": "hours from 0 to 24, or 'drift'",
}


@dataclass(frozen=True)
class SimulatedMonth:
    """The name of a month's files (YYYYMM), and its ticks in blocks."""

    name: str
    blocks: list[range]


class Plan(MissionTable):
    """Time is counted in SI seconds from `start`. The magnetometers are read on every tick."""

    start: Annotated[UtcTime, Field(ge=datetime(1997, 1, 1), lt=datetime(2030, 1, 1))]
    days: float = Field(ge=1, le=1500)
    features: int = Field(ge=60, le=5000)
    seed: int = Field(ge=0)
    local_time: Annotated[float, Field(ge=0, le=24)] | Literal["drift"]
    effects: tuple[str, ...] = ()

    @property
    def arguments(self) -> str:
        """As JSON."""
        return self.model_dump_json(exclude_defaults=True)

    @property
    def span(self) -> Times:
        """The start, and the end, which is not included."""
        length_ms = np.array([0, round(self.days * DAY_S * 1000)], "m8[ms]")
        span: Times = np.datetime64(self.start, "ms") + length_ms
        return span

    @property
    def duration_s(self) -> float:
        return float(self.seconds(self.span)[1])

    @property
    def ticks(self) -> int:
        return int(np.ceil(self.duration_s / STEP_S))

    def seconds(self, time: Times) -> Floats:
        return (utc_to_tai(time) - utc_to_tai(self.span[:1])) / SECOND_US

    def utc(self, seconds: Floats) -> tuple[Times, Bools]:
        """UTC, and which times lie inside a leap second."""
        elapsed_us: Ints = np.round(seconds * SECOND_US).astype(np.int64)
        return tai_to_utc(utc_to_tai(self.span[:1]) + elapsed_us)

    def months(self) -> list[SimulatedMonth]:
        first, last = self.span.astype("M8[M]")
        starts = np.arange(first, last + 2)
        edges = np.clip(np.ceil(self.seconds(starts) / STEP_S), 0, self.ticks).astype(int)
        return [
            SimulatedMonth(str(start).replace("-", ""), _blocks(low, high))
            for start, (low, high) in zip(starts, pairwise(edges), strict=False)
            if high > low
        ]


def _blocks(low: int, high: int) -> list[range]:
    edges = np.linspace(low, high, -((low - high) // _BLOCK_TICKS) + 1).astype(int)
    return [range(first, last) for first, last in pairwise(edges)]


def make_plan(
    start: date | datetime | str,
    days: float,
    features: int,
    seed: int,
    local_time: float | str,
    effects: tuple[str, ...] = (),
) -> Plan:
    given = dict(zip(_WANTED, (start, days, features, seed, local_time), strict=True))
    try:
        return Plan.model_validate(given | {"effects": effects})
    except ValidationError as error:
        wrong = dict.fromkeys(str(problem["loc"][0]) for problem in error.errors())
        lines = [
            f"Cannot simulate with {key} = {given[key]}. Give {_WANTED[key]}." for key in wrong
        ]
        raise InputError("\n".join(lines)) from error
