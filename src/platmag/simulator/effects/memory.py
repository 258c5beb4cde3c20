"""Fields and errors that depend on the past of what is logged."""

import numpy as np

from platmag.arrays import Floats
from platmag.simulator.columns import SimulatedColumn
from platmag.simulator.effects.base import EffectDraw, EffectHooks, SpacecraftEffect, along
from platmag.simulator.effects.scene import EffectScene, TimeSignal
from platmag.simulator.sensors import source_direction, torquer_strength

_WANDER_RATE = 1.179  # the rms rate of change of a wander, times its scale
_PANEL_SWING_K = 4.0


class EddyCurrentsEffect(SpacecraftEffect):
    """Currents induced in the structure hold back a share of the three main rods' field."""

    def __init__(self, draw: EffectDraw) -> None:
        self.share = draw.about(0.3)
        self.lag_s = draw.about(20)

    def act(self, scene: EffectScene) -> EffectHooks:
        def held_back(current: TimeSignal) -> TimeSignal:
            late = scene.lagged(lambda t: torquer_strength(current(t)), self.lag_s)
            return lambda t: self.share * (late(t) - torquer_strength(current(t)))

        rods = [held_back(scene.bus[f"torquer {k}"]) for k in range(3)]
        return EffectHooks(field=_along_the_rods(scene, rods))


class RemanenceEffect(SpacecraftEffect):
    """Hysteresis in the main rods' cores, by Dahl's model.

    The field trails the current by up to `sizes_nt`, and changes sides as the current turns back
    by a few times `reversal_a`.
    """

    def __init__(self, draw: EffectDraw) -> None:
        self.sizes_nt = np.array([draw.about(5) for _ in range(3)])
        self.reversal_a = draw.about(0.05)

    def act(self, scene: EffectScene) -> EffectHooks:
        seconds = scene.each_second[::2]

        def trailing(current: TimeSignal, size_nt: float) -> TimeSignal:
            changes = np.diff(current(seconds))
            limits, kept = -size_nt * np.sign(changes), np.exp(-np.abs(changes) / self.reversal_a)
            values = [0.0]
            for limit, share in zip(limits.tolist(), kept.tolist(), strict=True):
                values.append(limit + (values[-1] - limit) * share)
            history = np.array(values)
            return lambda t: np.interp(t, seconds, history)

        rods = [trailing(scene.bus[f"torquer {k}"], size) for k, size in enumerate(self.sizes_nt)]
        return EffectHooks(field=_along_the_rods(scene, rods))


class TemperatureRateEffect(SpacecraftEffect):
    """Heat that flows into a panel drives a thermoelectric current. `field_nt` is its rms field."""

    def __init__(self, draw: EffectDraw) -> None:
        self.field_nt = draw.vector(8)
        self.scale_s = draw.about(600)
        self.phase_degrees = draw.between(0, 360)

    def columns(self, columns: list[SimulatedColumn]) -> list[SimulatedColumn]:
        panel = SimulatedColumn(
            "PANEL_TEMP", "thermal", "cause", "temperature_rate", "panel", noise=0.03
        )
        return [*columns, panel]

    def act(self, scene: EffectScene) -> EffectHooks:
        def panel(seconds: Floats) -> Floats:
            orbital = np.sin(scene.orbit.phase(seconds) + np.radians(self.phase_degrees))
            own = scene.chance.wander("panel", seconds, self.scale_s)
            temperature: Floats = 15 + _PANEL_SWING_K * (np.sqrt(2) * orbital + own)
            return temperature

        rates = 2 * np.pi / scene.orbit.period_s, _WANDER_RATE / self.scale_s
        per_rate = self.field_nt / (_PANEL_SWING_K * np.hypot(*rates))
        field = along(per_rate, lambda t: panel(t + 0.5) - panel(t - 0.5))
        return EffectHooks(field=field, logged={"panel": panel})


class ThermalLagEffect(SpacecraftEffect):
    """Each sensor's core, which sets its offsets and gains, warms later than its thermistor.

    The sensors are also less well insulated: their thermistors swing by a further `swing_k` rms.
    """

    def __init__(self, draw: EffectDraw) -> None:
        self.lag_s = draw.about(600)
        self.swing_k = draw.about(4)
        self.scale_s = draw.about(900)

    def act(self, scene: EffectScene) -> EffectHooks:
        def thermistor(name: str) -> TimeSignal:
            insulated, wander = scene.bus[name], scene.chance.wander
            return lambda t: insulated(t) + self.swing_k * wander(f"{name} swing", t, self.scale_s)

        logged = {name: thermistor(name) for name in (f"temperature {k}" for k in range(3))}
        felt = {name: scene.lagged(shown, self.lag_s) for name, shown in logged.items()}
        return EffectHooks(felt=felt, logged=logged)


def _along_the_rods(scene: EffectScene, strengths: list[TimeSignal]) -> TimeSignal:
    directions = np.array([source_direction(scene.chance, f"torquer {k}") for k in range(3)])
    return lambda t: np.stack([strength(t) for strength in strengths], -1) @ directions
