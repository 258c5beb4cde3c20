"""Housekeeping that the attitude control makes from a reading, and that so holds nature."""

from dataclasses import replace

import numpy as np

from platmag.arrays import Floats
from platmag.frames import lengths
from platmag.simulator.columns import SimulatedColumn
from platmag.simulator.effects.base import EffectDraw, EffectHooks, SpacecraftEffect
from platmag.simulator.effects.scene import EffectScene


class LeakAngleEffect(SpacecraftEffect):
    """The angle in degrees between a reading and the on-board model."""

    def __init__(self, draw: EffectDraw) -> None:
        self.column = f"AOC0{draw.random.integers(1000, 5000)}"

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        return [*columns, SimulatedColumn(self.column, "hk", "leak", "leak_angle", "model angle")]

    def act(self, scene: EffectScene) -> EffectHooks:
        def angle(reading: Floats, model: Floats) -> dict[str, Floats]:
            across, toward = lengths(np.cross(reading, model)), np.sum(reading * model, axis=1)
            return {"model angle": np.degrees(np.arctan2(across, toward))}

        return EffectHooks(leaked=angle)


class LeakDifferenceEffect(SpacecraftEffect):
    """A reading minus the on-board model, in nT.

    The main rods are logged as slowly as temperatures, so the leak is the best record of them.
    """

    def __init__(self, draw: EffectDraw) -> None:
        first = draw.random.integers(5000, 9000)
        self.names = [f"AOC0{first + k}" for k in range(3)]

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        rods = {column.name for column in columns if column.group == "magnetorquer"}
        slowed = [
            replace(column, stream="thermal") if rods & {column.name, column.source} else column
            for column in columns
        ]
        return slowed + [
            SimulatedColumn(name, "hk", "leak", "leak_difference", f"model difference {k}")
            for k, name in enumerate(self.names)
        ]

    def act(self, scene: EffectScene) -> EffectHooks:
        def difference(reading: Floats, model: Floats) -> dict[str, Floats]:
            return {f"model difference {k}": values for k, values in enumerate((reading - model).T)}

        return EffectHooks(leaked=difference)
