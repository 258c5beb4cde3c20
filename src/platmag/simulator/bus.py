"""What goes on inside the satellite: currents, temperatures and switches, without noise."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import fftconvolve
from scipy.special import expit

from platmag.arrays import Floats
from platmag.frames import lengths, unit_vectors
from platmag.reference.magnetic_coordinates import sun_direction_itrf
from platmag.simulator.activity import SpaceWeather
from platmag.simulator.chance import Chance
from platmag.simulator.flight import EARTH_RADIUS_KM, CircularOrbit, satellite_to_itrf, wobble
from platmag.simulator.plan import DAY_S, HOUR_S, STEP_S

HEATERS = 6
SWITCHES = ("mode", "regulator", *(f"heater {k}" for k in range(HEATERS)))

_MEMORY_TICKS = 450  # temperatures remember two hours
_DIPOLE_AXIS = np.array([-0.052, 0.164, -0.985])
_PANEL_NORMALS = unit_vectors(np.array([[0, -1, -0.9], [0, -1, 0.9], [-0.8, -1, 0], [0.3, 0, -1]]))
_HEATER_CYCLE_S = (300, 500, 800, 1300, 2400, 5000)


@dataclass(frozen=True)
class Bus:
    """Signals by name on a block's ticks, and the switches on the tick before it."""

    signals: dict[str, Floats]
    before: dict[str, float]


def run_bus(orbit: CircularOrbit, activity: SpaceWeather, chance: Chance, ticks: range) -> Bus:
    seconds = np.arange(ticks.start - _MEMORY_TICKS, ticks.stop) * float(STEP_S)
    position = orbit.position_km(seconds)
    to_satellite = satellite_to_itrf(orbit, chance, seconds).inv()
    sun = sun_direction_itrf(orbit.plan.utc(seconds)[0])
    sunlight = _sunlight(position, sun)
    facing = to_satellite.apply(sun)
    facing[:, 1] = -np.abs(facing[:, 1])  # the wings have cells on both sides
    panel_light = sunlight[:, None] * np.maximum(facing @ _PANEL_NORMALS.T, 0)
    phase = orbit.phase(seconds)
    drag = _drag(activity, chance, seconds, phase)

    signals = {"sunlight": sunlight, "phase": phase, "drag": drag, "seconds": seconds}
    signals |= _switches(chance, seconds, sunlight)
    signals["thrust"] = np.clip(5.5 * drag, 1, 20) * (signals["mode"] != 2)  # mN
    signals |= _power(chance, seconds, signals, panel_light)
    signals |= _temperatures(chance, seconds, signals, panel_light)

    # Only the torque across the field can be made. The controller knows a dipole field, no more.
    up = unit_vectors(position)
    field = to_satellite.apply(3 * (up @ _DIPOLE_AXIS)[:, None] * up - _DIPOLE_AXIS)
    torque = -15 * wobble(orbit, chance, seconds)
    torque += 0.15 * np.sqrt(drag)[:, None] * chance.wanders("gusts", seconds, 70)
    demand = np.cross(field, torque) / lengths(field)[:, None] ** 2
    demand += 0.08 * chance.wanders("torquer trim", seconds, 200)
    signals |= {f"torquer {k}": np.clip(demand[:, k], -0.9, 0.9) for k in range(3)}  # A

    return Bus(
        {name: values[_MEMORY_TICKS:] for name, values in signals.items()},
        {name: float(values[_MEMORY_TICKS - 1]) for name, values in signals.items()},
    )


def _sunlight(position_km: Floats, sun: Floats) -> Floats:
    """1 in sunlight and 0 in the Earth's shadow."""
    behind_km = np.minimum(np.sum(position_km * sun, axis=1), 0)
    clearance_km = lengths(position_km - behind_km[:, None] * sun) - EARTH_RADIUS_KM
    light: Floats = expit(clearance_km / 8)
    return light


def _drag(activity: SpaceWeather, chance: Chance, seconds: Floats, phase: Floats) -> Floats:
    """About 1 in quiet times; the air thickens with solar and magnetic activity."""
    drivers = activity.at(seconds)
    weather = 0.2 * chance.wander("air", seconds, 8 * HOUR_S)
    waves = 0.1 * chance.wander("air waves", seconds, 250)
    around = 0.25 * np.cos(2 * phase) + 0.15 * np.sin(phase)
    drag: Floats = np.sqrt(drivers.f107 / 100) * np.exp(
        0.08 * drivers.kp + weather + waves + around
    )
    return drag


def _switches(chance: Chance, seconds: Floats, sunlight: Floats) -> dict[str, Floats]:
    switches = {
        # 0 drag-free, 1 calibration, 2 coasting with the thruster off
        "mode": np.digitize(chance.wander("mode", seconds, 4 * HOUR_S), [0.8, 1.4]),
        "regulator": chance.wander("regulator", seconds, 7 * HOUR_S) > 0.3,
    }
    cold = 0.7 - _lagged(sunlight, 400)
    for k, cycle_s in enumerate(_HEATER_CYCLE_S):
        switches[f"heater {k}"] = chance.wander(f"thermostat {k}", seconds, cycle_s) + cold > 0
    return {name: state.astype(float) for name, state in switches.items()}


def _power(
    chance: Chance, seconds: Floats, signals: dict[str, Floats], panel_light: Floats
) -> dict[str, Floats]:
    """Currents in A. The regulator takes from the panels what the loads and the battery need."""
    heating = 0.5 * np.sum([signals[f"heater {k}"] for k in range(HEATERS)], axis=0)
    load = 8 + 0.5 * signals["thrust"] + heating + chance.wander("payload", seconds, 600)
    available = 14 * panel_light * (1 + 0.04 * chance.wanders("albedo", seconds, 400, 4))
    supply = available.sum(axis=1)
    drained = _lagged(np.maximum(load - supply, 0), 900)
    taken = np.minimum(supply, load + 0.2 + 1.2 * drained)
    arrays = available * (taken / np.maximum(supply, 1e-9))[:, None]
    battery = taken - load
    power = {"load": load, "battery": battery, "voltage": 32 + 0.1 * battery - 0.3 * drained}
    return power | {f"array {k}": arrays[:, k] for k in range(len(_PANEL_NORMALS))}


def _temperatures(
    chance: Chance, seconds: Floats, signals: dict[str, Floats], panel_light: Floats
) -> dict[str, Floats]:
    """Degrees Celsius."""
    structure = 2 * chance.wander("structure", seconds, 1.5 * DAY_S)
    temperatures: dict[str, Floats] = {
        "thruster temperature": 25 + 3 * _lagged(signals["thrust"], 700) + structure
    }
    for k in range(3):
        warmth = 5 * panel_light[:, k] + 3 * signals["sunlight"] + 2 * signals[f"heater {k + 3}"]
        own = 0.7 * chance.wander(f"sensor warmth {k}", seconds, 3 * HOUR_S)
        temperatures[f"temperature {k}"] = 10 + _lagged(warmth, 600) + structure + own
    return temperatures


def _lagged(values: Floats, lag_s: float) -> Floats:
    """The response of two thermal masses in a row. Exact after `_MEMORY_TICKS` values."""
    age = np.arange(_MEMORY_TICKS) * STEP_S / lag_s
    kernel = age * np.exp(-age)
    lagged: Floats = fftconvolve(values, kernel / kernel.sum())[: len(values)]
    return lagged
