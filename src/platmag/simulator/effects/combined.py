"""All of a mission's effects together, as they act on one block."""

from collections.abc import Iterator

import numpy as np

from platmag.arrays import Floats
from platmag.simulator import sensors
from platmag.simulator.bus import Bus
from platmag.simulator.effects.base import SpacecraftEffect
from platmag.simulator.effects.scene import EffectScene
from platmag.simulator.plan import STEP_S

_FILTER_STEP_S = 0.5
_FILTER_LENGTH = 12  # time constants


class CombinedEffects:
    """With no effects, every method leaves the mission exactly as it is."""

    def __init__(self, effects: dict[str, SpacecraftEffect], scene: EffectScene) -> None:
        self.scene = scene
        self.hooks = {name: effect.act(scene) for name, effect in effects.items()}
        self.stamps = np.array(scene.ticks) * float(STEP_S)
        clocks = [hooks.clock_s(self.stamps) for hooks in self.hooks.values() if hooks.clock_s]
        self.instants = self.stamps + np.sum(clocks, axis=0)

    def sensed(self, plain: Floats) -> Floats:
        """The field that each sensor takes in, given that on the ticks without effects."""
        response_s = sum(hooks.response_s for hooks in self.hooks.values())
        if not response_s and np.array_equal(self.instants, self.stamps):
            return plain + self._added(self.stamps)
        total = np.zeros_like(plain)
        for delay_s, weight in _low_pass(response_s):
            seconds = self.instants - delay_s
            bus = {name: signal(seconds) for name, signal in self.scene.bus.items()}
            fields = sensors.fields_at_sensors(self.scene.chance, self.scene.ambient(seconds), bus)
            total += weight * (fields + self._added(seconds))
        return total

    def felt(self) -> dict[str, Floats]:
        felt = (item for hooks in self.hooks.values() for item in hooks.felt.items())
        return {name: signal(self.instants) for name, signal in felt}

    def noise(self) -> Floats:
        """Factors of shape (n, sensor, 1)."""
        factors = np.ones((len(self.stamps), 3))
        for hooks in self.hooks.values():
            if hooks.noise:
                factors *= hooks.noise(self.stamps)
        return factors[:, :, None]

    def turn(self, seconds: Floats) -> Floats:
        turns = (hooks.turn(seconds) for hooks in self.hooks.values() if hooks.turn)
        return sum(turns, np.zeros((len(seconds), 3)))

    def logged(self, bus: Bus, reading: Floats, model: Floats) -> Bus:
        """The bus with the sources of the effects' housekeeping."""
        signals, before = dict(bus.signals), dict(bus.before)
        for hooks in self.hooks.values():
            for name, signal in hooks.logged.items():
                signals[name] = signal(self.stamps)
                before[name] = float(signal(self.stamps[:1] - STEP_S)[0])
            if hooks.leaked:
                signals |= hooks.leaked(reading, model)
        return Bus(signals, before)

    def on(self) -> dict[str, Floats]:
        """Of each effect that is on only part of the time, when each reading was taken."""
        return {name: hooks.on(self.instants) for name, hooks in self.hooks.items() if hooks.on}

    def _added(self, seconds: Floats) -> Floats:
        total = np.zeros((len(seconds), 3, 3))
        for name, hooks in self.hooks.items():
            if hooks.field:
                places = self.scene.chance.generator(f"place of {name}")
                nearby = np.eye(3) + places.normal(0, sensors.GRADIENT, (3, 3, 3))
                total += (hooks.field(seconds) @ nearby).swapaxes(0, 1)
        return total


def _low_pass(response_s: float) -> Iterator[tuple[float, float]]:
    """An exponential response in short slices: the mean delay and the weight of each."""
    if not response_s:
        return iter([(0.0, 1.0)])
    starts = np.arange(0, _FILTER_LENGTH * response_s, _FILTER_STEP_S)
    weights = np.exp(-starts / response_s)
    middle = response_s - _FILTER_STEP_S / np.expm1(_FILTER_STEP_S / response_s)
    return zip(starts + middle, weights / weights.sum(), strict=True)
