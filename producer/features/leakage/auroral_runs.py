"""The runs in which the aurora shows, and others to compare them with."""

import numpy as np

from platmag.arrays import Floats, evenly
from platmag.frames import lengths
from platmag.producer.features.leakage.bends import MOST_RUNS, ResidualBends, in_all_frames
from platmag.producer.features.leakage.evidence import (
    NOTABLE,
    TINY,
    Regressors,
    run_weights,
    tamed,
)
from platmag.producer.features.leakage.witness import Witness

_LOUD_SHARE = 0.25
_OWN_SHARE = 0.2


class AuroralRuns:
    """Auroral currents turn the field, and hardly change its strength."""

    def __init__(self, witness: Witness, bends: ResidualBends) -> None:
        count, along = len(bends.runs), np.abs(bends.along)
        poleward = witness.poleward(bends.runs.rows)
        order, lowest = np.argsort(-poleward[2]), np.argsort(poleward.max(axis=0))
        turning = bends.across.mean(axis=0) / (along.mean(axis=0) + 2 * np.median(along) + TINY)
        # The strength is a poor latitude: the field is weak in part of the southern oval.
        self.knows_latitude = witness.located is not None
        halves = order[: count // 2], lowest[: count // (2 if self.knows_latitude else 4)]
        share = min(_LOUD_SHARE, MOST_RUNS / len(halves[0]))
        # At high and at low latitudes alike, so that a source that is always on is as loud in both.
        self.loud, self.low = (
            bends.on(np.sort(half[np.argsort(-turning[half])[: int(share * len(half))]]))
            for half in halves
        )
        self.polar = bends.on(evenly(order[: count // 3], 3 * MOST_RUNS))
        """In the order of latitude, loud or not."""
        self.louder = float(np.median(self.loud.across) / (np.median(self.low.across) + TINY))
        self.weights = run_weights(self.loud.across)
        self.low_weights = run_weights(lengths(self.low.vector))
        low = self.low.vector * self.low_weights[:, None]
        self.low_residual = Regressors(in_all_frames(witness, self.low, low))

    def coupled_at_low_latitudes(self, low: Floats) -> bool:
        """Whether the residual explains a column's bends there. A polar source is off."""
        chance = len(self.low_residual.design.T) / len(low.T)
        return self.low_residual.fit(tamed(low * self.low_weights))[1] > NOTABLE + chance

    def is_source(self, loud: Floats, explained: float = 1) -> bool:
        """Whether the strength shows a fixed vector that accounts for what the column explains."""
        column, direction = loud * self.weights, self.loud.direction
        vector = Regressors(column[..., None] * direction).fit(self.loud.along * self.weights)[0]
        own = np.sum(column**2 * (vector @ vector - (direction @ vector) ** 2))
        return bool(own > _OWN_SHARE * explained * np.sum((self.loud.across * self.weights) ** 2))
