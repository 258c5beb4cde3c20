"""Sources whose currents no telemetry records."""

import numpy as np

from platmag.arrays import Floats
from platmag.simulator.columns import SimulatedColumn
from platmag.simulator.effects.base import EffectDraw, EffectHooks, SpacecraftEffect, along, during
from platmag.simulator.effects.scene import EffectScene, commanded
from platmag.simulator.plan import DAY_S, HOUR_S


class StormStepEffect(SpacecraftEffect):
    """An upset shortly before the mission's deepest ring current, put right some days later."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(40)
        deepest = draw.activity.seconds[draw.activity.hourly.rc.argmin()]
        begin = deepest - draw.between(0, 3) * HOUR_S
        self.times_s = np.array([begin, begin + draw.about(3 * DAY_S)])

    def act(self, scene: EffectScene) -> EffectHooks:
        on = during(self.times_s)
        return EffectHooks(field=along(self.field_nt, on), on=on)


class StepsEffect(SpacecraftEffect):
    """Four lasting changes of the satellite's field."""

    def __init__(self, draw: EffectDraw) -> None:
        self.fields_nt = np.array([draw.vector(size, 1.2) for size in (5, 10, 20, 40)])
        self.times_s = np.array([draw.moment(0.05, 0.95) for _ in self.fields_nt])

    def act(self, scene: EffectScene) -> EffectHooks:
        def taken(seconds: Floats) -> Floats:
            return 1.0 * (seconds[:, None] > self.times_s)

        return EffectHooks(
            field=lambda t: taken(t) @ self.fields_nt, on=lambda t: taken(t).sum(axis=1)
        )


class SwitchedLoadEffect(SpacecraftEffect):
    """A coil that is off, or driven one way or the other, and switches at random instants."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(32)
        self.switches_a_day = draw.about(150, 1.25)
        count = round(self.switches_a_day * draw.plan.days)
        self._times_s = np.sort(draw.random.uniform(0, draw.plan.duration_s, count))
        self._states = np.cumsum(draw.random.integers(1, 3, count + 1)) % 3 - 1.0

    def act(self, scene: EffectScene) -> EffectHooks:
        def state(seconds: Floats) -> Floats:
            return self._states[np.searchsorted(self._times_s, seconds)]

        return EffectHooks(field=along(self.field_nt, state), on=state)


class HiddenHeaterEffect(SpacecraftEffect):
    """Only the temperature of the box that it warms is logged."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(20)
        self.cycle_s = draw.about(700)
        self.lag_s = draw.about(400)
        self.warming_k = draw.about(20)

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        box = SimulatedColumn("BOX_TEMP", "hk", "cause", "hidden_heater", "box", noise=0.03)
        return [*columns, box]

    def act(self, scene: EffectScene) -> EffectHooks:
        wander = scene.chance.wander
        on = commanded(lambda t: 1.0 * (wander("box thermostat", t, self.cycle_s) > 0))
        box = scene.lagged(
            lambda t: 5 + wander("box surroundings", t, 6 * HOUR_S) + self.warming_k * on(t),
            self.lag_s,
        )
        return EffectHooks(field=along(self.field_nt, on), logged={"box": box}, on=on)
