"""Faults of the magnetometers themselves: their clock, their filter and their noise."""

import numpy as np

from platmag.arrays import Floats
from platmag.simulator.effects.base import EffectDraw, EffectHooks, SpacecraftEffect, during
from platmag.simulator.effects.scene import EffectScene
from platmag.simulator.plan import DAY_S


class ClockDriftEffect(SpacecraftEffect):
    """Right at the start, and wrong by `size_s` at the end."""

    def __init__(self, draw: EffectDraw) -> None:
        self.size_s = draw.signed(1)

    def act(self, scene: EffectScene) -> EffectHooks:
        return EffectHooks(clock_s=lambda t: self.size_s * t / scene.orbit.plan.duration_s)


class ClockJumpEffect(SpacecraftEffect):
    def __init__(self, draw: EffectDraw) -> None:
        self.size_s = draw.signed(1)
        self.time_s = draw.moment(0.2, 0.8)

    def act(self, scene: EffectScene) -> EffectHooks:
        def on(seconds: Floats) -> Floats:
            return 1.0 * (seconds > self.time_s)

        return EffectHooks(clock_s=lambda t: self.size_s * on(t), on=on)


class ClockWanderEffect(SpacecraftEffect):
    """`size_s` is the rms error."""

    def __init__(self, draw: EffectDraw) -> None:
        self.size_s = draw.about(0.5)
        self.scale_s = draw.about(0.75 * DAY_S)

    def act(self, scene: EffectScene) -> EffectHooks:
        wander = scene.chance.wander
        return EffectHooks(clock_s=lambda t: self.size_s * wander("clock", t, self.scale_s))


class ResponseTimeEffect(SpacecraftEffect):
    """A first-order anti-alias filter. The noise enters after it."""

    def __init__(self, draw: EffectDraw) -> None:
        self.lag_s = draw.about(2)

    def act(self, scene: EffectScene) -> EffectHooks:
        return EffectHooks(response_s=self.lag_s)


class NoisySensorEffect(SpacecraftEffect):
    """For about a week, or a third of a mission that is shorter than three."""

    def __init__(self, draw: EffectDraw) -> None:
        self.sensor = int(draw.random.integers(3))
        self.factor = draw.about(5)
        length_s = draw.about(min(7 * DAY_S, draw.plan.duration_s / 3))
        begin = draw.between(0.05, 0.95) * (draw.plan.duration_s - length_s)
        self.times_s = np.array([begin, begin + length_s])

    def act(self, scene: EffectScene) -> EffectHooks:
        on = during(self.times_s)
        excess = (self.factor - 1) * np.eye(3)[self.sensor]
        return EffectHooks(noise=lambda t: 1 + np.outer(on(t), excess), on=on)
