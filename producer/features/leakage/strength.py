"""Columns made from the measured strength of the field."""

import numpy as np

from platmag.arrays import evenly
from platmag.producer.features.leakage.bends import MOST_RUNS, ColumnBends, ResidualBends
from platmag.producer.features.leakage.evidence import (
    NOTABLE,
    SIGMAS,
    Association,
    Regressors,
    run_weights,
    tamed,
)
from platmag.producer.features.leakage.witness import Witness


class StrengthTest:
    """A source changes the strength by its part along the field, and a gain in proportion to it.

    Only what is made from the strength goes with it by one slope, however the field turns.
    """

    def __init__(self, witness: Witness, bends: ResidualBends) -> None:
        bends = bends.on(evenly(np.arange(len(bends.runs)), MOST_RUNS))
        self._bends, self._weights = bends, run_weights(np.abs(bends.along))
        self._along, direction = bends.along * self._weights, bends.direction
        strength = witness.strength(bends.runs.rows[1:-1])[..., None]
        self._direction, self._strength = direction, strength / strength.mean()
        pairs = direction[..., [0, 1, 2, 0, 1, 2]] * direction[..., [0, 1, 2, 1, 2, 0]]
        self._gains = self._strength * pairs
        slopes = np.concatenate([np.ones_like(strength), self._gains], axis=2)
        self._varying_slope = Regressors(self._along[..., None] * slopes)

    def finds(self, column: ColumnBends) -> bool:
        bends = tamed(column.on(self._bends) * self._weights)
        link = Association.of(bends, self._along)
        share = link.correlation**2
        if share < NOTABLE or abs(link.sigmas) < SIGMAS or abs(link.slope) < column.least_slope:
            return False
        source, common_gain, gains = (
            Regressors(bends[..., None] * each).fit(self._along)[1]
            for each in (self._direction, self._strength, self._gains)
        )
        doubt = SIGMAS**2 * (1 - share) / len(self._weights)
        # Six gains can nearly mimic one slope, so they need only fail to beat it. Noise in the
        # column favours them, unless the fit is made the other way round.
        beats_gains = share > max(common_gain, gains - doubt / 2)
        one_slope = self._varying_slope.fit(bends)[1] < share + doubt / 2
        return share > source + doubt and (beats_gains or one_slope)
