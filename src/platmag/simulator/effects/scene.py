"""The satellite and its surroundings around a block, at any instant and not only on ticks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import PchipInterpolator, make_interp_spline
from scipy.signal import lfilter

from platmag.arrays import Floats
from platmag.frames import nec_to_itrf
from platmag.simulator.bus import SWITCHES, run_bus
from platmag.simulator.chance import Chance
from platmag.simulator.flight import CircularOrbit, satellite_to_itrf
from platmag.simulator.nature import Nature
from platmag.simulator.plan import STEP_S, SWITCH_LEAD_S

TimeSignal = Callable[[Floats], Floats]
"""A function of the seconds since the start."""

_PAST_TICKS = 1350  # six hours, after which no effect remembers where a block began
_MARGIN_TICKS = 10
_AMBIENT_STEP_S = 2.0  # the finest filaments pass in 13 s


@dataclass(frozen=True)
class EffectScene:
    """Nothing is computed until an effect asks for it."""

    orbit: CircularOrbit
    nature: Nature
    chance: Chance
    ticks: range

    @cached_property
    def each_second(self) -> Floats:
        """From long before the block until just after it."""
        first, last = self.ticks.start - _PAST_TICKS, self.ticks.stop + _MARGIN_TICKS
        return np.arange(first * STEP_S, last * STEP_S + 1, dtype=float)

    @cached_property
    def bus(self) -> dict[str, TimeSignal]:
        ticks = range(self.ticks.start - _PAST_TICKS, self.ticks.stop + _MARGIN_TICKS + 1)
        signals = run_bus(self.orbit, self.nature.activity, self.chance, ticks).signals
        curves = {name: _through(signals["seconds"], values) for name, values in signals.items()}
        return curves | {name: commanded(curves[name]) for name in SWITCHES}

    @cached_property
    def ambient(self) -> TimeSignal:
        """The true field in the satellite frame."""
        first, last = self.ticks.start - _MARGIN_TICKS, self.ticks.stop + _MARGIN_TICKS
        seconds = np.arange(first * STEP_S, last * STEP_S, _AMBIENT_STEP_S)
        parts = [self.true_and_model(part)[0] for part in np.array_split(seconds, 8)]
        return make_interp_spline(seconds, np.concatenate(parts), k=5)

    def true_and_model(self, seconds: Floats) -> tuple[Floats, Floats]:
        """The true field, and the core's, which is the on-board model. In the satellite frame."""
        field = self.nature.along(seconds, self.orbit.position_km(seconds))
        attitude = satellite_to_itrf(self.orbit, self.chance, seconds)
        from_nec = attitude.inv() * nec_to_itrf(field.latitude, field.longitude)
        return from_nec.apply(field.b_nec), from_nec.apply(field.core)

    def lagged(self, signal: TimeSignal, lag_s: float) -> TimeSignal:
        """The y of lag_s * dy/dt + y = signal."""
        kept = np.exp(-1 / lag_s)
        response = lfilter([0, 1 - kept], [1, -kept], signal(self.each_second[:-1] + 0.5))
        return lambda seconds: np.interp(seconds, self.each_second[:-1], response)


def commanded(signal: TimeSignal) -> TimeSignal:
    """As the on-board computer sets it: once for each tick, and held until the next."""
    return lambda seconds: signal(STEP_S * np.floor((seconds + SWITCH_LEAD_S) / STEP_S))


def _through(known: Floats, values: Floats) -> TimeSignal:
    """A smooth curve that does not overshoot."""
    curve, low, high = PchipInterpolator(known, values), values.min(), values.max()
    return lambda seconds: np.clip(curve(seconds), low, high)
