"""What the three magnetometers read: the true field, the satellite's fields, their own errors."""

from itertools import combinations_with_replacement

import numpy as np

from platmag.arrays import Floats
from platmag.simulator.bus import HEATERS
from platmag.simulator.chance import Chance
from platmag.simulator.plan import DAY_S

SENSOR_COLUMNS = [[f"FGM{sensor}_{axis}" for axis in "XYZ"] for sensor in (1, 2, 3)]
NOISE_NT = 4.0
STEP_NT = 3.05
NOISE_FLOOR_NT = float(np.sqrt((NOISE_NT**2 + STEP_NT**2 / 12) / 3))
"""Of each component of the mean of three sensors."""
GRADIENT = 0.04  # the sensors sit close together, so each sees nearly the same disturbance

_FULL_SCALE_NT = 50_000.0
_LEFT_ON_BOARD = 0.1  # of a sensor's errors, after its calibration on the ground


def sources(bus: dict[str, Floats]) -> dict[str, Floats]:
    """The strength in nT of each of the satellite's fields. Each has a fixed direction."""
    thrust, battery, voltage = bus["thrust"], bus["battery"], bus["voltage"] / 32
    magnet_warmth = (bus["thruster temperature"] - 45) / 10
    strengths = {
        # The thruster's solenoid is driven less than in proportion, and its yoke weakens when hot.
        "solenoid": 14 * np.sqrt(thrust) * (1 - 0.04 * magnet_warmth),
        "beam": 1.5 * thrust,
        # Charge and discharge take different paths.
        "charge": 2.0 * np.maximum(battery, 0),
        "discharge": 1.6 * np.maximum(-battery, 0),
        "calibration unit": 9.0 * (bus["mode"] == 1),
        # The second regulator sends one wing's current round another loop.
        "second regulator": 0.9 * bus["array 0"] * bus["regulator"],
        "redundant heater": 6 * bus["heater 0"] * (bus["mode"] == 0),
    }
    for k in range(3):
        strengths[f"torquer {k}"] = torquer_strength(bus[f"torquer {k}"])
    for k in range(4):
        strengths[f"array {k}"] = 3.5 * bus[f"array {k}"]
    for k in range(HEATERS):
        strengths[f"heater {k}"] = (10 + 2 * k) * bus[f"heater {k}"] * voltage
    return strengths


def torquer_strength(current: Floats) -> Floats:
    strength: Floats = 130 * 1.3 * np.tanh(current / 1.3)  # iron core
    return strength


def source_direction(chance: Chance, name: str) -> Floats:
    return chance.direction(f"source {name}")


def fields_at_sensors(chance: Chance, b_satellite: Floats, bus: dict[str, Floats]) -> Floats:
    """The true field and the satellite's own, in nT, shape (n, sensor, axis)."""
    strengths = sources(bus)
    directions = np.array([source_direction(chance, name) for name in strengths])
    matrix = np.stack(list(strengths.values()), axis=-1)
    fields = []
    for sensor in range(3):
        nearby = chance.generator(f"place {sensor}").normal(0, GRADIENT, directions.shape)
        fields.append(b_satellite + matrix @ (directions + nearby))
    return np.stack(fields, axis=1)


def read_sensors(chance: Chance, fields: Floats, bus: dict[str, Floats]) -> Floats:
    """Their readings of those fields, before noise and rounding."""
    return np.stack([_respond(chance, k, fields[:, k], bus) for k in range(3)], axis=1)


def digitise(chance: Chance, readings: Floats, seconds: Floats, loudness: Floats) -> Floats:
    noise = chance.generator(f"sensor noise {seconds[0]}").normal(0, NOISE_NT, readings.shape)
    return STEP_NT * np.round((readings + loudness * noise) / STEP_NT)


def on_board_reading(fields: Floats, exact: Floats, readings: Floats) -> Floats:
    """The first sensor as the attitude control sees it, with its noise and spikes."""
    return (readings - (1 - _LEFT_ON_BOARD) * (exact - fields))[:, 0]


def _respond(chance: Chance, sensor: int, field: Floats, bus: dict[str, Floats]) -> Floats:
    random = chance.generator(f"sensor {sensor}")
    warmth = bus[f"temperature {sensor}"][:, None] - 16
    ageing = chance.wanders(f"ageing {sensor}", bus["seconds"], 200 * DAY_S, 6)

    # Scale errors on the diagonal; misalignment and non-orthogonality off it.
    linear = field @ (np.eye(3) + random.normal(0, 0.005, (3, 3)))
    gain = 30e-6 * random.normal(size=3) * warmth + 60e-6 * ageing[:, :3]
    offset = random.uniform(-500, 500, 3) + 15 * ageing[:, 3:]
    offset += random.normal(0, 1.0, 3) * warmth + random.normal(0, 0.04, 3) * warmth**2

    scaled = field / _FULL_SCALE_NT
    bent = random.normal(10, 3, 3) * scaled**3
    for degree in (2, 3):
        for axes in combinations_with_replacement(range(3), degree):
            bent += scaled[:, axes].prod(axis=1)[:, None] * random.normal(0, 3, 3)
    reading: Floats = linear * (1 + gain) + offset + bent
    return reading
