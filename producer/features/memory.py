"""What a satellite remembers of a housekeeping column: features made from its past."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numba import njit

from platmag.arrays import Floats, Ints
from platmag.streams.channel import Continuous, States
from platmag.times import SECOND_US

Kind = Literal["lag", "later", "rate", "stop", "relay", "sine", "cosine"]

_LAGS_S = (5, 12, 30, 75, 190, 470, 1200, 3000)
_LATER_S = (-64, -24, -8, 8, 24, 64)
_RATES_S = (24, 128, 512)
_WIDTHS = (0.1, 0.25, 0.5, 1, 2)
"""Of hysteresis, in standard deviations of the column."""
_FINER = (0.7, 0.85, 1.2, 1.4)
_REACH_US = 4 * max(_LAGS_S) * SECOND_US
"""Older samples are forgotten."""


@dataclass(frozen=True)
class Memory:
    """With x the column:

    lag     x through a first-order filter with this time constant in seconds, less x
    later   x so many seconds later, less x
    rate    x so many seconds later, less x as many earlier
    stop    x's movement since it last turned, held within plus and minus this size
    relay   the sign with which x last exceeded this size
    sine    of x times this size; likewise cosine
    """

    kind: Kind
    size: float

    def __str__(self) -> str:
        return f"{self.kind} {self.size:.4g}"

    @staticmethod
    def offered(std: float, span: float, *, is_state: bool) -> list["Memory"]:
        """For a column of this scatter and range."""
        sizes: dict[Kind, tuple[float, ...]] = {"lag": _LAGS_S}
        if is_state:
            sizes["later"] = _LATER_S
        else:
            widths = tuple(std * each for each in _WIDTHS)
            sizes |= {"rate": _RATES_S, "stop": widths, "relay": widths}
            turns = tuple(
                unit for unit in (1.0, np.pi / 180) if span * unit > 2 and (unit < 1 or span < 7)
            )
            sizes |= {"sine": turns, "cosine": turns}
        return [Memory(kind, size) for kind, own in sizes.items() for size in own]

    @property
    def is_angle(self) -> bool:
        return self.kind in ("sine", "cosine")

    @property
    def neighbours(self) -> list["Memory"]:
        """To try once this one is in use. A rate may stand in for a long shift in time."""
        later = [Memory("later", each) for each in _LATER_S] * (self.kind == "rate")
        return (
            []
            if self.is_angle
            else [*(replace(self, size=self.size * each) for each in _FINER), *later]
        )


class History:
    """A column's samples, as far as they bear on the wanted times. Gaps are bridged."""

    def __init__(self, channel: Continuous | States, values: Floats, wanted_us: Ints) -> None:
        kept = _within_reach(channel.tai_us, wanted_us)
        kept = kept[np.isfinite(values[kept])]
        self._held, self._values = isinstance(channel, States), values[kept].astype(float)
        self._seconds, self._wanted = (
            (each - wanted_us[0]) / SECOND_US for each in (channel.tai_us[kept], wanted_us)
        )
        self._before = np.maximum(np.searchsorted(self._seconds, self._wanted, "right") - 1, 0)

    def of(self, memory: Memory) -> Floats:
        size = memory.size
        if not len(self._values):
            return np.full(len(self._wanted), np.nan)
        if memory.is_angle:  # before interpolating, since an angle wraps
            return self._at(0, (np.sin if memory.kind == "sine" else np.cos)(size * self._values))
        if memory.kind in ("later", "rate"):
            return self._at(size, self._values) - self._at(
                -size * (memory.kind == "rate"), self._values
            )
        values, now, before = self._values, self._at(0, self._values), self._before
        if memory.kind == "stop":
            moved: Floats = _stop(values, size)[before] + now - values[before]
            return moved.clip(-size, size)
        if memory.kind == "relay":
            last = np.maximum.accumulate(np.arange(len(values)) * (np.abs(values) > size))
            return np.sign(np.where(np.abs(now) > size, now, values[last[before]]))
        elapsed = np.maximum(self._wanted - self._seconds[before], 1e-9) / size
        behind = _behind(self._seconds / size, values, self._held)[before]
        lag: Floats = (
            behind * np.exp(-elapsed) + (now - values[before]) * np.expm1(-elapsed) / elapsed
        )
        return lag

    def _at(self, later_s: float, values: Floats) -> Floats:
        wanted = self._wanted + later_s
        found: Floats = (
            values[np.maximum(np.searchsorted(self._seconds, wanted, "right") - 1, 0)]
            if self._held
            else np.interp(wanted, self._seconds, values)
        )
        return found


def _within_reach(samples_us: Ints, wanted_us: Ints) -> Ints:
    ordered = np.sort(wanted_us)
    breaks = np.flatnonzero(np.diff(ordered) > 2 * _REACH_US)
    firsts = np.searchsorted(samples_us, ordered[np.append(0, breaks + 1)] - _REACH_US) - 1
    lasts = np.searchsorted(samples_us, ordered[np.append(breaks, -1)] + _REACH_US // 8) + 1
    lasts = np.minimum(lasts, len(samples_us))
    firsts = np.maximum(firsts, np.append(0, lasts[:-1]))
    return np.concatenate([np.arange(*ends) for ends in zip(firsts, lasts, strict=True)])


@njit(cache=True, nogil=True)
def _behind(times: Floats, values: Floats, held: bool) -> Floats:
    """A first-order filter's output less its input, exactly. `times` are in time constants."""
    behind, step, decay, share = np.zeros(len(values)), -1.0, 0.0, 0.0
    for n in range(1, len(values)):
        if abs(times[n] - times[n - 1] - step) > 1e-6:
            step = times[n] - times[n - 1]
            decay = np.exp(-step)
            share = 1.0 if held else -np.expm1(-step) / step
        behind[n] = behind[n - 1] * decay - share * (values[n] - values[n - 1])
    return behind


@njit(cache=True, nogil=True)
def _stop(values: Floats, width: float) -> Floats:
    stop = np.zeros(len(values))
    for n in range(1, len(values)):
        stop[n] = min(max(stop[n - 1] + values[n] - values[n - 1], -width), width)
    return stop
