"""The values of the housekeeping columns, as tables."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from platmag.arrays import Floats, Ints
from platmag.frames import lengths
from platmag.simulator.bus import Bus
from platmag.simulator.chance import Chance
from platmag.simulator.columns import SimulatedColumn, Stream
from platmag.simulator.faults import Faults
from platmag.simulator.plan import DAY_S, HOUR_S, STEP_S, SWITCH_LEAD_S, Plan

_THERMAL_TICKS = 8


def auroral_signals(
    chance: Chance, seconds: Floats, cells_satellite: Floats, qd_latitude: Floats
) -> dict[str, Floats]:
    """Signals that follow the aurora and disturb no magnetometer.

    The convection that goes with field-aligned currents drives winds, which accelerometers feel,
    here most in the south. Other winds blow everywhere, and no number of columns averages them out.
    """
    felt = cells_satellite * np.where(qd_latitude < 0, 1.0, 0.4)[:, None]
    winds = felt + 5 * chance.wanders("winds", seconds, 150)
    particles = lengths(cells_satellite) / 10 * np.exp(0.5 * chance.wander("flux", seconds, 60))
    return {"wind 0": winds[:, 0], "wind 1": winds[:, 1], "particles": particles}


@dataclass(frozen=True)
class SimulatedTelemetry:
    plan: Plan
    chance: Chance
    faults: Faults
    columns: list[SimulatedColumn]

    def sampled(self, stream: Stream, ticks: range, signals: dict[str, Floats]) -> pa.Table:
        """A stream of continuous values: "hk" on every tick, or "thermal" on every eighth."""
        tick = np.array(ticks)
        time, leap = self.plan.utc(signals["seconds"])
        keep = ~leap & ~self.faults.lost(stream, signals["seconds"])
        if stream == "thermal":
            keep &= (tick % _THERMAL_TICKS == 0) | (tick == self.plan.ticks - 1)
        columns = [column for column in self.columns if column.stream == stream]
        random = self.chance.generator(f"{stream} noise {ticks.start}")
        shown = {name: values[keep] for name, values in signals.items()}
        shown["cos"], shown["sin"] = np.cos(shown["phase"]), np.sin(shown["phase"])
        values = {
            column.name: self._measure(column, shown, random)
            for column in columns
            if column.role != "duplicate"
        }
        arrays = {
            c.name: values[c.source] * c.scale if c.role == "duplicate" else values[c.name]
            for c in columns
        }
        nullable = {name: pa.array(array, from_pandas=True) for name, array in arrays.items()}
        return pa.table({"time": time[keep]} | nullable)

    def states(self, ticks: range, bus: Bus) -> pa.Table:
        """A row at the start of the mission, and one whenever any state changes."""
        seconds = np.arange(ticks.start - 1, ticks.stop) * float(STEP_S)
        columns = [column for column in self.columns if column.stream == "states"]
        codes = np.array([self._state(column, seconds, bus) for column in columns])
        changed = np.count_nonzero(np.diff(codes), axis=0) > 0
        changed[0] |= ticks.start == 0
        time, _ = self.plan.utc(seconds[1:][changed] - SWITCH_LEAD_S)
        arrays = {
            column.name: pa.array(column.words).take(code) if column.words else code
            for column, code in zip(columns, codes[:, 1:][:, changed], strict=True)
        }
        return pa.table({"time": time} | arrays)

    def _state(self, column: SimulatedColumn, seconds: Floats, bus: Bus) -> Ints:
        if column.role == "cause":
            return np.append(bus.before[column.source], bus.signals[column.source]).astype(np.int8)
        if column.role == "constant":
            return np.zeros(len(seconds), np.int8)
        hold_s = HOUR_S * self.chance.generator(f"hold {column.name}").uniform(1, 20)
        draw = self.chance.uniform(column.name, np.floor(seconds / hold_s).astype(np.int64))
        return (draw**2 * (len(column.words) or 3)).astype(np.int8)

    def _measure(
        self, column: SimulatedColumn, signals: dict[str, Floats], random: np.random.Generator
    ) -> Floats:
        seconds = signals["seconds"]
        if column.role == "time":
            return seconds
        if column.role == "constant" or not len(seconds):
            return np.full(len(seconds), column.scale * (column.noise > column.scale / 6), "f4")
        values = (column.scale * self._signal(column, signals)).astype(np.float32)
        if column.noise:
            # The converter's step is twice the noise, and a power of two, which stores compactly.
            step = 2.0 ** round(float(np.log2(2 * column.noise)))
            values += column.noise * random.standard_normal(len(values), np.float32)
            values = np.rint(values / step) * step + 0.0
        if column.role == "gappy":
            missing_above = self.chance.generator(f"gaps {column.name}").uniform(-1.2, 1.6)
            link = self.chance.wander(f"gaps {column.name}", seconds, HOUR_S)
            values[link > missing_above] = np.nan
        return values

    def _signal(self, column: SimulatedColumn, signals: dict[str, Floats]) -> Floats:
        if column.source and column.group != "follows a cause":
            return signals[column.source]
        random = self.chance.generator(column.name)
        scale_s = np.exp(random.uniform(np.log(600), np.log(3 * DAY_S)))
        own = self.chance.wander(column.name, signals["seconds"], scale_s) + random.normal(0, 10)
        if column.source:
            return signals[column.source] + 0.5 * own
        if column.group != "orbit":
            return own
        cos, sin = signals["cos"], signals["sin"]
        a, b, c, d, e = random.normal(size=5)
        orbital: Floats = cos * (a + c * sin + d * cos) + b * sin + e * signals["sunlight"]
        return orbital + 0.3 * own
