"""What real spacecraft do to their magnetometers, each switched on by its name."""

from collections.abc import Iterable

from platmag.errors import InputError
from platmag.simulator.activity import SpaceWeather
from platmag.simulator.chance import Chance
from platmag.simulator.effects import attitude, instrument, leaks, loads, memory, unlogged
from platmag.simulator.effects.base import EffectDraw, SpacecraftEffect
from platmag.simulator.plan import Plan

EFFECTS: dict[str, type[SpacecraftEffect]] = {
    "polar_torquers": loads.PolarTorquersEffect,
    "polar_transmitter": loads.PolarTransmitterEffect,
    "storm_load": loads.StormLoadEffect,
    "storm_step": unlogged.StormStepEffect,
    "steps": unlogged.StepsEffect,
    "leak_angle": leaks.LeakAngleEffect,
    "leak_difference": leaks.LeakDifferenceEffect,
    "leaning_attitude": attitude.LeaningAttitudeEffect,
    "clock_drift": instrument.ClockDriftEffect,
    "clock_jump": instrument.ClockJumpEffect,
    "response_time": instrument.ResponseTimeEffect,
    "eddy_currents": memory.EddyCurrentsEffect,
    "remanence": memory.RemanenceEffect,
    "temperature_rate": memory.TemperatureRateEffect,
    "hidden_heater": unlogged.HiddenHeaterEffect,
    "thermal_lag": memory.ThermalLagEffect,
    "turning_array": loads.TurningArrayEffect,
    "noisy_sensor": instrument.NoisySensorEffect,
    "pointing": attitude.PointingEffect,
    "switched_load": unlogged.SwitchedLoadEffect,
    "clock_wander": instrument.ClockWanderEffect,
}
_BEYOND_UNDOING = {"leaning_attitude"}


def effect_names(asked: str | Iterable[str]) -> tuple[str, ...]:
    """Checked, in a fixed order, and with `all` spelled out. Text is split at commas."""
    names = {str(name).strip() for name in (asked.split(",") if isinstance(asked, str) else asked)}
    if unknown := sorted(names - {*EFFECTS, "all", ""}):
        raise InputError(
            f"No effect is called {', '.join(unknown)}. Give all, or any of: {', '.join(EFFECTS)}."
        )
    if "all" in names:
        names |= EFFECTS.keys() - _BEYOND_UNDOING
    return tuple(name for name in EFFECTS if name in names)


def draw_effects(plan: Plan, chance: Chance, activity: SpaceWeather) -> dict[str, SpacecraftEffect]:
    """Each has the same parameters whichever others are on."""
    return {
        name: EFFECTS[name](EffectDraw(chance.generator(f"effect {name}"), plan, activity))
        for name in plan.effects
    }
