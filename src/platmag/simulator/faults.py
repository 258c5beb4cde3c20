"""When data is lost or wrong: gaps, spikes and bad attitude."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from platmag.arrays import Bools, Floats
from platmag.simulator.chance import Chance
from platmag.simulator.plan import DAY_S

_SPIKE_SHARE = 1e-3
_TRACKER_NOISE_RAD = np.radians(1 / 3600)
_BAD_ATTITUDE_RAD = np.radians(0.6)


@dataclass(frozen=True)
class Faults:
    chance: Chance
    duration_s: float
    period_s: float

    def lost(self, stream: str, seconds: Floats) -> Bools:
        """Outages of all streams for up to an hour, and this stream's own gaps of minutes."""
        outage = self.episodes("outage", seconds, 10 * DAY_S, (900, 3600))
        return outage | self.episodes(f"gap in {stream}", seconds, 3 * DAY_S, (40, 300))

    def bad_attitude(self, seconds: Floats) -> Bools:
        return self.episodes("bad attitude", seconds, 30 * DAY_S, (self.period_s, self.period_s))

    def attitude_error(self, seconds: Floats, systematic: Floats) -> Rotation:
        """What the star tracker adds to the true attitude, in the satellite frame."""
        noise = self.chance.generator(f"tracker {seconds[0]}").normal(size=(len(seconds), 3))
        bias = _BAD_ATTITUDE_RAD * self.chance.direction("bad attitude")
        error = _TRACKER_NOISE_RAD * noise + self.bad_attitude(seconds)[:, None] * bias
        return Rotation.from_rotvec(error + systematic)

    def spikes(self, seconds: Floats) -> Floats:
        """nT, shape (n, sensor, axis). Each spike hits one axis of one sensor."""
        random = self.chance.generator(f"spikes {seconds[0]}")
        count = round(_SPIKE_SHARE * len(seconds))
        spikes = np.zeros((len(seconds), 3, 3))
        rows = random.choice(len(seconds), count, replace=False)
        sensors, axes = random.integers(3, size=(2, count))
        sizes = 10 ** random.uniform(2, 3.7, count)
        spikes[rows, sensors, axes] = sizes * random.choice([-1, 1], count)
        return spikes

    def episodes(
        self, name: str, seconds: Floats, every_s: float, length_s: tuple[float, float]
    ) -> Bools:
        """One episode in each stretch of about `every_s`, and at least one in a mission."""
        slot_s = self.duration_s / max(1, round(self.duration_s / every_s))
        slot = np.floor(seconds / slot_s).astype(np.int64)
        length = np.interp(self.chance.uniform(f"{name} length", slot), (0, 1), length_s)
        begin = slot_s * (slot + 0.05 + 0.85 * self.chance.uniform(name, slot))
        inside: Bools = (seconds >= begin) & (seconds < begin + length)
        return inside
