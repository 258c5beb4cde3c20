"""What an effect is: parameters drawn from the seed, and the hooks by which it acts."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from platmag.arrays import Floats
from platmag.simulator.activity import SpaceWeather
from platmag.simulator.columns import SimulatedColumn
from platmag.simulator.effects.scene import EffectScene, TimeSignal
from platmag.simulator.plan import Plan


@dataclass(frozen=True)
class EffectDraw:
    random: np.random.Generator
    plan: Plan
    activity: SpaceWeather

    def about(self, typical: float, factor: float = 1.5) -> float:
        return float(typical * factor ** self.between(-1, 1))

    def between(self, low: float, high: float) -> float:
        return self.random.uniform(low, high)

    def signed(self, typical: float) -> float:
        return self.about(typical) * float(self.random.choice([-1, 1]))

    def vector(self, typical: float, factor: float = 1.5) -> Floats:
        """Of about this length, in any direction."""
        direction = self.random.normal(size=3)
        return direction * (self.about(typical, factor) / float(np.linalg.norm(direction)))

    def moment(self, earliest: float, latest: float) -> float:
        """Seconds from the start, between two shares of the mission."""
        return self.plan.duration_s * self.between(earliest, latest)


@dataclass(frozen=True)
class EffectHooks:
    """What an effect does around one block. Vectors are in the satellite frame."""

    field: TimeSignal | None = None
    """nT at the sensors, shape (n, 3)."""
    clock_s: TimeSignal | None = None
    """How long after its stamp a reading is taken."""
    response_s: float = 0.0
    """The time constant of a low-pass filter before the converter."""
    noise: TimeSignal | None = None
    """Multiplies each sensor's noise, shape (n, sensor)."""
    turn: TimeSignal | None = None
    """The error of the attitude files, as rotation vectors in radians."""
    felt: dict[str, TimeSignal] = dataclasses.field(default_factory=dict)
    """The sensors' real temperatures, where they are not what the thermistors show."""
    logged: dict[str, TimeSignal] = dataclasses.field(default_factory=dict)
    """The sources of its housekeeping columns."""
    leaked: Callable[[Floats, Floats], dict[str, Floats]] | None = None
    """Those sources that are made from a reading and the on-board model."""
    on: TimeSignal | None = None
    """For the truth: a whole number, 0 while the effect is off."""


class SpacecraftEffect(ABC):
    """Its public attributes are its parameters. Times are seconds from the mission's start."""

    @abstractmethod
    def __init__(self, draw: EffectDraw) -> None: ...

    @abstractmethod
    def act(self, scene: EffectScene) -> EffectHooks: ...

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        """The housekeeping with this effect's. New columns go last: the rest keep their noise."""
        return columns

    @property
    def parameters(self) -> dict[str, object]:
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return {name: np.asarray(value).tolist() for name, value in public.items()}


def during(times_s: Floats) -> TimeSignal:
    """1 from the first of two times to the second, and 0 otherwise."""
    return lambda seconds: 1.0 * (np.searchsorted(times_s, seconds) == 1)


def along(vector: Floats, strength: TimeSignal) -> TimeSignal:
    """A field of fixed direction."""
    return lambda seconds: np.outer(strength(seconds), vector)
