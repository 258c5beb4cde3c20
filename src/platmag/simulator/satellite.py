"""Flies the satellite through a block of ticks, and collects what it sends down."""

import numpy as np
import pyarrow as pa

from platmag.arrays import Bools, Floats
from platmag.frames import nec_to_itrf
from platmag.simulator import sensors
from platmag.simulator.bus import run_bus
from platmag.simulator.chance import Chance
from platmag.simulator.columns import choose_columns
from platmag.simulator.effects import draw_effects
from platmag.simulator.effects.combined import CombinedEffects
from platmag.simulator.effects.scene import EffectScene
from platmag.simulator.faults import Faults
from platmag.simulator.flight import CircularOrbit, satellite_to_itrf
from platmag.simulator.nature import Nature
from platmag.simulator.plan import STEP_S, Plan
from platmag.simulator.telemetry import SimulatedTelemetry, auroral_signals
from platmag.simulator.truth import TruthRows

_ORBIT_STEP_S, _ORBIT_OFFSET_S = 20, 7
_ATTITUDE_STEP_S, _ATTITUDE_OFFSET_S = 8, 3
_MARGIN_TICKS = 5  # of orbit and attitude, before the first reading and after the last


class Satellite:
    def __init__(self, plan: Plan, chance: Chance, nature: Nature) -> None:
        self.plan, self.chance, self.nature = plan, chance, nature
        self.orbit = CircularOrbit(plan)
        self.faults = Faults(chance, plan.duration_s, self.orbit.period_s)
        self.effects = draw_effects(plan, chance, nature.activity)
        columns = choose_columns(chance, plan.features)
        for effect in self.effects.values():
            columns = effect.columns(columns)
        self.telemetry = SimulatedTelemetry(plan, chance, self.faults, columns)

    def fly(self, ticks: range) -> tuple[dict[str, pa.Table], TruthRows]:
        """Each stream's table by the prefix of its files, and the truth."""
        chance, faults = self.chance, self.faults
        bus = run_bus(self.orbit, self.nature.activity, chance, ticks)
        seconds = bus.signals["seconds"]
        field = self.nature.along(seconds, self.orbit.position_km(seconds))
        attitude = satellite_to_itrf(self.orbit, chance, seconds)
        from_nec = attitude.inv() * nec_to_itrf(field.latitude, field.longitude)

        effects = CombinedEffects(self.effects, EffectScene(self.orbit, self.nature, chance, ticks))
        plain = sensors.fields_at_sensors(chance, from_nec.apply(field.b_nec), bus.signals)
        sensed = effects.sensed(plain)
        spikes = faults.spikes(seconds)
        exact = sensors.read_sensors(chance, sensed, bus.signals | effects.felt())
        readings = sensors.digitise(chance, exact + spikes, seconds, effects.noise())
        on_board = sensors.on_board_reading(sensed, exact, readings)
        bus = effects.logged(bus, on_board, from_nec.apply(field.core))
        readings = readings.reshape(-1, 9)

        cells = from_nec.apply(field.polar_cells)
        signals = bus.signals | auroral_signals(chance, seconds, cells, field.qd_latitude)
        signals |= {f"reading {k}": values for k, values in enumerate(readings.T)}
        tracker = attitude.as_quat(canonical=True)
        signals |= {f"tracker {k}": values for k, values in enumerate(tracker.T)}
        signals["orbit angle"] = np.degrees(signals["phase"]) % 360

        keep = self._received("mag", seconds)
        names = [name for sensor in sensors.SENSOR_COLUMNS for name in sensor]
        tables = {
            "mag": self._table(seconds[keep], names, readings[keep]),
            "orbit": self._orbit_table(ticks),
            "attitude": self._attitude_table(ticks, effects),
            "hk": self.telemetry.sampled("hk", ticks, signals),
            "thermal": self.telemetry.sampled("thermal", ticks, signals),
            "states": self.telemetry.states(ticks, bus),
        }
        # A reading takes its attitude from the samples on either side of it.
        before = seconds + _ATTITUDE_OFFSET_S - _ATTITUDE_STEP_S
        bad_attitude = faults.bad_attitude(before) | faults.bad_attitude(before + _ATTITUDE_STEP_S)
        spiked = np.any(spikes, axis=(1, 2))
        return tables, TruthRows(field, spiked, bad_attitude, effects.on(), keep)

    def _orbit_table(self, ticks: range) -> pa.Table:
        seconds = self._samples(ticks, _ORBIT_STEP_S, _ORBIT_OFFSET_S)
        # The orbit is computed on the ground, and so has no gaps.
        seconds = seconds[~self.plan.utc(seconds)[1]]
        return self._table(seconds, ["x", "y", "z"], _rounded(self.orbit.position_km(seconds), 20))

    def _attitude_table(self, ticks: range, effects: CombinedEffects) -> pa.Table:
        seconds = self._samples(ticks, _ATTITUDE_STEP_S, _ATTITUDE_OFFSET_S)
        true = satellite_to_itrf(self.orbit, self.chance, seconds)
        error = self.faults.attitude_error(seconds, effects.turn(seconds))
        measured = (true * error).as_quat(canonical=True)
        keep = self._received("attitude", seconds)
        return self._table(seconds[keep], ["q1", "q2", "q3", "q4"], _rounded(measured[keep], 30))

    def _samples(self, ticks: range, step_s: int, offset_s: int) -> Floats:
        first = ticks.start - _MARGIN_TICKS * (ticks.start == 0)
        last = ticks.stop + _MARGIN_TICKS * (ticks.stop == self.plan.ticks)
        low, high = np.ceil((np.array([first, last]) * STEP_S - offset_s) / step_s)
        return np.arange(low, high, dtype=float) * step_s + offset_s

    def _received(self, stream: str, seconds: Floats) -> Bools:
        return ~self.plan.utc(seconds)[1] & ~self.faults.lost(stream, seconds)

    def _table(self, seconds: Floats, names: list[str], values: Floats) -> pa.Table:
        time, _ = self.plan.utc(seconds)
        return pa.table({"time": time} | dict(zip(names, values.T, strict=True)))


def _rounded(values: Floats, binary_places: int) -> Floats:
    """Without the digits that mean nothing and do not compress."""
    rounded: Floats = np.round(values * 2.0**binary_places) / 2.0**binary_places
    return rounded
