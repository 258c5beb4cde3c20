"""Randomness by name. Signals are pure functions of time, so no file boundary shows in them."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from platmag.arrays import Floats, Ints
from platmag.frames import unit_vectors

_SPLINE_SPREAD = math.sqrt(151 / 315)  # of a cubic B-spline with independent unit coefficients


@dataclass(frozen=True)
class Chance:
    """Each name has its own numbers, whatever else is drawn and in whatever order."""

    seed: int

    def generator(self, name: str) -> np.random.Generator:
        return np.random.default_rng(self._key(name))

    def uniform(self, name: str, index: Ints) -> Floats:
        """A number between 0 and 1 for each index, the same whenever that index is asked for."""
        first = int(index.min())
        # Philox is counter-based: it can start anywhere, and gives four numbers for each count.
        bits = np.random.Philox(key=self._key(name), counter=first + 2**62)
        drawn = np.random.Generator(bits).random(4 * (int(index.max()) - first + 1))
        return drawn[4 * (index - first)]

    def wander(self, name: str, seconds: Floats, scale_s: float) -> Floats:
        """A smooth signal with mean 0 and variance 1 that forgets itself in about two `scale_s`."""
        place = seconds / scale_s + self._key(name) % 1000 / 1000
        knot = np.floor(place).astype(np.int64)
        first = knot.min()
        values = ndtri(self.uniform(name, np.arange(first, knot.max() + 4)))
        a, b, c, d = values[:-3], values[1:-2], values[2:-1], values[3:]
        powers = [(d - a) / 6 + (b - c) / 2, (a + c) / 2 - b, (c - a) / 2, (a + 4 * b + c) / 6]
        part, piece = place - knot, knot - first
        signal: Floats = np.zeros(len(seconds))
        for power in powers:
            signal = signal * part + power[piece]
        return signal / _SPLINE_SPREAD

    def wanders(self, name: str, seconds: Floats, scale_s: float, count: int = 3) -> Floats:
        """Independent wanders, shape (n, count)."""
        return np.stack([self.wander(f"{name} {k}", seconds, scale_s) for k in range(count)], -1)

    def direction(self, name: str) -> Floats:
        return unit_vectors(self.generator(name).normal(size=(1, 3))).ravel()

    def _key(self, name: str) -> int:
        return int.from_bytes(hashlib.sha256(f"{self.seed} {name}".encode()).digest()[:8])
